package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// ReviewText returns all that an approval of the item binds, masked and inert.
// Two such texts differ wherever their versions do.
func ReviewText(snap *snapshot.Snapshot, it *snapshot.Item) (string, error) {
	review := snap.Review(it)
	var out strings.Builder
	for _, f := range review.Public() {
		fmt.Fprintf(&out, "%-9s %s", f.Label+":", f.Value)
		if f.Mark != "" {
			out.WriteString("  #" + f.Mark)
		}
		out.WriteByte('\n')
	}
	if review.Body == nil || review.Body.Size == 0 || it.Withheld != nil && it.Withheld.Code != "node-missing" {
		return out.String(), nil
	}
	for _, path := range append([]string{""}, slices.Sorted(maps.Keys(review.Modules))...) {
		text, err := cmp.Or(review.Modules[path], review.Body).Text()
		if err != nil {
			return "", fault.New(fault.StaleVersion, "%s has changed just now. Look at it again.", redact.Quote(cmp.Or(path, it.Path)))
		}
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		if path != "" {
			out.WriteString("── " + redact.Inert(path) + " ──\n")
		}
		out.WriteString(redact.Lines(redact.Secrets(text)) + "\n")
	}
	return out.String(), nil
}
