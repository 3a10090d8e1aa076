package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const (
	idleTimeout = 10 * time.Minute
	// DrainTime is how long calls may go on in what has been withdrawn.
	DrainTime = 2 * time.Second
	// maxCrashes is how often a server that dies is started again, each time by a call.
	maxCrashes = 3
	// ListPatience is how long a list waits for a start. An agent gives up on the whole gateway after 27 to 30 s,
	// and a server that hung the last time must not cost every session that long.
	ListPatience, listPatienceAfterFailure = 20 * time.Second, 2 * time.Second
)

// A Route is an approved version of a server.
type Route struct {
	Name, Version string
	Def           *asset.Server
}

// A Pool runs the servers of one session. It starts what it is asked to, so its caller must have looked at the approval.
type Pool struct {
	env *place.Env
	log *activity.Log
	// Changed is called when a catalog has changed.
	Changed func()

	mu      sync.Mutex
	servers map[[2]string]*server // by name and version
	running sync.WaitGroup
}

type server struct {
	tools   []Tool // nil while they are not known
	run     *run
	failure error
	crashes int
	late    bool // a list went out without its tools
}

type run struct {
	*upstream
	ready chan struct{} // closed once it has started, or has failed to
	err   error
	calls int
	idle  *time.Timer
}

func (r *run) started() bool {
	select {
	case <-r.ready:
		return r.err == nil
	default:
		return false
	}
}

// NewPool returns a pool in which nothing runs.
func NewPool(env *place.Env, log *activity.Log) *Pool {
	return &Pool{env: env, log: log, Changed: func() {}, servers: map[[2]string]*server{}}
}

// server needs p.mu.
func (p *Pool) server(r Route) *server {
	key := [2]string{r.Name, r.Version}
	if p.servers[key] == nil {
		p.servers[key] = &server{tools: ReadCatalog(p.env, r.Version)}
	}
	return p.servers[key]
}

// Tools returns the tools that a server offers. It is started only if they are not known yet, or if fresh is set.
func (p *Pool) Tools(ctx context.Context, r Route, fresh bool) ([]Tool, error) {
	p.mu.Lock()
	s := p.server(r)
	known := s.tools != nil
	p.mu.Unlock()
	if fresh || !known {
		_, release, err := p.acquire(ctx, r, func() error { return nil })
		if err != nil {
			return nil, err
		}
		release()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.tools), func(t Tool) bool { return t.Name == "" }), nil
}

// Offer is Tools for a list, which one server cannot hold up for long. Changed tells of tools that come later.
func (p *Pool) Offer(ctx context.Context, r Route) ([]Tool, error) {
	p.mu.Lock()
	s, patience := p.server(r), ListPatience
	if s.late {
		patience = 0
	} else if s.tools == nil && activity.ReadRuntime(p.env, r.Version).State == activity.Failed {
		patience = listPatienceAfterFailure
	}
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	tools, err := p.Tools(ctx, r, r.Def.Eager)
	if errors.Is(err, context.DeadlineExceeded) {
		p.mu.Lock()
		s.late = true
		p.mu.Unlock()
		return p.Tools(ctx, r, false) // they may have come just now
	}
	return tools, err
}

// A Call is the use of one tool.
type Call struct {
	Tool      string
	Arguments jsontext.Value
	// Progress, if set, gets the parameters of each notification.
	Progress func(jsontext.Value)
	// Allowed is asked again after a start, which may have taken long.
	Allowed func() error
}

// Call returns the result as the server wrote it. An error of the server's own is a *jsonrpc.Error.
func (p *Pool) Call(ctx context.Context, r Route, c Call) ([]byte, error) {
	result, err := p.call(ctx, r, c)
	if errors.Is(err, errExpired) {
		result, err = p.call(ctx, r, c) // the server has not taken it, and the protocol asks for a new session
	}
	if _, own := errors.AsType[*jsonrpc.Error](err); err == nil || own || errors.Is(err, context.Canceled) {
		return result, err
	} else if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return nil, refusal
	}
	return nil, fault.New(fault.Failed, "The server %s did not finish the call: %v", redact.Quote(r.Name), err)
}

func (p *Pool) call(ctx context.Context, r Route, c Call) ([]byte, error) {
	u, release, err := p.acquire(ctx, r, c.Allowed)
	if err != nil {
		return nil, err
	}
	defer release()
	return u.request(ctx, cmp.Or(r.Def.CallTimeout, callTimeout), "tools/call", func(id string) []byte {
		meta := ""
		if c.Progress != nil {
			meta = string(Object("progressToken", id))
		}
		return Object("name", document.Quote(c.Tool), "arguments", string(c.Arguments), "_meta", meta)
	}, c.Progress)
}

// Pardoned reports whether a server has failed here, and may be tried again.
func (p *Pool) Pardoned(r Route) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.servers[[2]string{r.Name, r.Version}]
	return s != nil && p.pardoned(s, r)
}

