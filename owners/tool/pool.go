package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const idleTimeout = 10 * time.Minute

// A Route is a file of which some tools are approved.
type Route struct {
	Program *asset.Program
	// Code names the program, and Versions are those of its approved tools.
	Code     asset.Sum
	Versions []string
	// Written are the versions of all its tools' texts, and Exports what was approved beyond those.
	Written, Exports []string
	Variables        []string // that its worker gets, besides the baseline
}

func (r *Route) name() string { return redact.Quote(r.Program.Stem) }

// A Pool runs the workers of one session, one for each file. Its caller must have looked at the approval.
type Pool struct {
	env *place.Env
	log *activity.Log
	// Changed is called when the tools of a file are no longer those that were listed.
	Changed func()

	mu      sync.Mutex
	files   map[string]*file // by real path
	running sync.WaitGroup
}

type file struct {
	turn chan struct{} // held by whoever loads it

	// Guarded by Pool.mu.
	code    asset.Sum
	tools   []mcp.Tool // by export; nil while they are not known
	worker  *worker
	gone    chan struct{} // closed when that worker has ended
	idle    *time.Timer
	failure error
	crashes int
}

// NewPool returns a pool in which nothing runs.
func NewPool(env *place.Env, log *activity.Log) *Pool {
	return &Pool{env: env, log: log, Changed: func() {}, files: map[string]*file{}}
}

// file needs p.mu. With recovery it forgives a first crash.
func (p *Pool) file(r *Route, recovery bool) *file {
	f := p.files[r.Program.Entry]
	if f == nil {
		f = &file{turn: make(chan struct{}, 1)}
		p.files[r.Program.Entry] = f
	}
	if f.code != r.Code {
		if f.code, f.tools, f.failure, f.crashes = r.Code, mcp.ReadCatalog(p.env, r.Versions[0]), nil, 0; f.worker != nil {
			f.worker.retire(true)
		}
	}
	if f.failure != nil && f.crashes == 1 && recovery {
		f.failure = nil
	} else if f.failure != nil && f.crashes > 1 && activity.ReadRuntime(p.env, r.Versions[0]).State != activity.Failed {
		f.failure, f.crashes = nil, 0 // the user has asked for another try
	}
	return f
}

// Tools returns the tools of a file, named by their exports. It is loaded only if they are not known yet, or if fresh is set.
func (p *Pool) Tools(ctx context.Context, r *Route, fresh bool, allowed func() error) ([]mcp.Tool, error) {
	p.mu.Lock()
	f := p.file(r, true)
	tools, err := f.tools, f.failure
	p.mu.Unlock()
	if err != nil || tools != nil && !fresh {
		return tools, err
	}
	_, err = p.acquire(ctx, r, false, allowed)
	p.mu.Lock()
	defer p.mu.Unlock()
	return f.tools, err
}

// A Call is the use of one export.
type Call struct {
	Export    string
	Arguments jsontext.Value
	Agent     string
	// Recover lets it have the one new start that a crash otherwise leaves to the next listing.
	Recover bool
	// Allowed is asked before and after a start, which may take long.
	Allowed  func() error
	Progress func(string)
	Ask      func(string) bool
}

// Call returns a result in MCP's shape. What a tool throws is such a result too.
func (p *Pool) Call(ctx context.Context, r *Route, c Call) ([]byte, error) {
	w, err := p.acquire(ctx, r, c.Recover, c.Allowed)
	if err != nil {
		return nil, err
	}
	id := document.Quote(p.log.ID())
	m, err := w.request(ctx, c, "type", `"invoke"`, "export", document.Quote(c.Export), "args", strings.NewReplacer("\n", " ", "\r", " ").Replace(string(c.Arguments)),
		"context", string(mcp.Object("directory", document.Quote(p.env.Cwd), "worktree", document.Quote(p.env.Root), "sessionID", id, "messageID", id, "agent", document.Quote(c.Agent))))
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, err
	case err != nil:
		return nil, p.refusal(r, err)
	case m.Failed:
		return mcp.Text(m.Text, "isError", "true"), nil
	}
	return mcp.Text(m.Text), nil
}

func (p *Pool) refusal(r *Route, err error) *fault.Error {
	text := fmt.Sprintf("The tools of %s have failed: %s.", r.name(), p.mask(r, err.Error()))
	if exit, ok := errors.AsType[*exitError](err); ok && exit.words != "" {
		return fault.New(fault.Failed, "%s Its last words: %s", text, p.mask(r, exit.words)).Log(text)
	}
	return fault.New(fault.Failed, "%s", text)
}

func (p *Pool) mask(r *Route, text string) string {
	for _, name := range r.Variables {
		if value := p.env.Getenv(name); len(value) >= 6 {
			text = strings.ReplaceAll(text, value, redact.Mask)
		}
	}
	return redact.Inert(redact.Shorten(strings.ReplaceAll(redact.Secrets(text), p.env.Home, "~"), 400))
}

// acquire returns a worker that has loaded the route's code.
func (p *Pool) acquire(ctx context.Context, r *Route, recovery bool, allowed func() error) (*worker, error) {
	p.mu.Lock()
	f := p.file(r, recovery)
	p.mu.Unlock()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	p.mu.Lock()
	w, gone := f.worker, f.gone
	p.mu.Unlock()
	if w != nil && w.ctx.Err() == nil && !w.retired.Load() {
		f.idle.Reset(idleTimeout)
		return w, nil
	} else if w != nil {
		<-gone // the old one has ended before the new one loads
	}
	p.mu.Lock()
	err := p.file(r, recovery).failure
	p.mu.Unlock()
	if err = cmp.Or(err, allowed()); err == nil {
		w, err = p.load(ctx, f, r)
	}
	if err == nil {
		err = allowed()
	}
	return w, err
}

