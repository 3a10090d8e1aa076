package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// OpenCode replaces {env:NAME} and {file:PATH} in the raw text of its JSON.

var split kit.Splitter = func(n *document.Node) asset.Value {
	return kit.Split(n, "{", func(inside string) (asset.Part, bool) {
		if name, ok := strings.CutPrefix(inside, "env:"); ok {
			return asset.Part{Variable: name}, name != ""
		}
		path, ok := strings.CutPrefix(inside, "file:")
		return asset.Part{File: path}, ok && path != ""
	})
}

// parseConfig parses JSON in which {env:NAME} may stand outside quotes. Such a
// value is left out of the tree, unless the variable makes it a boolean or a number.
func parseConfig(u *discovery.Unit, env *place.Env) *document.Tree {
	f := u.File
	t := document.ParseJSON(f)
	text := []byte(f.Text)
	bare := map[int]string{}
	for t.Err != nil && len(bare) < 64 {
		at := t.Err.At.Start
		start := strings.LastIndex(string(text[:min(at+len("{env:"), len(text))]), "{env:")
		length := strings.IndexByte(f.Text[max(start, 0):], '}') + 1
		if start < 0 || at >= start+length {
			break
		}
		bare[start] = f.Text[start+len("{env:") : start+length-1]
		copy(text[start:], `"`+strings.Repeat(" ", length-2)+`"`)
		t = document.ParseJSON(document.NewFile(f.Path, f.Real, string(text)))
	}
	if len(bare) == 0 {
		return t
	}
	if t.Err != nil {
		t.Err.At.File = f
	}
	t.Repeats = nil
	t.Root.Walk(func(n *document.Node) {
		n.File = f
		n.Items = slices.DeleteFunc(n.Items, func(item *document.Node) bool {
			name, isBare := bare[item.Start]
			if !isBare {
				return false
			}
			if env.Getenv(name) == "" {
				u.Findings.Inform("variable-unset", f.At(item.Start, item.End), "%s is not set here. Without it this is not JSON, and %s does not start.", redact.Quote(name), agent)
			}
			value := document.ParseJSON(document.NewFile("", "", env.Getenv(name))).Root
			if value.Is(document.Bool | document.Number) {
				item.Kind, item.Value = value.Kind, value.Value
			}
			return !value.Is(document.Bool | document.Number)
		})
	})
	return t
}

// fillIn expands the variables in keys, and reports one whose value breaks the string that it is put into.
func fillIn(u *discovery.Unit, env *place.Env) {
	if !strings.Contains(u.File.Text, "{env:") {
		return
	}
	u.Root.Walk(func(n *document.Node) {
		if key, known := expand(env, n.Key); known && key != "" {
			n.Key = key
		}
		for _, p := range split(n).Parts {
			if value := env.Getenv(p.Variable); p.Variable != "" && !document.ParseJSON(document.NewFile("", "", `"`+value+`"`)).Root.Is(document.String) {
				u.Rejected = true
				u.Findings.Error("syntax-error", n.Find(p.Variable), noStart).
					Because("The value of %s is put in unescaped, and here it holds a quote, a backslash or a line end.", redact.Quote(p.Variable))
			}
		}
	})
}

// fileReferences returns each {file:PATH}, but for those on a line that starts with //.
func fileReferences(f *document.File) []discovery.Ref {
	var refs []discovery.Ref
	offset := 0
	for line := range strings.Lines(f.Text) {
		for i := 0; !strings.HasPrefix(strings.TrimSpace(line), "//") && len(refs) < 1024; {
			before, rest, found := strings.Cut(line[i:], "{file:")
			end := strings.IndexByte(rest, '}')
			if !found || end < 0 {
				break
			}
			if strings.Contains(rest[:end], "{env:") { // filled in first
				end += strings.IndexByte(rest[end+1:], '}') + 1
			}
			start := i + len(before)
			i = start + len("{file:") + end + 1
			refs = append(refs, discovery.Ref{At: f.At(offset+start, offset+i), Target: rest[:end]})
		}
		offset += len(line)
	}
	return refs
}

// expand fills in the variables of a path, and reports whether all are set.
func expand(env *place.Env, text string) (string, bool) {
	var out strings.Builder
	known := true
	for _, p := range split(&document.Node{Kind: document.String, Value: text}).Parts {
		known = known && p.File == "" && (p.IsLiteral() || env.IsSet(p.Variable))
		if out.WriteString(p.Text); p.Variable != "" {
			out.WriteString(env.Getenv(p.Variable))
		}
	}
	return out.String(), known
}

// target returns the file that a path in a JSON file names, or "" if we cannot tell.
func (l *loader) target(from *document.File, path string) string {
	path, known := expand(l.Env, path)
	if !known || path == "" {
		return ""
	}
	return l.Env.Expand(filepath.Dir(from.Path), path)
}

func (l *loader) checkFiles(u *discovery.Unit) {
	for _, ref := range u.Refs {
		switch path := l.target(u.File, ref.Target); {
		case path == "":
		case l.Stat(path).Exists():
			l.Link(ref.At, path)
		default:
			l.Findings.Error("file-missing", ref.At, noStart).Because("%s does not exist. The path starts at the folder of this file.", l.Quote(path))
			l.Block(u.File)
		}
	}
}

// leavesProject reports whether a project's file refers to one outside it.
func (l *loader) leavesProject(from *document.File, path string) bool {
	return l.Env.InProject(from.Path) && l.scopes[from] != asset.User && !l.Env.InProject(l.Stat(path).Real)
}

// text returns a prompt from JSON, with the files that it refers to filled in.
// Variables stay as they are written, since their values are not ours to serve.
func (l *loader) text(a *asset.Asset, n *document.Node) string {
	var out strings.Builder
	for _, p := range split(n).Parts {
		if p.File == "" {
			if out.WriteString(asset.Value{Parts: []asset.Part{p}}.String()); !p.IsLiteral() {
				a.Unsupported = append(a.Unsupported, asset.Feature{Name: "a variable in the prompt", At: n.Location})
			}
			continue
		}
		path := l.target(n.File, p.File)
		if path == "" || l.leavesProject(n.File, path) {
			a.Withhold("outside-project", "Its prompt comes from a file outside the project.")
		} else if u := l.Peek(path, discovery.Text); u != nil && u.Err == nil && out.Len() < discovery.MaxConfig {
			out.WriteString(strings.TrimSpace(u.File.Text))
			a.Layers = append(a.Layers, u.File.Top())
		} else {
			a.Withhold("file-unreadable", "The file with its prompt cannot be read, or is too large.")
		}
	}
	return out.String()
}
