package codex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
	// TOML has many ways to write one tree. The edits here assume the usual ones,
	// and are offered only if the file still parses with them.
)

func parses(f *document.File, edits ...document.Edit) bool {
	return document.ParseTOML(document.NewFile("", "", document.Apply(f.Text, edits))).Err == nil
}

func tomlKey(name string) string {
	if kit.Identifier("_" + strings.ReplaceAll(name, "-", "_")) {
		return name
	}
	return document.Quote(name)
}

// refer replaces a member of env or http_headers by the key that passes a variable on.
func refer(entry, value *document.Node, at document.Location, variable string) []document.Edit {
	var table, anchor *document.Node
	var key, text string
	switch whole := value.Value == at.Text(); {
	case entry.Get("env", value.Key) == value && whole && value.Key == variable:
		table, anchor, key, text = entry.Get("env"), entry.Get("command"), "env_vars", "["+document.Quote(variable)+"]"
	case entry.Get("http_headers", value.Key) != value:
		return nil
	case strings.EqualFold(value.Key, "Authorization") && value.Value == "Bearer "+at.Text():
		table, anchor, key, text = entry.Get("http_headers"), entry.Get("url"), "bearer_token_env_var", document.Quote(variable)
	case whole:
		table, anchor, key, text = entry.Get("http_headers"), entry.Get("url"), "env_http_headers", "{ "+tomlKey(value.Key)+" = "+document.Quote(variable)+" }"
	default:
		return nil
	}
	f := value.File
	if anchor.File != f || table.File != f {
		return nil
	}
	line := f.LineAt(anchor.End)
	indent := f.Text[f.LineAt(anchor.KeySpan.Start).Start:anchor.KeySpan.Start]
	add := document.Edit{At: f.At(line.End, line.End), New: f.Newline() + indent + key + " = " + text}
	if list := entry.Get(key); list.Is(document.List) && list.File == f {
		add = document.Edit{At: f.At(list.Start+1, list.Start+1), New: document.Quote(variable) + ", "}
	} else if list != nil || strings.TrimSpace(indent) != "" {
		return nil
	}
	edits := []document.Edit{add}
	switch inline := strings.HasPrefix(table.Text(), "{"); {
	case inline && len(table.Items) == 1:
		edits = append(edits, document.Delete(table.Extent()))
	case inline:
		edits = append(edits, document.RemoveJSON(table, value)...)
	default:
		edits = append(edits, document.Delete(value.Extent()))
	}
	if edits[1].At.Start < add.At.Start && add.At.Start < edits[1].At.End || !parses(f, edits...) {
		return nil
	}
	return edits
}

// renameTable renames a top-level table in every header that opens with it.
func renameTable(table *document.Node, key string) []document.Edit {
	f := table.File
	var edits []document.Edit
	offset := 0
	for line := range strings.Lines(f.Text) {
		rest := strings.TrimLeft(line, document.BOM+" \t[")
		if after, ok := strings.CutPrefix(rest, table.Key); ok && strings.Contains(line[:len(line)-len(rest)], "[") && strings.IndexAny(after, ".]") == 0 {
			start := offset + len(line) - len(rest)
			edits = append(edits, document.Edit{At: f.At(start, start+len(table.Key)), New: key})
		}
		offset += len(line)
	}
	if !parses(f, edits...) {
		return nil
	}
	return edits
}

// addServer declares a server at the end of config.toml.
func addServer(file *document.File, name string, s *asset.Server) (document.Edit, error) {
	sp := &kit.Speller{Reference: func(asset.Part) string { return "" }}
	lines := []string{"[mcp_servers." + tomlKey(name) + "]"}
	set := func(wanted bool, key, value string) {
		if wanted {
			lines = append(lines, key+" = "+value)
		}
	}
	plain := func(p asset.Part) bool { return p.Variable != "" && !p.HasDefault }
	var literal, named []asset.Variable
	var passed []string
	for _, v := range slices.Concat(s.Env, s.Headers) {
		switch parts := v.Parts; {
		case s.Transport == asset.Stdio && len(parts) == 1 && plain(parts[0]) && parts[0].Variable == v.Name:
			passed = append(passed, v.Name)
		case s.Transport != asset.Stdio && len(parts) == 1 && plain(parts[0]):
			named = append(named, asset.Variable{Name: v.Name, Value: asset.Value{Parts: []asset.Part{{Text: parts[0].Variable}}}})
		case v.Name == "Authorization" && len(parts) == 2 && parts[0] == asset.Part{Text: "Bearer "} && plain(parts[1]):
			passed = append(passed, parts[1].Variable)
		default:
			literal = append(literal, v)
		}
	}
	switch {
	case s.Transport == asset.Stdio:
		set(true, "command", sp.Value(s.Command[0]))
		set(len(s.Command) > 1, "args", sp.List(s.Command[1:]))
		set(s.Dir.String() != "", "cwd", sp.Value(s.Dir))
		set(literal != nil, "env", sp.Map(literal, " = "))
		set(passed != nil, "env_vars", document.QuoteList(passed))
	case s.Transport == asset.SSE || s.Transport == asset.HTTPOrSSE && strings.HasSuffix(s.URL.String(), "/sse"):
		sp.Refuse("it does not speak SSE")
	default:
		set(true, "url", sp.Value(s.URL))
		set(passed != nil, "bearer_token_env_var", strings.Trim(document.QuoteList(passed), "[]"))
		set(literal != nil, "http_headers", sp.Map(literal, " = "))
		set(named != nil, "env_http_headers", sp.Map(named, " = "))
	}
	set(s.Allow != nil, "enabled_tools", document.QuoteList(s.Allow))
	set(s.Deny != nil, "disabled_tools", document.QuoteList(s.Deny))
	set(s.StartTimeout > 0, "startup_timeout_sec", strconv.FormatFloat(s.StartTimeout.Seconds(), 'f', -1, 64))
	set(s.CallTimeout > 0, "tool_timeout_sec", strconv.FormatFloat(s.CallTimeout.Seconds(), 'f', -1, 64))
	if !validName(name) {
		sp.Refuse("it refuses this name")
	}
	if !file.Blank() {
		lines = slices.Insert(lines, 0, "")
	}
	if file.Text != "" && !strings.HasSuffix(file.Text, "\n") {
		lines = slices.Insert(lines, 0, "")
	}
	edit := document.Edit{At: file.At(len(file.Text), len(file.Text)), New: strings.Join(append(lines, ""), file.Newline())}
	if sp.Err == nil && !parses(file, edit) {
		return edit, fmt.Errorf("config.toml already has %s, or must be mended first", redact.Quote(name))
	}
	return edit, sp.Err
}
