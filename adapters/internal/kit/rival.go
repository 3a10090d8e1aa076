package kit

import (
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// Winners holds the asset that an agent uses for each name.
type Winners map[string]*asset.Asset

// Offer settles a name among assets that are offered from the highest rank down.
func (w Winners) Offer(s *discovery.Scan, a *asset.Asset) {
	if !a.Native.Live() {
		return
	}
	if winner := w[a.Name]; winner != nil {
		s.Shadow(a, winner, finding.Information)
	} else {
		w[a.Name] = a
	}
}

// Race records that the agent keeps one of two assets, with no rule that a user
// could rely on. The likely winner is listed as the one that loads.
func Race(s *discovery.Scan, loser, likely *asset.Asset) {
	if loser.At.File.Real == likely.At.File.Real || loser.Digest() == likely.Digest() {
		s.Shadow(loser, likely, finding.Hint)
		return
	}
	f := s.Findings.Warn("name-ambiguous", loser.At, "%s has another %s called %s, in %s. It keeps only one, and which one is not stable.",
		s.Adapter.Title, loser.Kind.Noun(), redact.Quote(loser.Name), s.Quote(likely.At.File.Path)).See(likely.At, "The other one.")
	loser.Set(asset.Shadowed, "name-ambiguous", f.Message)
	loser.Winner = &likely.At
}

// A Part is what one layer says about a definition whose fields merge.
type Part struct {
	Node  *document.Node
	Scope asset.Scope
}

// Layered gathers the parts of definitions by name, lowest first.
type Layered struct {
	Names []string // in the order first met
	Parts map[string][]Part
}

// Add notes the part of the definition that n's key names.
func (l *Layered) Add(n *document.Node, scope asset.Scope) {
	if l.Parts == nil {
		l.Parts = map[string][]Part{}
	}
	if l.Parts[n.Key] == nil {
		l.Names = append(l.Names, n.Key)
	}
	l.Parts[n.Key] = append(l.Parts[n.Key], Part{n, scope})
}

// Merged lays the parts over each other.
func Merged(parts []Part) *document.Node {
	var merged *document.Node
	for _, p := range parts {
		merged = document.Merge(merged, p.Node)
	}
	return merged
}

// AddMerged lists an asset that is made of parts. It is the project's if any
// part is. A lower part that loses one of the main keys is listed as shadowed.
func AddMerged(s *discovery.Scan, a *asset.Asset, parts []Part, main ...string) *asset.Asset {
	last := len(parts) - 1
	a = s.Add(a, parts[last].Scope)
	for _, p := range parts[:last] {
		a.Layers = append(a.Layers, p.Node.KeyAt())
		if a.Scope == asset.User && p.Scope != asset.User {
			a.Scope = p.Scope
		}
	}
	for i, p := range parts[:last] {
		for _, key := range main {
			lost, kept := p.Node.Get(key), Merged(parts[i+1:]).Get(key)
			if lost == nil || kept == nil || a.Native != asset.Loads {
				continue
			}
			loser := s.Add(&asset.Asset{Kind: a.Kind, Name: a.Name, At: p.Node.KeyAt(), Extent: p.Node.Extent().Span}, p.Scope)
			winner := &asset.Asset{Kind: a.Kind, Name: a.Name, At: a.At, Scope: parts[last].Scope}
			loser.Def, winner.Def = value{lost}, value{kept}
			s.Shadow(loser, winner, finding.Information)
			loser.Def = nil
			break
		}
	}
	return a
}

// A value stands in for a definition, so that two layers can be compared by one key.
type value struct{ *document.Node }

func (v value) Behaviour(d *asset.Digest) { d.Ordered(v.Node) }
