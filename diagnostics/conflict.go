package diagnostics

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

func checkConflicts(p *pass) {
	for _, it := range p.Items {
		if it.State != snapshot.Conflict || !p.detailed(it.At.File.Real) {
			continue
		}
		rivals := it.Rivals()
		if len(rivals) == 0 {
			p.Inform("name-conflict", it.At, "%s was chosen among definitions that have since changed or gone. obf-sidecar does not use it until you choose again.", subject(it)).Asset = it.ID
			continue
		}
		var others []string
		for _, rival := range rivals[:min(len(rivals), 3)] {
			others = append(others, fmt.Sprintf("%s's in %s (%s)", rival.Title(), redact.Quote(rival.Path), strings.Join(Differences(p.Snapshot, it, rival), ", ")))
		}
		f := p.Inform("name-conflict", it.At, "%s differs from %s. obf-sidecar does not use it until you choose.", subject(it), strings.Join(others, " and "))
		f.Asset, f.Private = it.ID, p.Review(it).Line()
		for _, rival := range rivals[:min(len(rivals), 8)] {
			f.See(rival.At, rival.Title()+" defines it otherwise.")
		}
	}
}

// Differences names the parts in which two items differ, and shows none of them.
func Differences(snap *snapshot.Snapshot, a, b *snapshot.Item) []string {
	ra, rb := snap.Review(a), snap.Review(b)
	var labels []string
	if ra.Body != nil && rb.Body != nil && ra.Body.Sum != rb.Body.Sum {
		labels = append(labels, "text")
	}
	for _, f := range slices.Concat(ra.Facts, rb.Facts) {
		label := strings.ToLower(f.Label)
		switch name := strings.FieldsFunc(f.Value+" ?", func(r rune) bool { return r == ' ' || r == ':' })[0]; f.Label {
		case "Variable", "Header":
			label += " " + redact.Quote(name)
		case "Setting":
			label = redact.Quote(name)
		case "Covers":
			label = "scripts"
		}
		if (!slices.Contains(ra.Facts, f) || !slices.Contains(rb.Facts, f)) && !slices.Contains(labels, label) && len(labels) < 6 {
			labels = append(labels, label)
		}
	}
	if labels == nil {
		return []string{"details"}
	}
	return labels
}
