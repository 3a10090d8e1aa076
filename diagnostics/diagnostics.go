// Package diagnostics turns a snapshot into the findings that users see. It
// does no I/O, and knows no protocol.
package diagnostics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/snapshot"
)

// maxPerFile bounds the findings of one file.
const maxPerFile = 200

// A pass gathers the findings of one snapshot.
type pass struct {
	*snapshot.Snapshot
	finding.List
	// detailed reports whether information and hints are wanted for a file.
	detailed func(realPath string) bool
}

// checks each look at the whole snapshot. What one file or one agent shows, its adapter has found.
var checks = []func(*pass){checkApprovals, checkConflicts, checkUnusable, checkServers, checkCopies, checkProviders, checkOwnFiles}

// Run returns the findings by real path, each file's in the order of the text.
// Information and hints are worked out only for the files that detailed accepts.
func Run(snap *snapshot.Snapshot, detailed func(realPath string) bool) map[string]finding.List {
	p := &pass{Snapshot: snap, detailed: detailed}
	for _, provider := range snap.Providers {
		// Nobody wants to hear of an agent that they do not use.
		if provider.Present {
			p.List = append(p.List, provider.Findings...)
		}
	}
	for _, check := range checks {
		check(p)
	}
	return p.byFile()
}

// Glance returns the findings of one file from a partial snapshot. Those that depend on other files are taken from before.
func Glance(partial *snapshot.Snapshot, realPath string, before finding.List) finding.List {
	p := &pass{Snapshot: partial, detailed: func(string) bool { return true }}
	p.List = slices.DeleteFunc(slices.Clone(before), func(f *finding.Finding) bool { return f.Local })
	for _, provider := range partial.Providers {
		for _, f := range provider.Findings {
			if provider.Present && f.Local && f.At.File.Real == realPath {
				p.List = append(p.List, f)
			}
		}
	}
	return p.byFile()[realPath]
}

func (p *pass) byFile() map[string]finding.List {
	byFile, detailed := map[string]finding.List{}, p.detailed
	for _, f := range p.List {
		path := f.At.File.Real
		if f.Severity > finding.Warning && !detailed(path) {
			continue
		}
		if f = p.soften(f); f != nil && (f.Severity <= finding.Warning || detailed(path)) {
			byFile[path] = append(byFile[path], f)
		}
	}
	for path, list := range byFile {
		byFile[path] = limit(merge(list))
	}
	return byFile
}

// merge makes one finding of those that several agents, or several layers, have for one cause.
func merge(list finding.List) finding.List {
	slices.SortStableFunc(list, func(a, b *finding.Finding) int {
		return cmp.Or(a.At.Start-b.At.Start, a.At.End-b.At.End, strings.Compare(a.Code, b.Code), strings.Compare(a.Cause, b.Cause), int(a.Severity-b.Severity))
	})
	merged := list[:1]
	for _, f := range list[1:] {
		last := merged[len(merged)-1]
		switch {
		case last.At.Span != f.At.Span || last.Code != f.Code || last.Cause != f.Cause || last.Asset != f.Asset:
			merged = append(merged, f)
		case strings.Contains(last.Message, f.Message):
		case f.Cause == "":
			merged = append(merged, f)
		default:
			both := *last // findings are shared between snapshots
			if both.Message += " " + f.Message; both.Fixes == nil {
				both.Fixes = f.Fixes
			}
			merged[len(merged)-1] = &both
		}
	}
	return merged
}

// limit keeps the gravest findings of a file, and says how many more there are.
func limit(list finding.List) finding.List {
	if len(list) <= maxPerFile {
		return list
	}
	slices.SortStableFunc(list, func(a, b *finding.Finding) int { return int(a.Severity - b.Severity) })
	next := list[maxPerFile-1]
	list = append(list[:maxPerFile-1], &finding.Finding{Code: "limit-exceeded", Severity: next.Severity, At: next.At,
		Message: fmt.Sprintf("This file has %d more findings, past the limit of %d.", len(list)-maxPerFile+1, maxPerFile)})
	slices.SortStableFunc(list, func(a, b *finding.Finding) int { return a.At.Start - b.At.Start })
	return list
}

// whole returns a place for a finding about something that is not a file's text.
func whole(path string) document.Location { return document.NewFile(path, path, "").At(0, 0) }
