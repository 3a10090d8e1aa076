package diagnostics

import (
	"path/filepath"
	"slices"

	"obf-sidecar/workspace/decision"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// checkProviders keeps a scan that failed from looking like a clean one.
func checkProviders(p *pass) {
	for _, provider := range p.Providers {
		if provider.Fault != "" {
			p.Error("scan-failed", whole(p.Env.Cwd), "What %s loads is not known just now: %s.", provider.Adapter.Title, redact.Inert(provider.Fault))
		}
	}
	if p.WalkCut {
		p.Inform("limit-exceeded", whole(p.Env.Cwd), "The search for nested instruction files stopped at the limit of 65,536 folders.")
	}
}

// checkOwnFiles reports the faults of the store and of the settings.
func checkOwnFiles(p *pass) {
	if p.StoreFault != nil {
		p.Error("store-unusable", whole(decision.Open(p.Env).Path()), "%v", p.StoreFault)
	}
	p.List = append(p.List, p.Settings.Findings...)
	for _, u := range p.Settings.Units {
		var adapters []*discovery.Adapter
		var ids []string
		for _, provider := range p.Providers {
			adapters, ids = append(adapters, provider.Adapter), append(ids, provider.Adapter.ID)
		}
		for _, n := range u.Root.Get("policy", "ecosystems").Members() {
			if !slices.Contains(ids, n.Key) {
				p.Warn("reference-unknown", n.KeyAt(), "There is no ecosystem %s, so this policy applies to nothing. The ids are %s.", redact.Quote(n.Key), field.Alternatives(ids))
			}
		}
		codes := Codes(adapters)
		for _, rule := range u.Root.Get("diagnostics", "silence").Elements() {
			for _, n := range rule.Get("codes").Elements() {
				if !slices.Contains(codes, n.Value) {
					f := p.Warn("reference-unknown", n.Location, "obf-sidecar has no code %s, so this silences nothing.", redact.Quote(n.Value))
					if near, _ := field.Nearest(n.Value, codes); near != "" {
						f.Replace("Change it to `"+near+"`", `"`+near+`"`)
					}
				} else if Guarded(n.Value) && filepath.Base(u.File.Path) == settings.ProjectFile {
					p.Warn("silence-refused", n.Location, "A repository cannot silence `%s`. Only your own settings can.", n.Value)
				}
			}
		}
	}
}
