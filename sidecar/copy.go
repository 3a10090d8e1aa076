package sidecar

import (
	"cmp"
	"context"
	"strings"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/imports"
	"obf-sidecar/workspace/redact"
)

// Copies are what has been imported, or those that a command has just acted on.
type Copies struct {
	SchemaVersion int             `json:"schemaVersion"`
	Copies        []*imports.Copy `json:"copies"`
}

func (c *Copies) String() string {
	var parts []string
	for _, copied := range c.Copies {
		parts = append(parts, redact.Quote(copied.Name)+": "+cmp.Or(copied.Outcome, "imported")+".")
	}
	return cmp.Or(strings.Join(parts, " "), "There is none.")
}

// Imports lists the copies.
var Imports = Action[None, *Copies]{Name: "obf.imports", run: func(ctx context.Context, s *Host, _ None) (*Copies, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	copies, err := imports.List(view.Disk)
	return &Copies{SchemaVersion, copies}, err
}}

// CopyArgs name copies: by the id of the candidate or of the copy, or by a name.
type CopyArgs struct {
	Kind    imports.Kind `json:"kind,omitempty"`
	ID      string       `json:"id,omitempty"`
	IDs     []string     `json:"ids,omitempty"`
	Enabled *bool        `json:"enabled,omitzero"`
}

func onCopies(name string, do func(context.Context, imports.Source, CopyArgs) ([]*imports.Copy, error)) Action[CopyArgs, *Copies] {
	return Action[CopyArgs, *Copies]{Name: name, changes: true, run: func(ctx context.Context, s *Host, args CopyArgs) (*Copies, error) {
		if args.ID != "" {
			args.IDs = append(args.IDs, args.ID)
		}
		copies, err := do(ctx, s.disk, args)
		if err != nil {
			return nil, err
		}
		var titles []string
		for _, c := range copies {
			titles = append(titles, c.Name+" "+c.Outcome)
		}
		s.note(activity.Import, titles...)
		_, err = s.disk(ctx)
		return &Copies{SchemaVersion, copies}, err
	}}
}

// What can be done to copies.
var (
	UndoImport = onCopies("obf.undoImport", func(ctx context.Context, disk imports.Source, args CopyArgs) ([]*imports.Copy, error) {
		return imports.Undo(ctx, disk, args.Kind, args.IDs)
	})
	SetImportEnabled = onCopies("obf.setImportEnabled", func(ctx context.Context, disk imports.Source, args CopyArgs) ([]*imports.Copy, error) {
		if args.Enabled == nil {
			return nil, fault.New(fault.InvalidRequest, "obf.setImportEnabled needs `enabled`, true or false.")
		}
		return imports.Enable(ctx, disk, args.IDs, *args.Enabled)
	})
	ResetHooks = onCopies("obf.resetHooks", func(ctx context.Context, disk imports.Source, _ CopyArgs) ([]*imports.Copy, error) {
		return imports.Reset(ctx, disk)
	})
)
