package diagnostics

import (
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
