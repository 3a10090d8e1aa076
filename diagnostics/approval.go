package diagnostics

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

func subject(it *snapshot.Item) string { return "The " + it.Kind.Noun() + " " + redact.Quote(it.Name) }

func checkApprovals(p *pass) {
	for _, it := range p.Items {
		var f *finding.Finding
		switch {
		case it.Reason() == "more-exports":
			f = p.Warn("approval-changed", it.At, "%s is in a file that exported more tools than you had reviewed, so obf-sidecar has withdrawn it.", subject(it))
		case (it.Reason() == snapshot.ModelUnbound || it.Reason() == snapshot.AgentUnbound) && it.Provider.Present && p.detailed(it.At.File.Real):
			if f = p.Inform("model-unbound", it.At, "obf-sidecar cannot run this %s yet. %s", it.Kind.Noun(), it.Reasons[0].Message); len(p.Settings.Agents.Models) == 0 {
				f.Severity = finding.Hint
			}
			f.Asset = it.ID
			continue
		case it.Approved != "" && (it.State.Waits() || it.State == snapshot.Limited):
			if f = p.Warn("approval-changed", it.At, "%s has changed since you approved it, so obf-sidecar has withdrawn it.", subject(it)); !it.Own() {
				f.Message += " That does not stop " + it.Title() + "."
			}
		case it.State == snapshot.NeedsApproval && p.detailed(it.At.File.Real):
			f = p.Inform("needs-approval", it.At, "%s needs your approval before obf-sidecar uses it.", subject(it))
			f.Private = p.Review(it).Line()
		default:
			continue
		}
		f.Asset = it.ID
		for _, m := range it.Mirrors {
			if m.At.File.Real != it.At.File.Real {
				f.See(m.At, m.Title()+" has the same one, and one approval covers both.")
			}
		}
	}
}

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

// checkServers reports a start that has failed in any process, on the command or address.
func checkServers(p *pass) {
	for _, it := range p.Items {
		if runtime := p.Runtime(it); runtime.State == activity.Failed && it.Kept == 0 {
			at := it.At
			if def, ok := it.Def.(*asset.Server); ok {
				at = append(slices.Clip(def.Command), def.URL)[0].Node.Location
			}
			p.Warn("server-failed", at, "%s has failed in obf-sidecar: %s", subject(it), redact.Inert(runtime.Message)).Asset = it.ID
		}
	}
}

// checkUnusable reports what works for its agent, but not through the sidecar.
func checkUnusable(p *pass) {
	for _, it := range p.Items {
		withheld := it.Kind == asset.KindTool && it.Withheld != nil && it.Reason() == it.Withheld.Code
		if !it.Provider.Present || it.State != snapshot.Limited && !it.Outside && !withheld || !p.detailed(it.At.File.Real) {
			continue
		}
		if it.Outside {
			p.Inform("outside-project", it.At, "The project points at this file, which lies outside it. %s reads it, but obf-sidecar neither serves nor quotes it.", it.Title())
		} else if features := slices.Concat(it.Unsupported, it.Limits); len(features) > 0 {
			p.Hint("cannot-run", features[0].At, "This is fine for %s. %s", it.Title(), it.Reasons[0].Message)
		} else {
			p.Hint("cannot-run", it.At, "obf-sidecar cannot run this tool. %s", it.Withheld.Message)
		}
	}
	for _, provider := range p.Providers {
		for _, link := range provider.Links {
			if provider.Present && p.detailed(link.From.File.Real) && p.Env.InProject(link.From.File.Real) && !p.Env.InProject(link.To) && p.isOutside(link.To) {
				p.Inform("outside-project", link.From, "This leads out of the project. %s follows it, but obf-sidecar neither serves nor quotes what is there.", provider.Adapter.Title)
			}
		}
		for _, f := range provider.Unsupported {
			p.listUnsupported(f, provider.Adapter.Title)
		}
	}
}

func (p *pass) isOutside(path string) bool {
	return slices.ContainsFunc(p.Items, func(it *snapshot.Item) bool { return it.Outside && it.At.File.Path == path })
}

func (p *pass) listUnsupported(f asset.Feature, agent string) {
	if p.detailed(f.At.File.Real) {
		p.Hint("cannot-run", f.At, "This is fine for %s. obf-sidecar lists %s, and never runs it.", agent, redact.Quote(f.Name))
	}
}
