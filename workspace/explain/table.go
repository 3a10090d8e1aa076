package explain

import (
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

// longestRun is how many definitions of one source are shown by name when all fare alike.
const longestRun = 5

// A Table is a page laid out for a terminal or for Markdown. All its text is inert.
type Table struct {
	Title string
	Rows  [][]string // the first is the header; one with a single cell starts a kind
	Notes []string   // what lost and why, numbered from 1

	numbers map[string]int
}

// Table lays a page out. Unless all is set, it folds long runs of rows that fare alike.
func (p *Page) Table(all bool) Table {
	t := Table{Title: "What each agent loads when it starts in " + redact.Quote(p.Folder), numbers: map[string]int{}}
	header, totals := []string{""}, []string{"In every prompt"}
	for _, column := range p.Agents {
		header, totals = append(header, column.Title), append(totals, fmt.Sprintf("%s, ~%d tokens", document.ByteCount(int64(column.Bytes)), column.Tokens))
		if column.Failure != "" {
			totals[len(totals)-1] = "unknown" + t.note("What "+column.Title+" loads is not known: "+column.Failure+".")
		}
	}
	t.Rows = append(t.Rows, header)
	for i := 0; i < len(p.Rows); {
		row := p.Rows[i]
		if i == 0 || row.Kind != p.Rows[i-1].Kind {
			noun := row.Kind.Noun()
			t.Rows = append(t.Rows, []string{strings.ToUpper(noun[:1]) + noun[1:] + "s"})
		}
		run := 1
		for i+run < len(p.Rows) && p.alike(row, p.Rows[i+run]) {
			run++
		}
		if all || run <= longestRun {
			for _, one := range p.Rows[i : i+run] {
				t.add(p, label(one), one)
			}
		} else {
			t.add(p, fmt.Sprintf("%d in %s", run, row.Source), p.Rows[i:i+run]...)
		}
		i += run
	}
	t.Rows = append(t.Rows, []string{""}, totals)
	for _, column := range p.Agents {
		if len(column.Unsupported) > 0 {
			t.note(column.Title + " also has " + strings.Join(column.Unsupported, ", ") + ", which obf-sidecar never runs.")
		}
	}
	return t
}

func label(row Row) string {
	if row.Kind == asset.KindInstruction || strings.HasSuffix(row.Path, ".md") && row.Kind != asset.KindHook {
		return row.Path
	}
	return fmt.Sprintf("%s (%s:%d)", row.Name, row.Path, row.Line)
}

func (p *Page) alike(a, b Row) bool {
	return a.Kind == b.Kind && a.Source == b.Source && !slices.ContainsFunc(p.Agents, func(c Column) bool {
		x, y := a.Cells[c.Ecosystem], b.Cells[c.Ecosystem]
		return x.Native != y.Native || x.Reason != y.Reason || x.Applies != y.Applies
	})
}

func (t *Table) add(p *Page, label string, rows ...Row) {
	cells := []string{redact.Inert(label)}
	for _, column := range p.Agents {
		cell, bytes := rows[0].Cells[column.Ecosystem], 0
		for _, row := range rows {
			bytes += row.Cells[column.Ecosystem].Bytes
		}
		text := string(cell.Native)
		switch {
		case text == "":
			text = "-"
		case cell.Applies:
			text = "applies to this file"
		case bytes > 0:
			text += " " + document.ByteCount(int64(bytes))
		case cell.Native != asset.Loads && cell.Native != asset.OnDemand:
			text += t.note(cell.Reason)
		}
		cells = append(cells, text)
	}
	t.Rows = append(t.Rows, cells)
}

func (t *Table) note(text string) string {
	text = redact.Inert(text)
	if t.numbers[text] == 0 {
		t.Notes = append(t.Notes, text)
		t.numbers[text] = len(t.Notes)
	}
	return fmt.Sprintf(" [%d]", t.numbers[text])
}

// Markdown spells the table as a page.
func (t Table) Markdown() string {
	var out strings.Builder
	out.WriteString("# " + t.Title + "\n\n")
	for i, row := range t.Rows {
		cells := slices.Clone(row)
		switch {
		case len(row) == 1 && row[0] == "":
			continue
		case len(row) == 1:
			cells[0] = "**" + row[0] + "**"
		case i > 0 && i < len(t.Rows)-1:
			cells[0] = "`" + strings.NewReplacer("`", "'", "|", `\|`).Replace(row[0]) + "`"
		}
		out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	out.WriteString("\n")
	for i, note := range t.Notes {
		fmt.Fprintf(&out, "%d. %s\n", i+1, note)
	}
	return out.String() + "\nTokens are estimated at four bytes each. What a server's tools add is not known without starting it.\n"
}
