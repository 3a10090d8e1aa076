// Package activity is how one process learns what another is doing. Each
// session appends events to a log of its own, and any reader folds them into nodes.
package activity

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// The bounds on a project's logs.
const (
	maxFile  = 4 << 20
	maxTotal = 32 << 20
	maxAge   = 14 * 24 * time.Hour
)

// A Kind is what a node stands for.
type Kind string

// The kinds.
const (
	Session  Kind = "session"
	Server   Kind = "server"
	Call     Kind = "call"
	Command  Kind = "command"
	Decision Kind = "decision"
	Worker   Kind = "worker"
	Task     Kind = "task"
	Search   Kind = "search"
	Hook     Kind = "hook"
	Import   Kind = "import"
)

// An Event is one line of a log. Like a listing, it holds no argument, prompt or value.
type Event struct {
	Session string `json:"session"`
	Seq     int    `json:"seq"`
	Time    int64  `json:"time"` // in microseconds since 1970
	Kind    Kind   `json:"kind"`
	ID      string `json:"id"`
	// Title is set on the event that starts a node, and State on the one that ends it.
	Title  string `json:"title,omitempty"`
	State  string `json:"state,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Parent is the kind and id of the node in whose course this one starts.
	Parent string `json:"parent,omitempty"`
	// Preset is in a session's first event, and in each that switches it.
	Preset    string     `json:"preset,omitempty"`
	Citations []Citation `json:"citations,omitempty"`
}

// A Citation is lines of a file, by its path from the project's root.
type Citation struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"endLine"`
}

// Dir returns the folder of a project's logs.
func Dir(env *place.Env) string { return filepath.Join(env.StateDir(), "activity", env.Project) }

// A Log is one session's. Its file is made at the first event. Work goes on if it cannot be written.
type Log struct {
	dir, session string

	mu        sync.Mutex
	file      *os.File
	seq, size int
}

// NewLog returns the log of a new session.
func NewLog(env *place.Env) *Log {
	return &Log{dir: Dir(env), session: fmt.Sprintf("%d-%s", os.Getpid(), rand.Text()[:6])}
}

// A Span is a node that this session has started.
type Span struct {
	log  *Log
	kind Kind
	id   string
}

// Start begins a node.
func (l *Log) Start(kind Kind, title string) Span { return l.start(Event{Kind: kind, Title: title}) }

func (l *Log) start(e Event) Span {
	e.Title = redact.Inert(redact.Shorten(redact.Secrets(cmp.Or(e.Title, "-")), 200))
	return Span{log: l, kind: e.Kind, id: l.append(e)}
}

// Open begins the node of the session itself.
func (l *Log) Open(title, preset string) Span {
	return l.start(Event{Kind: Session, Title: title, Preset: preset})
}

type parentKey struct{}

// Begin starts a node below the one that ctx is in, and returns the context for its own children.
func (l *Log) Begin(ctx context.Context, kind Kind, title string) (context.Context, Span) {
	parent, _ := ctx.Value(parentKey{}).(string)
	s := l.start(Event{Kind: kind, Title: title, Parent: parent})
	return context.WithValue(ctx, parentKey{}, string(kind)+"/"+s.id), s
}

// Progress says how a node is getting on.
func (s Span) Progress(detail string) { s.log.append(Event{Kind: s.kind, ID: s.id, Detail: detail}) }

// Switch notes a session's new preset.
func (s Span) Switch(preset string) { s.log.append(Event{Kind: s.kind, ID: s.id, Preset: preset}) }

// Done ends a node with what has come of it.
func (s Span) Done(detail string, citations ...Citation) {
	s.log.append(Event{Kind: s.kind, ID: s.id, State: "done", Detail: detail, Citations: citations})
}

// End ends a node. The error must be fit to be shown.
func (s Span) End(err error) {
	e := Event{Kind: s.kind, ID: s.id, State: "done"}
	if errors.Is(err, context.Canceled) {
		e.State = "cancelled"
	} else if err != nil {
		e.State, e.Detail = "failed", cmp.Or(fault.From(err).Logged, err.Error())
	}
	s.log.append(e)
}

func (l *Log) append(e Event) (id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seq++
	if e.Session, e.Seq, e.Time = l.session, l.seq, time.Now().UnixMicro(); e.ID == "" {
		e.ID = strconv.Itoa(l.seq)
	}
	if l.seq == 1 || l.size > maxFile {
		l.rotate()
	}
	if line, err := json.Marshal(e, jsontext.AllowInvalidUTF8(true)); err == nil && l.file != nil {
		n, _ := l.file.Write(append(line, '\n')) // see Log
		l.size += n
	}
	return e.ID
}

// rotate opens the next file, and removes the oldest ones.
func (l *Log) rotate() {
	_ = l.file.Close() // nil at first
	l.file, l.size = nil, 0
	if os.MkdirAll(l.dir, 0o700) != nil {
		return
	}
	entries, _ := os.ReadDir(l.dir) // then nothing is pruned
	total := int64(0)
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil {
			// Even a tiny file takes a block, and has to be opened.
			if total += max(info.Size(), 32<<10); total > maxTotal || time.Since(info.ModTime()) > maxAge {
				_ = os.Remove(filepath.Join(l.dir, entry.Name())) // another session may have done it
			}
		}
	}
	name := fmt.Sprintf("%s-%s.jsonl", time.Now().UTC().Format("20060102T150405.000000"), l.session)
	l.file, _ = os.OpenFile(filepath.Join(l.dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) // see Log
}

// Close ends the log.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close() // nil if nothing was written
	l.file = nil
}

// ID returns the name of the session.
func (l *Log) ID() string { return l.session }
