package session

import (
	"obf-sidecar/owners/hook"
	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/settings"
	"obf-sidecar/workspace/snapshot"
)

// A routing is what follows from one snapshot, kept so that a call need not work it out.
type routing struct {
	snap    *snapshot.Snapshot
	values  *settings.Values
	servers []route
	scripts []script
	hooks   []hook.Handler
}

func (s *Session) routing(snap *snapshot.Snapshot) *routing {
	s.mu.Lock()
	known := s.routed
	s.mu.Unlock()
	if known != nil && known.snap == snap {
		return known
	}
	known = &routing{snap: snap, values: snap.Settings.Under(s.Preset())}
	callerHas := s.callerHas(snap, asset.KindServer)
	for _, it := range s.inUse(snap, asset.KindServer) {
		r := route{Route: mcp.Route{Name: it.Name, Version: snap.Version(it), Def: it.Def.(*asset.Server)}, item: it, callers: callerHas(it), known: it.Name}
		if it.Origin != nil && snap.Provider(it.Origin.Ecosystem) != nil {
			permits := []asset.Permit{snap.Provider(it.Origin.Ecosystem).Permit}
			for _, original := range it.Originals {
				permits = append(permits, original.Provider.Permit)
			}
			r.known, r.origin = it.Origin.Name, asset.Strictest(permits...)
		}
		known.servers = append(known.servers, r)
	}
	known.scripts, known.hooks = s.routeScripts(snap, known.values.Tools.Variables), s.routeHooks(snap)
	s.mu.Lock()
	s.routed = known
	s.mu.Unlock()
	return known
}
