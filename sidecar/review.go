package sidecar

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"obf-sidecar/codeactions"
	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// Caveat is what every review says about its own reach.
const Caveat = "An approval governs only what obf-sidecar runs. It does not stop an agent that reads this file itself, " +
	"an approved process is not sandboxed, and any program with your shell can approve."

// A Detail is one asset with its review. It is the only result that shows a command.
type Detail struct {
	SchemaVersion int    `json:"schemaVersion"`
	Revision      uint64 `json:"revision"`
	Asset         Asset  `json:"asset"`
	Agent         string `json:"agent"`
	Description   string `json:"description,omitempty"`
	// Sources are the places that define it: its layers, and its mirrors.
	Sources []string `json:"sources"`
	// Review is all that an approval binds, and Diff how that differs from what was approved last.
	Review string `json:"review"`
	Diff   string `json:"diff,omitempty"`
	// Approved is that earlier review.
	Approved  string   `json:"approved,omitempty"`
	Caveat    string   `json:"caveat"`
	Uncovered []string `json:"uncovered,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Rivals    []Rival  `json:"rivals,omitempty"`
	// Decisions are those that are open, each bound to the version and revision shown.
	Decisions []Offer `json:"decisions"`
}

// A Rival is another behaviour under the same name.
type Rival struct {
	Asset   Asset    `json:"asset"`
	Agent   string   `json:"agent"`
	Differs []string `json:"differs"`
	Review  string   `json:"review"`
	Diff    string   `json:"diff"`
}

// An Offer is a command that is ready to be sent.
type Offer struct {
	Title  string `json:"title"`
	Detail string `json:"detail,omitempty"`
	// Inputs are the arguments that the user has yet to type.
	Inputs []codeactions.Input `json:"inputs,omitempty"`
	codeactions.Intent
}

// ShowArgs name an asset by its id, or by a name that only one has.
type ShowArgs struct {
	ID string `json:"id"`
}

// Show describes one asset. Review does too, and an editor opens its answer as a page.
var (
	Show   = Action[ShowArgs, *Detail]{Name: "obf.show", run: show}
	Review = Action[ShowArgs, *Detail]{Name: "obf.review", run: show}
)

func show(ctx context.Context, s *Host, args ShowArgs) (*Detail, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	snap := view.Disk
	for _, it := range snap.Items {
		if args.ID == "" && it.State.Waits() {
			args.ID = it.ID
		}
	}
	if args.ID == "" {
		return nil, fault.New(fault.NotFound, "Nothing awaits a decision.")
	}
	it, err := snap.Find(args.ID)
	if err != nil {
		return nil, err
	}
	return detail(s, snap, it)
}

func detail(s *Host, snap *snapshot.Snapshot, it *snapshot.Item) (_ *Detail, err error) {
	review := snap.Review(it)
	d := &Detail{SchemaVersion: SchemaVersion, Revision: snap.Decisions.Revision, Asset: summarize(snap, it), Agent: it.Title(), Uncovered: review.Uncovered, Notes: review.Notes, Caveat: Caveat}
	if !it.Outside {
		d.Description = redact.Inert(redact.Shorten(redact.Secrets(it.Description), 300))
	}
	for _, m := range it.Mirrors {
		for _, at := range m.Layers {
			d.Sources = append(d.Sources, fmt.Sprintf("%s:%d (a lower layer)", redact.Inert(s.Env.Display(at.File.Path)), at.Line()))
		}
		d.Sources = append(d.Sources, fmt.Sprintf("%s:%d (%s, %s)", redact.Inert(m.Path), m.At.Line(), m.Title(), m.Scope))
	}
	if d.Review, err = workspace.ReviewText(snap, it); err != nil {
		return nil, err
	}
	if it.Approved != "" {
		d.Approved = s.Store.Review(it.Approved)
		d.Diff = diff("approved", "now", d.Approved, d.Review)
	}
	for _, rival := range it.Rivals() {
		text, err := workspace.ReviewText(snap, rival)
		if err != nil {
			return nil, err
		}
		d.Rivals = append(d.Rivals, Rival{summarize(snap, rival), rival.Title(), diagnostics.Differences(snap, it, rival), text, diff(it.Title(), rival.Title(), d.Review, text)})
	}
	if !s.ReadOnly && it.Risk > snapshot.Listed {
		d.Decisions = offers(codeactions.Verdicts(snap, it))
	}
	return d, nil
}

func diff(oldName, newName, before, after string) string {
	if before == after {
		return "Only something that is masked differs.\n"
	}
	return udiff.Unified(oldName, newName, before, after)
}

// Markdown spells the review as a page. Text from the repository stands only in code spans and indented blocks.
func (d *Detail) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# The %s %s\n\nIt is **%s**, at version `%s`.", d.Asset.Kind.Noun(), redact.Quote(d.Asset.Name), d.Asset.State, d.Asset.Version)
	for _, r := range d.Asset.Reasons {
		out.WriteString(" " + r.Message)
	}
	if out.WriteString("\n"); len(d.Decisions) > 0 {
		out.WriteString("\nTo decide, open the code actions anywhere on this page, or on the definition.\n")
	}
	block(&out, "Changed since you approved it", d.Diff)
	block(&out, "What an approval binds", d.Review)
	for _, rival := range d.Rivals {
		block(&out, rival.Agent+" defines it otherwise", redact.Inert(rival.Asset.Path)+"\n\n"+rival.Diff)
	}
	block(&out, "Good to know", strings.Join(d.Notes, "\n"))
	block(&out, "Defined in", strings.Join(d.Sources, "\n"))
	out.WriteString("\n## What it does not do\n\n")
	if len(d.Uncovered) > 0 {
		out.WriteString("These can change without a new approval: " + strings.Join(d.Uncovered, "; ") + ".\n\n")
	}
	return out.String() + Caveat + "\n"
}

func block(out *strings.Builder, heading, text string) {
	if text != "" {
		out.WriteString("\n## " + heading + "\n\n    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ") + "\n")
	}
}
