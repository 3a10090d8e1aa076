package explain

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A reading is one reader's view of the place under a cursor.
type reading struct {
	reader string
	t      *field.Type
	root   *document.Node
	field  *field.Field // the last on the way
}

// readings follows a path through the schema of everyone who reads the file.
func readings(snap *snapshot.Snapshot, realPath string, path []string) []reading {
	var all []reading
	add := func(reader string, units []*discovery.Unit) {
		i := slices.IndexFunc(units, func(u *discovery.Unit) bool { return u.File.Real == realPath && u.Schema != nil })
		if i < 0 {
			return
		}
		r := reading{reader: reader, t: units[i].Schema, root: units[i].Root}
		for _, key := range path {
			// A TOML header goes through a list of tables without saying so.
			if key != "" && r.t != nil && r.t.Kinds == document.List {
				r.t = r.t.Elem
			}
			kind := document.Map
			if key == "" {
				kind = document.List
			}
			var f *field.Field
			if r.t, f = r.t.For(kind).Child(key); f != nil || key != "" {
				r.field = f
			}
			r.root = r.root.Get(key)
		}
		all = append(all, r)
	}
	for _, p := range shown(snap) {
		add(p.Adapter.Title, p.Units)
	}
	add("obf-sidecar", snap.Settings.Units)
	return all
}

// HasSchema reports whether anyone reads a file by a schema.
func HasSchema(snap *snapshot.Snapshot, realPath string) bool {
	return readings(snap, realPath, nil) != nil
}

// Hover returns Markdown about what is at an offset of an open file, and its span.
func Hover(snap *snapshot.Snapshot, f *document.File, offset int) (string, document.Span) {
	var parts []string
	var span document.Span
	for _, it := range snap.Items {
		if it.At.File.Real == f.Real && it.At.Contains(offset) && it.Provider.Present && it.Kind != asset.KindInstruction {
			parts, span = append(parts, describe(it)), it.At.Span
		}
	}
	if c := document.CursorAt(f, offset); c != nil && c.Word.End > c.Word.Start {
		if c.Key {
			c.Path = append(c.Path, f.Text[c.Word.Start:c.Word.End])
		}
		for _, r := range readings(snap, f.Real, c.Path) {
			if r.field != nil {
				parts, span = append(parts, fmt.Sprintf("`%s` in %s: %s", r.field.Name, r.reader, about(r.field))), c.Word
			}
		}
	}
	return strings.Join(parts, "\n\n"), span
}

func describe(it *snapshot.Item) string {
	text := fmt.Sprintf("The %s %s in %s: **%s**.", it.Kind.Noun(), redact.Quote(it.Name), it.Title(), it.Native)
	if it.Why.Message != "" {
		text += " " + it.Why.Message
	}
	if it.Native.Live() || it.Kept != 0 {
		if text += fmt.Sprintf(" In obf-sidecar: **%s**.", it.State); len(it.Reasons) > 0 {
			text += " " + it.Reasons[0].Message
		}
	}
	return text
}

func about(f *field.Field) string {
	if !f.Read() {
		return "ignored. " + f.Doc
	}
	text := f.Type.String()
	if f.Required {
		text += ", required"
	}
	return strings.TrimSpace(text + ". " + f.Doc)
}

// A Completion is a key or value that fits.
type Completion struct {
	Label, Doc string
	Key        bool
	Edit       document.Edit
}

// Complete returns what can be written at an offset of an open file.
func Complete(snap *snapshot.Snapshot, f *document.File, offset int) []Completion {
	c := document.CursorAt(f, offset)
	if c == nil {
		return nil
	}
	var out []Completion
	add := func(label, doc string, quote bool) {
		text := label
		if quote && !c.Quoted {
			text = document.Quote(label)
		}
		if !slices.ContainsFunc(out, func(other Completion) bool { return other.Label == label }) {
			out = append(out, Completion{label, doc, c.Key, document.Edit{At: document.Location{File: f, Span: c.Word}, New: text}})
		}
	}
	for _, r := range readings(snap, f.Real, c.Path) {
		if !c.Key {
			for _, value := range r.t.Values() {
				add(value, "", c.Format != document.YAML && value != "true" && value != "false")
			}
		} else if t := r.t.For(document.Map); t != nil {
			for i := range t.Fields {
				if key := &t.Fields[i]; key.Read() && (r.root.Get(key.Name) == nil || f.Text[c.Word.Start:c.Word.End] == key.Name) {
					add(key.Name, r.reader+": "+about(key), c.Format == document.JSON)
				}
			}
		}
	}
	return out
}

// Links returns the mentions in a file that lead to another.
func Links(snap *snapshot.Snapshot, realPath string) []discovery.Link {
	var links []discovery.Link
	seen := map[document.Span]bool{}
	for _, p := range snap.Providers {
		for _, link := range p.Links {
			if link.From.File.Real == realPath && !seen[link.From.Span] {
				seen[link.From.Span], links = true, append(links, link)
			}
		}
	}
	return links
}

// Definitions returns where an offset leads: to the files that a mention names,
// or from a definition to the one that wins, its other layers and its rivals.
func Definitions(snap *snapshot.Snapshot, realPath string, offset int) []document.Location {
	var found []document.Location
	add := func(at document.Location) {
		if !slices.ContainsFunc(found, func(other document.Location) bool { return other.File.Real == at.File.Real && other.Span == at.Span }) {
			found = append(found, at)
		}
	}
	for _, p := range snap.Providers {
		for _, link := range p.Links {
			if link.From.File.Real == realPath && link.From.Contains(offset) && len(found) < 64 {
				add(document.NewFile(link.To, link.To, "").At(0, 0))
			}
		}
	}
	for _, it := range snap.Items {
		if it.At.File.Real != realPath || !it.At.Contains(offset) || len(found) > 0 {
			continue
		}
		if it.Winner != nil {
			add(*it.Winner)
		}
		for _, at := range it.Layers {
			add(at)
		}
		for _, rival := range it.Rivals() {
			add(rival.At)
		}
	}
	return found
}