// The user asks for another try by clearing the record, from any process. A
// mere start elsewhere does not count, or two gateways would take turns for ever.
func (p *Pool) pardoned(s *server, r Route) bool {
	return s.failure != nil && slices.Contains([]string{activity.Idle, activity.Running}, activity.ReadRuntime(p.env, r.Version).State)
}

// acquire returns a server that has started, and keeps it from going idle until release.
func (p *Pool) acquire(ctx context.Context, r Route, allowed func() error) (u *upstream, release func(), err error) {
	p.mu.Lock()
	s := p.server(r)
	if p.pardoned(s, r) {
		s.failure, s.crashes = nil, 0
	}
	if err := s.failure; err != nil {
		p.mu.Unlock()
		return nil, nil, err
	}
	if s.run == nil || s.run.ctx.Err() != nil {
		s.run = p.start(s, r)
	}
	run := s.run
	run.calls++
	p.mu.Unlock()
	release = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		run.calls--
		run.idle.Reset(idleTimeout)
	}
	if !run.started() {
		select {
		case <-run.ready:
			err = cmp.Or(allowed(), run.err)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		release()
	}
	return run.upstream, release, err
}

var errStopped = errors.New("it was stopped")

// start needs p.mu.
func (p *Pool) start(s *server, r Route) *run {
	run := &run{upstream: &upstream{route: r, env: p.env, pending: map[string]*pending{}}, ready: make(chan struct{})}
	run.ctx, run.end = context.WithCancelCause(context.Background())
	run.relist = func() {
		if <-run.ready; run.err == nil {
			_ = p.learn(s, run) // the old list is the best there is then
		}
	}
	run.idle = time.AfterFunc(idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if run.calls == 0 {
			run.end(errStopped)
		}
	})
	p.running.Go(func() { p.supervise(s, run) })
	return run
}

func (p *Pool) supervise(s *server, run *run) {
	r := run.route
	node := p.log.Start(activity.Server, r.Name)
	activity.WriteRuntime(p.env, r.Version, activity.Starting, "")
	err := run.connect()
	if err != nil {
		err = run.failure(err)
	} else {
		err = p.learn(s, run)
	}
	started := err == nil
	if started {
		activity.WriteRuntime(p.env, r.Version, activity.Running, "")
		node.Progress("started")
		close(run.ready)
		<-run.ctx.Done()
		err = run.failure(nil)
	}
	cause := context.Cause(run.ctx)
	stopped := errors.Is(cause, errStopped) || started && errors.Is(cause, sdk.ErrSessionMissing)
	p.mu.Lock()
	if !stopped {
		s.crashes++
	}
	refusal := fault.New(fault.Failed, "The server %s has failed: %v", redact.Quote(r.Name), err)
	if !stopped && (!started || s.crashes >= maxCrashes) {
		s.failure = refusal
		activity.WriteRuntime(p.env, r.Version, activity.Failed, err.Error())
	} else if s.run == run {
		activity.WriteRuntime(p.env, r.Version, activity.Idle, "")
	}
	run.end(err)
	run.idle.Stop()
	p.mu.Unlock()
	if stopped {
		err = nil
	}
	if node.End(err); !started {
		run.err = refusal
		close(run.ready)
	}
	if run.child != nil {
		run.child.Close()
	}
}

// learn lists the tools, and keeps them for the next session.
func (p *Pool) learn(s *server, run *run) error {
	tools, err := run.tools()
	if err != nil {
		return err
	}
	text, err := json.Marshal(tools, Lenient)
	if err != nil {
		return err
	}
	p.mu.Lock()
	before, _ := json.Marshal(s.tools, Lenient) // it came from JSON
	known := s.tools != nil || s.late
	s.tools = tools
	p.mu.Unlock()
	if known && string(before) == string(text) {
		return nil
	}
	// A server may repeat its key in a description.
	if !slices.ContainsFunc(run.secrets, func(secret string) bool { return len(secret) >= 12 && strings.Contains(string(text), secret) }) {
		WriteCatalog(p.env, run.route.Version, tools)
	}
	if known {
		p.Changed()
	}
	return nil
}

// Retain stops every server that is not among the routes. With drain, calls that are under way get a little time.
func (p *Pool) Retain(routes []Route, drain bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, s := range p.servers {
		if slices.ContainsFunc(routes, func(r Route) bool { return key == [2]string{r.Name, r.Version} }) || s.run == nil {
			continue
		}
		if run := s.run; drain && run.started() && run.calls > 0 {
			time.AfterFunc(DrainTime, func() { run.end(errStopped) })
		} else {
			run.end(errStopped)
		}
	}
}

// Close stops all servers, and waits until they are gone.
func (p *Pool) Close() {
	p.Retain(nil, false)
	p.running.Wait()
}
