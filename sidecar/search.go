package sidecar

import (
	"context"
	"fmt"
	"os"
	"strings"

	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// SearchArgs are a question about the repository.
type SearchArgs struct {
	session.Query
	session.Options
}

// Passages answer one.
type Passages struct {
	SchemaVersion int `json:"schemaVersion"`
	*session.Answer
}

// Search finds them. It is logged, so it counts as a change.
var Search = Action[SearchArgs, *Passages]{Name: "obf.search", changes: true, run: func(ctx context.Context, s *Host, args SearchArgs) (*Passages, error) {
	use, leave, err := s.use(ctx, "search", args.Options)
	if err != nil {
		return nil, err
	}
	defer leave()
	answer, err := use.Search(ctx, args.Query, s.Person)
	return &Passages{SchemaVersion, answer}, err
}}

// Markdown spells them as a page.
func (p *Passages) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Search\n\nPassages: %d, from %d files. %s\n", len(p.Passages), p.Files, strings.Join(p.Notes, " "))
	for _, passage := range p.Passages {
		heading := "A passage"
		if c := passage.Citation; c.Path != "" {
			heading = redact.Quote(fmt.Sprint(c.Path, ":", c.Line))
		}
		block(&out, heading, redact.Lines(passage.Text))
	}
	return out.String()
}

// An Opening is a citation that this host lets a client open.
type Opening struct {
	SchemaVersion int `json:"schemaVersion"`
	activity.Citation
	File string `json:"-"`
}

// OpenCitation allows a citation only if it leads to a file in the project now. An editor then shows it.
var OpenCitation = Action[activity.Citation, *Opening]{Name: "obf.openCitation", run: func(_ context.Context, s *Host, c activity.Citation) (*Opening, error) {
	path := place.Real(place.Join(s.Env.Root, c.Path))
	if !s.Env.InProject(path) {
		return nil, fault.New(fault.Refused, "%s leads out of the project.", redact.Quote(c.Path))
	} else if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fault.New(fault.NotFound, "There is no file %s.", redact.Quote(c.Path))
	}
	return &Opening{SchemaVersion, activity.Citation{Path: s.Env.Relative(path), Line: max(c.Line, 1), EndLine: max(c.EndLine, c.Line, 1)}, path}, nil
}}
