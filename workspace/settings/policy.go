package settings

import (
	"slices"

	"obf-sidecar/workspace/asset"
)

// A Level is how far the sidecar goes with an asset. A higher one allows more.
type Level int

// The levels.
const (
	Disabled Level = iota
	DiscoverOnly
	Ask
	Auto
)

var levelNames = []string{"disabled", "discover-only", "ask", "auto"}

// A Policy gives each asset a level.
type Policy struct {
	Enabled    *bool
	Kinds      map[string]string
	Ecosystems map[string]Ecosystem
	Projects   []Policy
	Path       string // of one of the Projects
}

// Ecosystem is the policy for one ecosystem.
type Ecosystem struct {
	Mode  string
	Kinds map[string]string
}

// Level returns the most that the policy allows. What runs code needs approval even at Auto.
func (p *Policy) Level(ecosystem string, kind asset.Kind) Level {
	own, name := p.Ecosystems[ecosystem], p.Kinds[string(kind)]
	if level := own.Kinds[string(kind)]; level != "" && (own.Mode == "custom" || own.Mode == "") {
		name = level
	}
	level := Auto
	if i := slices.Index(levelNames, name); i >= 0 {
		level = Level(i)
	}
	switch {
	case p.Enabled != nil && !*p.Enabled || own.Mode == "disabled":
		return Disabled
	case own.Mode == "discover-only":
		return min(level, DiscoverOnly)
	}
	return level
}
