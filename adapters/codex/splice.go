package codex

import (
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/document"
)

// TOML has many ways to write one tree. The edits here assume the usual ones,
// and are offered only if the file still parses with them.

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
