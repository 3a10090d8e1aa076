package kit

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

// A Speller writes a server in one agent's syntax. It keeps the first reason
// why that cannot be done faithfully.
type Speller struct {
	// Reference spells a part that is not literal, or returns "" if the agent has no way.
	Reference func(asset.Part) string
	// Expands are the marks at which the agent would expand literal text.
	Expands []string
	Err     error
	members []string
}

// ShellSpeller returns one for an agent that expands ${NAME} and ${NAME:-default}, and reads no file.
func ShellSpeller() *Speller {
	return &Speller{Expands: []string{"${"}, Reference: func(p asset.Part) string {
		if p.File != "" {
			return ""
		}
		return asset.Value{Parts: []asset.Part{p}}.String()
	}}
}

// Refuse records a reason.
func (sp *Speller) Refuse(format string, args ...any) {
	if sp.Err == nil {
		sp.Err = fmt.Errorf(format, args...)
	}
}

// Value returns v as a quoted string.
func (sp *Speller) Value(v asset.Value) string {
	var out strings.Builder
	for _, p := range v.Parts {
		text := p.Text
		if !p.IsLiteral() {
			if text = sp.Reference(p); text == "" {
				sp.Refuse("it has no way to write the reference to %s there", redact.Quote(p.Variable+p.File))
			}
		}
		for _, mark := range sp.Expands {
			if p.IsLiteral() && strings.Contains(text, mark) {
				sp.Refuse("it would expand `%s`, which is plain text here", mark)
			}
		}
		out.WriteString(text)
	}
	return document.Quote(out.String())
}

// List returns values as an array on one line.
func (sp *Speller) List(values []asset.Value) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = sp.Value(v)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Map returns variables as a map on one line, with sign between name and value.
func (sp *Speller) Map(vars []asset.Variable, sign string) string {
	pairs := make([]string, len(vars))
	for i, v := range vars {
		pairs[i] = document.Quote(v.Name) + sign + sp.Value(v.Value)
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// Set adds a member to the JSON object being written, if wanted.
func (sp *Speller) Set(wanted bool, key, value string) {
	if wanted {
		sp.members = append(sp.members, "\n  "+document.Quote(key)+": "+value)
	}
}

// AddTo returns the edit that adds the object as name, under key in a JSON file.
func (sp *Speller) AddTo(f *document.File, key, name string) (document.Edit, error) {
	if sp.Err != nil {
		return document.Edit{}, sp.Err
	}
	return AddMembers(f, key, [2]string{name, "{" + strings.Join(sp.members, ",") + "\n}"})
}

// ErrToolLists refuses a server whose tools are narrowed, for an agent that cannot do that.
var ErrToolLists = errors.New("it cannot limit a server's tools in the server's entry")

// FileOrNew returns the file at path, with no text if it is absent, or nil if
// it cannot be read.
func FileOrNew(s *discovery.Scan, path string) *document.File {
	switch u := s.Peek(path, discovery.Text); {
	case u != nil && u.Err == nil:
		return u.File
	case u != nil || s.Stat(path).Link || s.Stat(path).Exists():
		return nil
	}
	return document.NewFile(path, path, "")
}

// AddMembers returns the edit that adds members, each a key and its JSON text,
// to the map under key at the top of a JSON file.
func AddMembers(f *document.File, key string, members ...[2]string) (document.Edit, error) {
	t := document.ParseJSON(f)
	object := t.Root.Get(key)
	if t.Err != nil || t.Root != nil && !t.Root.Is(document.Map) || object != nil && !object.Is(document.Map) {
		return document.Edit{}, fmt.Errorf("%s must be mended first", filepath.Base(f.Path))
	}
	var lines []string
	for _, m := range members {
		if object.Get(m[0]) != nil {
			return document.Edit{}, fmt.Errorf("%s already has %s", filepath.Base(f.Path), redact.Quote(m[0]))
		}
		lines = append(lines, document.Quote(m[0])+": "+m[1])
	}
	block := func(inside string) string { return "{" + strings.ReplaceAll("\n"+inside, "\n", "\n  ") + "\n}" }
	text := strings.Join(lines, ",\n")
	if object != nil {
		return document.InsertJSON(object, text), nil
	}
	text = document.Quote(key) + ": " + block(text)
	if t.Root != nil {
		return document.InsertJSON(t.Root, text), nil
	}
	lead := ""
	if !f.Blank() && !strings.HasSuffix(f.Text, "\n") {
		lead = "\n"
	}
	return document.Edit{At: f.At(len(f.Text), len(f.Text)), New: strings.ReplaceAll(lead+block(text)+"\n", "\n", f.Newline())}, nil
}
