package asset

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"obf-sidecar/workspace/document"
)

// A Transport is how a server is reached.
type Transport string

// The transports.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	SSE       Transport = "sse"
	HTTPOrSSE Transport = "http-or-sse" // Streamable HTTP, and SSE if that fails
)

// A Server is an MCP server, in no agent's spelling.
type Server struct {
	Transport Transport
	Command   []Value // the program and its arguments
	Dir       Value   // empty for the workspace folder
	Env       []Variable
	URL       Value
	Headers   []Variable

	Allow []string // the only tools that it offers; nil for all
	Deny  []string

	StartTimeout, CatalogTimeout, CallTimeout time.Duration

	// Eager starts it when its tools are listed, and not at their first call.
	Eager bool

	Extra []*document.Node // behaviour that has no field here
}

// Behaviour implements Definition. Timeouts change how long the same thing is
// waited for, and the choice among HTTP transports how the same address is
// spoken to, so neither is part of it.
func (s *Server) Behaviour(d *Digest) {
	d.count(len(s.Command))
	for _, v := range slices.Concat(s.Command, []Value{s.Dir, s.URL}) {
		v.behaviour(d)
	}
	for _, vars := range [][]Variable{s.Env, s.Headers} {
		d.count(len(vars))
		for _, v := range SortedVariables(vars) {
			d.Strings(v.Name)
			v.behaviour(d)
		}
	}
	d.Strings(strconv.FormatBool(s.Allow == nil))
	d.Strings(slices.Sorted(slices.Values(s.Allow))...)
	d.Strings(slices.Sorted(slices.Values(s.Deny))...)
	d.Members(s.Extra)
}

// Launches implements Launcher.
func (s *Server) Launches() []Launch {
	if s.Transport != Stdio {
		return nil
	}
	l := Launch{Dir: s.Dir.String(), Words: s.Words(), Env: map[string]string{}}
	for _, v := range s.Env {
		l.Env[v.Name] = v.String()
	}
	return []Launch{l}
}

// Words returns the command line.
func (s *Server) Words() []string {
	words := make([]string, len(s.Command))
	for i, v := range s.Command {
		words[i] = v.String()
	}
	return words
}

// A Variable is an environment variable or a header.
type Variable struct {
	Name string
	Value
}

// SortedVariables returns a copy in the order of names.
func SortedVariables(vars []Variable) []Variable {
	return slices.SortedStableFunc(slices.Values(vars), func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
}

// A Value is text with references that are filled in at start.
type Value struct {
	Parts []Part
	Node  *document.Node // where it is written
}

// A Part is literal text, or a reference to a variable or a file.
type Part struct {
	Text       string // the literal text, or a variable's default
	Variable   string
	HasDefault bool
	File       string
}

// Literal returns the text of a string node, with no references.
func Literal(n *document.Node) Value {
	if n.Str() == "" {
		return Value{Node: n}
	}
	return Value{Parts: []Part{{Text: n.Value}}, Node: n}
}

// IsLiteral reports whether the part is plain text.
func (p Part) IsLiteral() bool { return p.Variable == "" && p.File == "" }

// IsLiteral reports whether the value has no references.
func (v Value) IsLiteral() bool {
	return !slices.ContainsFunc(v.Parts, func(p Part) bool { return !p.IsLiteral() })
}

// String spells the value with references as ${NAME} and {file:PATH}.
func (v Value) String() string {
	var out strings.Builder
	for _, p := range v.Parts {
		switch {
		case p.File != "":
			out.WriteString("{file:" + p.File + "}")
		case p.HasDefault:
			out.WriteString("${" + p.Variable + ":-" + p.Text + "}")
		case p.Variable != "":
			out.WriteString("${" + p.Variable + "}")
		default:
			out.WriteString(p.Text)
		}
	}
	return out.String()
}

func (v Value) behaviour(d *Digest) {
	d.count(len(v.Parts))
	for _, p := range v.Parts {
		d.Strings(p.Text, p.Variable, strconv.FormatBool(p.HasDefault), p.File)
	}
}

// ToolName replaces what the name of a tool cannot hold, as every agent does.
func ToolName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}
