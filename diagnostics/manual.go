package diagnostics

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"obf-sidecar/workspace/discovery"
)

// Each code has a txtar file: its text, and a workspace under bad/ that has
// the finding, and one under good/ that does not. Tests run both.
//
//go:embed manual
var manual embed.FS

// An Entry is the manual of one code.
type Entry struct {
	Code    string    `json:"code"`
	Summary string    `json:"summary"`
	Text    string    `json:"text"`
	Guarded bool      `json:"guarded"`          // a repository cannot silence it
	Before  []Example `json:"before,omitempty"` // approved before Bad or Good is saved over it
	Bad     []Example `json:"bad"`
	Good    []Example `json:"good"`
}

// An Example is a file of a sample workspace. A path may start with ~/.
type Example struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func manuals(adapters []*discovery.Adapter) []fs.FS {
	all := []fs.FS{manual}
	for _, a := range adapters {
		if a.Manual != nil {
			all = append(all, a.Manual)
		}
	}
	return all
}

// Codes returns every code, sorted.
func Codes(adapters []*discovery.Adapter) []string {
	var codes []string
	for _, m := range manuals(adapters) {
		files, _ := fs.ReadDir(m, "manual") // embedded, so it is there
		for _, f := range files {
			codes = append(codes, strings.TrimSuffix(f.Name(), ".txtar"))
		}
	}
	slices.Sort(codes)
	return codes
}

// Manual returns the entry for a code, or nil.
func Manual(adapters []*discovery.Adapter, code string) *Entry {
	for _, m := range manuals(adapters) {
		data, err := fs.ReadFile(m, "manual/"+code+".txtar")
		if err != nil {
			continue
		}
		archive := txtar.Parse(data)
		summary, text, _ := strings.Cut(string(archive.Comment), "\n")
		e := &Entry{Code: code, Summary: summary, Text: strings.TrimSpace(text), Guarded: Guarded(code)}
		for _, f := range archive.Files {
			side, path, _ := strings.Cut(f.Name, "/")
			into := map[string]*[]Example{"before": &e.Before, "bad": &e.Bad, "good": &e.Good}[side]
			*into = append(*into, Example{path, string(f.Data)})
		}
		return e
	}
	return nil
}

// Markdown spells an entry under a heading of the given marks.
func (e *Entry) Markdown(heading string) string {
	var out strings.Builder
	out.WriteString(heading + " " + e.Code + "\n\n" + e.Summary + "\n\n" + e.Text + "\n")
	if e.Guarded {
		out.WriteString("\nOnly your own settings can silence this code.\n")
	}
	for i, side := range [][]Example{e.Before, e.Bad, e.Good} {
		for _, f := range side {
			out.WriteString("\n" + []string{"Approved", "Bad", "Good"}[i] + ", `" + f.Path + "`:\n\n")
			for line := range strings.Lines(f.Text) {
				out.WriteString(strings.TrimRight("    "+line, " \n") + "\n")
			}
			if f.Text == "" {
				out.WriteString("    (empty)\n")
			}
		}
	}
	return out.String()
}
