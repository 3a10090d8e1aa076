// Package explain reads a snapshot for people: what each agent loads, who reads
// a file, and what a key means. It does no I/O, and knows no protocol.
package explain

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A Page says what each agent does when it starts in one folder.
type Page struct {
	Folder string `json:"folder"`
	File   string `json:"file,omitempty"`
	// Readers says who reads File, if it is an agent's.
	Readers string   `json:"readers,omitempty"`
	Agents  []Column `json:"agents"`
	Rows    []Row    `json:"rows"`
}

// A Column is one agent.
type Column struct {
	Ecosystem string `json:"ecosystem"`
	Title     string `json:"title"`
	Present   bool   `json:"present"` // the home or the project shows signs of it
	Failure   string `json:"failure,omitempty"`
	// Bytes is what it puts into every prompt from files, and Tokens an estimate of that.
	Bytes       int      `json:"contextBytes"`
	Tokens      int      `json:"estimatedTokens"`
	Unsupported []string `json:"unsupported,omitempty"`
}

// A Row is one definition, with a cell for each agent that sees it.
type Row struct {
	Kind   asset.Kind      `json:"kind"`
	Name   string          `json:"name"`
	Path   string          `json:"path"`
	Line   int             `json:"line"`
	Source string          `json:"source"`
	Cells  map[string]Cell `json:"agents"` // by ecosystem
}

// A Cell is what one agent does with a definition.
type Cell struct {
	Native asset.Native `json:"native"`
	Reason string       `json:"reason,omitempty"`
	Bytes  int          `json:"contextBytes"`
	// Applies says that a path-scoped rule matches the page's file.
	Applies bool `json:"applies,omitzero"`
}

// bytesPerToken is the usual rule of thumb for English text.
const bytesPerToken = 4

// Explain returns the page of a snapshot. File is a real path, or "".
func Explain(snap *snapshot.Snapshot, file string) *Page {
	page := &Page{Folder: snap.Env.Display(snap.Env.Cwd), Rows: []Row{}}
	if file != "" {
		page.File, page.Readers = snap.Env.Display(file), Readers(snap, file)
	}
	type key struct {
		kind       asset.Kind
		path, name string
		offset     int
	}
	rows := map[key]int{}
	for _, p := range snap.Providers {
		if p.Adapter.Own && len(p.Assets) == 0 {
			continue
		}
		column := Column{Ecosystem: p.Adapter.ID, Title: p.Adapter.Title, Present: p.Present, Failure: p.Fault}
		for _, f := range p.Unsupported {
			column.Unsupported = append(column.Unsupported, f.Name)
		}
		slices.Sort(column.Unsupported)
		column.Unsupported = slices.Compact(column.Unsupported)
		for _, a := range p.Assets {
			k := key{kind: a.Kind, path: a.At.File.Real}
			if filepath.Ext(k.path) != ".md" && a.Kind != asset.KindInstruction || a.Kind == asset.KindHook {
				k.name, k.offset = a.Name, a.At.Start
			}
			i, known := rows[k]
			if !known {
				i, rows[k] = len(page.Rows), len(page.Rows)
				page.Rows = append(page.Rows, Row{Kind: a.Kind, Name: a.Name, Path: a.Path, Line: a.At.Line(), Source: a.Source, Cells: map[string]Cell{}})
			}
			rule, isRule := a.Def.(*asset.Instruction)
			cell := Cell{Native: a.Native, Reason: a.Why.Message, Applies: file != "" && isRule && a.Native == asset.OnDemand && rule.Matches(snap.Env.Display(file))}
			if a.Native == asset.Loads {
				cell.Bytes, column.Bytes = a.Context, column.Bytes+a.Context
			}
			if old := page.Rows[i].Cells[a.Ecosystem]; old.Native != asset.Loads {
				page.Rows[i].Cells[a.Ecosystem] = cell
			}
		}
		column.Tokens = (column.Bytes + bytesPerToken/2) / bytesPerToken
		page.Agents = append(page.Agents, column)
	}
	slices.SortStableFunc(page.Rows, func(a, b Row) int {
		return cmp.Or(slices.Index(asset.Kinds, a.Kind)-slices.Index(asset.Kinds, b.Kind), strings.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return page
}

// shown returns the agents to speak of: those in use, or all if none is.
func shown(snap *snapshot.Snapshot) []snapshot.Provider {
	if present := slices.DeleteFunc(slices.Clone(snap.Providers), func(p snapshot.Provider) bool { return !p.Present }); slices.ContainsFunc(present, func(p snapshot.Provider) bool { return !p.Adapter.Own }) {
		return present
	}
	return snap.Providers
}

// Readers says in one line what the agents do with a file, or "" if none knows it.
func Readers(snap *snapshot.Snapshot, realPath string) string {
	var phrases []string
	agents := map[string][]string{}
	for _, p := range shown(snap) {
		if phrase := fate(snap, p, realPath); phrase != "" {
			if agents[phrase] == nil {
				phrases = append(phrases, phrase)
			}
			agents[phrase] = append(agents[phrase], p.Adapter.Title)
		}
	}
	slices.SortStableFunc(phrases, func(a, b string) int { return strings.Index(a+"read", "read") - strings.Index(b+"read", "read") }) // readers first
	for i, phrase := range phrases {
		names := agents[phrase]
		if last := len(names) - 1; last > 0 {
			names = []string{strings.Join(names[:last], ", ") + " and " + names[last]}
		}
		phrases[i] = strings.Replace(phrase, "%s", names[0], 1)
	}
	line := strings.Join(phrases, " · ")
	if line == "" {
		return ""
	}
	return strings.ToUpper(line[:1]) + line[1:]
}

// fate returns a phrase in which %s stands for the agent.
func fate(snap *snapshot.Snapshot, p snapshot.Provider, realPath string) string {
	var best *asset.Asset
	order := []asset.Native{asset.Loads, asset.OnDemand, asset.Untrusted, asset.Blocked, asset.Shadowed, asset.Disabled, asset.Invalid, asset.Misplaced}
	for _, a := range p.Assets {
		if a.At.File.Real == realPath && (best == nil || slices.Index(order, a.Native) < slices.Index(order, best.Native)) {
			best = a
		}
	}
	i := slices.IndexFunc(p.Units, func(u *discovery.Unit) bool { return u.File.Real == realPath })
	// A file of settings is read whatever becomes of the entries in it.
	settings := i >= 0 && filepath.Ext(realPath) != ".md"
	switch {
	case i >= 0 && p.Units[i].Fatal:
		return "stops %s from starting"
	case i >= 0 && p.Units[i].Rejected:
		return "dropped by %s"
	case best == nil && i < 0:
		return ""
	case best != nil && best.Native == asset.Untrusted:
		return "skipped by %s until it is trusted there"
	case best != nil && best.Native == asset.Blocked:
		return "%s does not start"
	case best == nil || best.Native == asset.Loads || settings:
		return "read by %s"
	case best.Native == asset.OnDemand:
		return "read by %s on demand"
	case best.Winner != nil:
		return "hidden from %s by " + redact.Inert(snap.Env.Display(best.Winner.File.Path))
	case best.Native == asset.Disabled:
		return "switched off in %s"
	}
	return "not read by %s"
}
