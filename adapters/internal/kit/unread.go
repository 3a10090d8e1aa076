package kit

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// UnreadServers lists the members of a map of servers that the agent does not
// look at, and reports the map once. Why says where servers belong.
func UnreadServers(s *discovery.Scan, servers *document.Node, scope asset.Scope, why string) *finding.Finding {
	var lost []string
	for _, n := range servers.Members() {
		if !n.Is(document.Map) {
			continue
		}
		if !slices.ContainsFunc(s.Assets, func(a *asset.Asset) bool { return a.Kind == asset.KindServer && a.Name == n.Key && a.Native.Live() }) {
			lost = append(lost, n.Key)
		}
		a := s.Add(&asset.Asset{Kind: asset.KindServer, Name: n.Key, At: n.KeyAt(), Extent: n.Extent().Span}, scope)
		a.Set(asset.Misplaced, "misplaced", s.Adapter.Title+" does not read servers from here. "+why)
		if len(lost) > 256 {
			break
		}
	}
	at := servers.KeyAt()
	if servers.KeySpan.End == 0 {
		at = servers.File.LineAt(servers.Start)
	}
	if len(lost) == 0 {
		return s.Findings.Hint("servers-unread", at, "%s does not read servers from here. %s", s.Adapter.Title, why)
	}
	verb := "start"
	if len(lost) == 1 {
		verb = "starts"
	}
	return s.Findings.Warn("servers-unread", at, "%s does not read servers from here, so %s never %s. %s", s.Adapter.Title, Names(lost), verb, why)
}

// UnreadHooks is UnreadServers for a map of events.
func UnreadHooks(s *discovery.Scan, hooks *document.Node, scope asset.Scope, why string) *finding.Finding {
	if len(hooks.Members()) == 0 {
		return nil
	}
	for _, n := range hooks.Members() {
		a := s.Add(&asset.Asset{Kind: asset.KindHook, Name: n.Key, At: n.KeyAt(), Extent: n.Extent().Span}, scope)
		a.Set(asset.Misplaced, "misplaced", s.Adapter.Title+" does not read hooks from here. "+why)
	}
	return s.Findings.Warn("hooks-unread", hooks.KeyAt(), "%s does not read hooks from here, so they never run. %s", s.Adapter.Title, why)
}

// Names spells a few names, and counts the rest.
func Names(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 3)] {
		quoted = append(quoted, redact.Quote(name))
	}
	if len(names) > 3 {
		quoted = append(quoted, fmt.Sprintf("%d more", len(names)-3))
	}
	if last := len(quoted) - 1; last > 0 {
		return strings.Join(quoted[:last], ", ") + " and " + quoted[last]
	}
	return strings.Join(quoted, "")
}
