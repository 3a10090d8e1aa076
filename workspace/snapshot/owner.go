package snapshot

import (
	"obf-sidecar/workspace/asset"
)

// A Risk says what an asset can do to the machine.
type Risk int

// The levels of risk.
const (
	Listed  Risk = iota // the sidecar never uses it
	Passive             // text
	Runs                // starts programs, or acts through tools
	Code                // runs inside the sidecar's own worker
)

// A Rivalry says how assets of one name are settled.
type Rivalry int

// The ways to settle a name.
const (
	Coexist Rivalry = iota
	Ranked          // by Assessment.Rank, without asking
	Chosen          // by the user
)

// An Owner is what the snapshot needs to know of one kind.
type Owner struct {
	Kind    asset.Kind
	Rivalry Rivalry
	// Assess judges a candidate. It is called for every one on each keystroke.
	Assess func(*asset.Asset) Assessment
	// Describe adds what a person must see in order to approve the asset.
	Describe func(*asset.Asset, *Review)
}

// An Assessment is an owner's view of an asset.
type Assessment struct {
	Risk Risk
	Rank int // the lowest wins
	// Limits are what the owner cannot honour, besides Asset.Unsupported.
	Limits []asset.Feature
	// Note says why a Listed asset is only listed, or why any other is unavailable.
	Note asset.Reason
}