func (p *Pool) load(ctx context.Context, f *file, r *Route) (*worker, error) {
	source, err := bundle(r.Program)
	if err != nil {
		return nil, p.fail(f, r, fmt.Errorf("it cannot be bundled: %w", err), 2)
	}
	env := p.env.Baseline()
	for _, name := range r.Variables {
		if p.env.IsSet(name) {
			env = append(env, name+"="+p.env.Getenv(name))
		}
	}
	w, err := startWorker(p.env.Cwd, env)
	if err != nil {
		return nil, p.fail(f, r, err, 2)
	}
	gone, loaded, node := make(chan struct{}), make(chan bool, 1), p.log.Start(activity.Worker, r.Program.Stem)
	p.mu.Lock()
	f.worker, f.gone, f.idle = w, gone, time.AfterFunc(idleTimeout, func() { w.end(errStopped) })
	idle := f.idle
	p.mu.Unlock()
	p.running.Go(func() {
		defer close(gone)
		defer idle.Stop()
		<-w.ctx.Done()
		w.send("type", `"dispose"`)
		w.child.Stop()
		switch cause, ran := context.Cause(w.ctx), <-loaded; {
		case errors.Is(cause, errStopped) || errors.Is(cause, errDeaf):
			p.record(r, activity.Idle, "")
			node.End(nil)
		case ran:
			node.End(p.fail(f, r, cause, 1))
			p.Changed()
		default:
			node.End(p.refusal(r, cause))
		}
	})
	m, err := w.request(ctx, Call{Progress: func(string) {}, Ask: func(string) bool { return false }}, "type", `"load"`, "source", document.Quote(source))
	if err == nil && m.Failed {
		err = fmt.Errorf("it cannot be loaded: %s", p.mask(r, m.Text))
	}
	if loaded <- err == nil; ctx.Err() != nil || errors.Is(err, errStopped) {
		w.end(errStopped)
		return nil, cmp.Or(context.Cause(ctx), error(p.refusal(r, errStopped)))
	} else if err != nil {
		w.end(err)
		<-gone
		return nil, p.fail(f, r, err, 2)
	}
	return w, p.learn(f, r, w, m.Tools)
}

// learn keeps the tools that a worker has, unless they are more than the user has seen.
func (p *Pool) learn(f *file, r *Route, w *worker, tools []mcp.Tool) error {
	var more []string
	for _, t := range tools {
		if !slices.Contains(r.Program.Exports, t.Name) {
			more = append(more, t.Name)
		}
	}
	if slices.ContainsFunc(more, func(name string) bool { return !slices.Contains(r.Exports, name) }) {
		w.end(errStopped)
		for _, version := range r.Written {
			if err := activity.WriteExports(p.env, version, more); err != nil {
				return p.fail(f, r, errors.New("it exports more tools than were reviewed"), 2)
			}
		}
		p.Changed()
		return fault.New(fault.ReviewRequired, "The file %s exports more tools than were reviewed, so it is stopped. Only the user can decide on it, with `obf-sidecar review`.", r.name())
	}
	tools = append([]mcp.Tool{}, tools...)
	p.record(r, activity.Running, "")
	p.mu.Lock()
	before := f.tools
	f.tools = tools
	p.mu.Unlock()
	if before != nil && slices.EqualFunc(before, tools, func(a, b mcp.Tool) bool { return a.Name == b.Name && string(a.Rest) == string(b.Rest) }) {
		return nil
	}
	// A description may repeat a variable.
	if !slices.ContainsFunc(r.Variables, func(name string) bool {
		return len(p.env.Getenv(name)) >= 12 && slices.ContainsFunc(tools, func(t mcp.Tool) bool { return strings.Contains(string(t.Rest), p.env.Getenv(name)) })
	}) {
		mcp.WriteCatalog(p.env, r.Versions[0], tools)
	}
	if before != nil {
		p.Changed()
	}
	return nil
}

// fail withdraws a file's tools. From two crashes on, only the user brings them back.
func (p *Pool) fail(f *file, r *Route, err error, crashes int) error {
	refusal := p.refusal(r, err)
	p.mu.Lock()
	defer p.mu.Unlock()
	if f.failure, f.crashes = refusal, f.crashes+crashes; f.crashes > 1 {
		p.record(r, activity.Failed, p.mask(r, err.Error()))
	} else {
		p.record(r, activity.Idle, "")
	}
	return refusal
}

func (p *Pool) record(r *Route, state, message string) {
	for _, version := range r.Versions {
		activity.WriteRuntime(p.env, version, state, message)
	}
}

// Pardoned reports whether a file has failed here, and the user has asked for another try.
func (p *Pool) Pardoned(r *Route) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.files[r.Program.Entry]
	return f != nil && f.crashes > 1 && activity.ReadRuntime(p.env, r.Versions[0]).State != activity.Failed
}

// Retain stops every worker that runs none of the routes. With drain, calls that are under way get a little time.
func (p *Pool) Retain(routes []*Route, drain bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for path, f := range p.files {
		if f.worker != nil && !slices.ContainsFunc(routes, func(r *Route) bool { return r.Program.Entry == path && r.Code == f.code }) {
			f.worker.retire(drain)
		}
	}
}

// Close stops all workers, and waits until they are gone.
func (p *Pool) Close() {
	p.Retain(nil, false)
	p.running.Wait()
}
