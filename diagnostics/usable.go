package diagnostics

import (
	"slices"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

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
		} else if withheld { // otherwise it is limited by what another agent makes of the file, which has the hint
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
