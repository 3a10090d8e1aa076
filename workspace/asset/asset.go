// Package asset defines what agents load: a header that every kind shares, and
// a typed definition per kind.
//
// The header is public. A definition is private launch data: it may hold
// secrets, and reaches users only through a review.
package asset

import "obf-sidecar/workspace/document"

// A Kind is a sort of asset.
type Kind string

// The kinds.
const (
	KindInstruction Kind = "instruction"
	KindSkill       Kind = "skill"
	KindCommand     Kind = "command"
	KindAgent       Kind = "agent"
	KindServer      Kind = "mcp"
	KindHook        Kind = "hook"
	KindTool        Kind = "tool"
	KindReference   Kind = "reference"
)

// Kinds lists the kinds in the order in which they are shown.
var Kinds = []Kind{KindInstruction, KindSkill, KindCommand, KindAgent, KindServer, KindHook, KindTool, KindReference}

// Noun names the kind in a sentence.
func (k Kind) Noun() string {
	if k == KindServer {
		return "server"
	}
	return string(k)
}

// A Scope says whose an asset is.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local" // this checkout only, or above its root
)

// Native is what an asset's own agent does with it, when started in the
// workspace folder.
type Native string

// The things that an agent does with an asset.
const (
	Loads     Native = "loads"
	OnDemand  Native = "on-demand" // path-scoped, or below the folder
	Shadowed  Native = "shadowed"
	Disabled  Native = "disabled"
	Untrusted Native = "untrusted" // the agent awaits its own approval
	Invalid   Native = "invalid"
	Misplaced Native = "misplaced" // in a known wrong file or key
	Blocked   Native = "blocked"   // another file stops the agent from starting
)

// Live reports whether the agent uses the asset, or would when asked.
func (n Native) Live() bool { return n == Loads || n == OnDemand || n == Untrusted }

// A Reason explains a state. It never holds an argument or a variable's value.
type Reason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// An Asset is one definition, as one agent sees it.
type Asset struct {
	ID        string
	Ecosystem string
	Kind      Kind
	Name      string
	Scope     Scope
	Path      string // of At, as shown
	Source    string // the file or folder that it is found in, as shown

	At     document.Location   // its name; for merged fields, in the highest layer
	Extent document.Span       // all of the definition in that file
	Layers []document.Location // the other places that add to it, lowest first

	Native Native
	Why    Reason             // for any Native but Loads
	Winner *document.Location // what shadows it

	Description string
	Context     int // bytes that it adds to every prompt

	Def     Definition
	Covered []Covered // the code in the project that Def runs
	Looked  []string  // the other paths that decide what it runs, whether they exist or not
	// Origin is set on an imported copy.
	Origin *Origin
	// Manual says that only a person may invoke it.
	Manual bool

	// Unsupported names the fields and features that the sidecar cannot honour.
	Unsupported []Feature
	// Withheld, if set, is why the sidecar has no safe version to offer.
	Withheld *Reason
	// Kept says that Def is from an earlier scan, because the text is now
	// broken, or cannot be read.
	Kept Keeping
}

// Keeping says why a definition outlives its text.
type Keeping uint8

// The reasons.
const (
	KeptBroken Keeping = iota + 1
	KeptUnreadable
)

// A Feature is something that a definition asks for, and where.
type Feature struct {
	Name string
	At   document.Location
}

// Covered is a file whose content is part of a version.
type Covered struct {
	Path string // relative to the project root
	Sum  Sum
}

// Set records what the agent does with the asset, and why.
func (a *Asset) Set(native Native, code, message string) {
	a.Native, a.Why = native, Reason{code, message}
}

// Unsupport notes members whose behaviour the sidecar cannot honour. A switch
// that is off asks for nothing.
func (a *Asset) Unsupport(members ...*document.Node) {
	for _, m := range members {
		if !m.False() {
			a.Unsupported = append(a.Unsupported, Feature{m.Key, m.KeyAt()})
		}
	}
}

// Withhold records why the sidecar has no safe version to offer.
func (a *Asset) Withhold(code, message string) { a.Withheld = &Reason{code, message} }

// Files returns the files that define the asset.
func (a *Asset) Files() []*document.File {
	files := []*document.File{a.At.File}
	for _, layer := range a.Layers {
		files = append(files, layer.File)
	}
	return files
}

// Digest returns the digest of what the asset does. It is not keyed, so it must
// not be shown or stored: a short secret could be guessed from it.
func (a *Asset) Digest() Sum {
	d := Digest{buf: make([]byte, 0, 128)}
	d.Strings(string(a.Kind))
	if a.Def != nil {
		a.Def.Behaviour(&d)
	}
	for _, c := range a.Covered {
		d.Strings(c.Path, string(c.Sum[:]))
	}
	return d.Sum()
}
