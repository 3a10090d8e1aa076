package kit

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
)

// Instruction returns the asset for an instruction file whose text starts at body.
func Instruction(u *discovery.Unit, body int) *asset.Asset {
	def := &asset.Instruction{Body: asset.FileBody(u.File, body)}
	return &asset.Asset{
		Kind: asset.KindInstruction, Name: filepath.Base(u.File.Path), At: u.File.Top(), Extent: Whole(u.File),
		Context: u.File.Size - body, Def: def,
	}
}

// Aside reports whether a nested file lies where nobody starts an agent: in a
// skill or another dot folder, or in a translation below docs/.
func Aside(env *place.Env, file string) bool {
	names := strings.Split(env.Display(filepath.Dir(file)), "/")
	return names[0] == "docs" && len(names) > 1 || slices.ContainsFunc(names, func(name string) bool { return len(name) > 2 && name[0] == '.' })
}

// Verbatim returns the reader of an agent that sends instruction files as they are.
func Verbatim(agent string) *discovery.Reader {
	return &discovery.Reader{Limit: discovery.MaxInstruction, Prose: true, Parse: func(u *discovery.Unit, _ *place.Env) {
		a := Instruction(u, 0)
		if u.File.Blank() {
			a.Set(asset.Invalid, "empty", "The file is empty.")
		}
		u.Assets = append(u.Assets, a)
		u.Refs = Mentions(u.File, 0, alone)
		Invisible(u, agent)
	}}
}
