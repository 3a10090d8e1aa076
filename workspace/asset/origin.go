package asset

import "obf-sidecar/workspace/document"

// An Import is a sort of thing that is imported together.
type Import string

// The imports.
const (
	ImportServers Import = "mcp"
	ImportHooks   Import = "hooks"
	ImportConfig  Import = "config"
)

// Import returns the one that takes a kind, or "".
func (k Kind) Import() Import {
	return map[Kind]Import{KindServer: ImportServers, KindHook: ImportHooks, KindInstruction: ImportConfig, KindSkill: ImportConfig, KindCommand: ImportConfig, KindReference: ImportConfig}[k]
}

// An Origin says what one of the sidecar's own assets is a copy of. It stands in the copy's file, so it survives edits.
type Origin struct {
	// Candidate is the id of the asset, or for hooks of their source, and Mirrors are those that did the same.
	Candidate string   `json:"candidate"`
	Mirrors   []string `json:"mirrors,omitempty"`
	Version   string   `json:"version"`
	Ecosystem string   `json:"ecosystem"`
	Name      string   `json:"name"`
	// Project is set unless the original is the user's, since ids repeat between projects.
	Project string `json:"project,omitempty"`
	// Sum is the digest of the copy as it was made, which tells whether it has been edited.
	Sum string `json:"sum,omitempty"`
}

// OriginOf reads one, or returns nil.
func OriginOf(n *document.Node) *Origin {
	if n.Get("candidate").Str() == "" {
		return nil
	}
	return &Origin{n.Get("candidate").Str(), n.Get("mirrors").Strings(), n.Get("version").Str(), n.Get("ecosystem").Str(), n.Get("name").Str(), n.Get("project").Str(), n.Get("sum").Str()}
}

// IDs returns those of all that it is a copy of in a project.
func (o *Origin) IDs(project string) []string {
	if o == nil || o.Project != "" && o.Project != project {
		return nil
	}
	return append([]string{o.Candidate}, o.Mirrors...)
}

// A Reference is a folder that an agent may consult. It grants nothing.
type Reference struct{ Path string }

// Behaviour implements Definition.
func (r *Reference) Behaviour(d *Digest) { d.Strings(r.Path) }

// A Model is an endpoint that the user has told an agent of. It never holds a key.
type Model struct {
	Provider, Name, Endpoint string
	KeyEnv                   string
	HasKey                   bool // one that is no variable
	At                       document.Location
}
