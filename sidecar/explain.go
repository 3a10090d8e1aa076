package sidecar

import (
	"context"
	"os"
	"path/filepath"

	"obf-sidecar/diagnostics"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/explain"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// ExplainArgs name a folder, a file or a code. With none, it is the workspace folder.
type ExplainArgs struct {
	Path string `json:"path,omitempty"`
	Code string `json:"code,omitempty"`
}

// An Explanation is a page about a folder, or the manual of a code.
type Explanation struct {
	SchemaVersion int                `json:"schemaVersion"`
	Page          *explain.Page      `json:"page,omitzero"`
	Manual        *diagnostics.Entry `json:"manual,omitzero"`
}

// Explain says what each agent loads somewhere, or what a code means.
var Explain = Action[ExplainArgs, *Explanation]{Name: "obf.explain", run: func(ctx context.Context, s *Host, args ExplainArgs) (*Explanation, error) {
	if entry := diagnostics.Manual(s.Adapters, args.Code+args.Path); entry != nil {
		return &Explanation{SchemaVersion: SchemaVersion, Manual: entry}, nil
	}
	dir, file := place.Real(s.Env.Expand(s.Env.Cwd, args.Path)), ""
	info, err := os.Stat(dir)
	if err != nil || args.Code != "" {
		return nil, fault.New(fault.NotFound, "%s is neither a path nor a code.", redact.Quote(args.Code+args.Path))
	}
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		// An agent's own file is explained from here, and any other from its folder.
		if dir, file = filepath.Dir(dir), dir; explain.Readers(view.Disk, file) != "" {
			dir = s.Env.Cwd
		}
	}
	if dir != s.Env.Cwd {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		config := s.Config
		if config.Env, err = s.Env.In(dir); err != nil {
			return nil, err
		}
		config.Publish, config.Glance, config.Notices = nil, nil, false
		if view, err = workspace.Start(ctx, config).Complete(ctx); err != nil {
			return nil, err
		}
	}
	return &Explanation{SchemaVersion: SchemaVersion, Page: explain.Explain(view.Disk, file)}, nil
}}

// Markdown spells the explanation as a page.
func (e *Explanation) Markdown() string {
	if e.Manual != nil {
		return e.Manual.Markdown("#")
	}
	return e.Page.Table(true).Markdown()
}
