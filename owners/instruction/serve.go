package instruction

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// budget bounds one answer.
const budget = 128 << 10

// Serve returns what applies to a real path, or with "" what always does: the
// user's first, and each file once. Joined has the path-scoped rules that this
// session has had, and gets those that it has now.
func Serve(env *place.Env, assets []*asset.Asset, path string, joined map[asset.Sum]bool) string {
	assets = slices.Clone(assets)
	rank := func(a *asset.Asset) int {
		return slices.Index([]bool{a.Scope == asset.User && a.Native != asset.OnDemand, a.Native != asset.OnDemand, true}, true)
	}
	slices.SortStableFunc(assets, func(a, b *asset.Asset) int { return rank(a) - rank(b) })
	var out strings.Builder
	var leftOut []string
	seen := map[string]bool{}
	for _, a := range assets {
		def := a.Def.(*asset.Instruction)
		if seen[a.At.File.Real] || a.Native == asset.OnDemand && !applies(env, a, path) || def.Paths != nil && joined[a.Digest()] {
			continue
		}
		seen[a.At.File.Real] = true
		text, err := def.Body.Text()
		if err != nil || out.Len()+len(text) > budget {
			leftOut = append(leftOut, redact.Quote(a.Path))
			continue
		}
		joined[a.Digest()] = true
		fmt.Fprintf(&out, "<instructions from=%s>\n%s\n</instructions>\n\n", document.Quote(a.Path), text)
	}
	if len(leftOut) > 0 {
		fmt.Fprintf(&out, "Left out, as past the budget of %s or changed just now: %s", document.ByteCount(budget), strings.Join(leftOut, ", "))
	}
	return strings.TrimSpace(out.String())
}

func applies(env *place.Env, a *asset.Asset, path string) bool {
	dir := a.Reach(env)
	def := a.Def.(*asset.Instruction)
	return path != "" && place.Within(dir, path) && (def.Paths == nil || def.Matches(filepath.ToSlash(strings.TrimLeft(path[len(dir):], `/\`))))
}
