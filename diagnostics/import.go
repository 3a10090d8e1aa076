package diagnostics

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/snapshot"
)

// checkCopies reports on the original where there is one, since nobody opens a snapshot of hooks.
func checkCopies(p *pass) {
	told := map[*asset.Origin]bool{}
	for _, it := range p.Items {
		if it.Origin == nil || told[it.Origin] {
			continue
		}
		at := append(it.Originals[:len(it.Originals):len(it.Originals)], it)[0]
		switch {
		case it.Why.Code == own.Damaged:
			p.Error("hooks-damaged", at.At, "%s", it.Why.Message).Asset = at.ID
		case it.Kind == asset.KindHook && it.State == snapshot.NeedsApproval && it.Approved != "" && at != it:
			p.Warn("approval-changed", at.At, "The imported copy of a %s hook runs code in this project that has changed since, so obf-sidecar has withdrawn it.", it.Name).Asset = at.ID
		case (p.detailed(at.At.File.Real) || p.detailed(it.At.File.Real)) && p.Updatable(it):
			p.Inform("import-updatable", at.At, "This has changed since it was imported. obf-sidecar goes on using its copy until you update that.").Asset = at.ID
			if it.Kind != asset.KindHook {
				p.Inform("import-updatable", it.At, "The original of this copy has changed since it was imported.").See(at.At, "The original.").Asset = it.ID
			}
		default:
			continue
		}
		told[it.Origin] = true
	}
}
