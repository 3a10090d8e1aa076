package tool

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/process"
	"obf-sidecar/workspace/document"
)

// The limits of a worker.
const (
	callTimeout = 30 * time.Second
	cancelTime  = 500 * time.Millisecond
	maxFrame    = 8 << 20
)

var workerCode = sync.OnceValue(func() string {
	return string(api.Transform(source("worker"), api.TransformOptions{Loader: api.LoaderTS, Target: api.ES2018, MinifyWhitespace: true}).Code)
})

// A worker is one Node process with one bundle.
type worker struct {
	child   *process.Child
	ctx     context.Context // ends with it, and its cause says why
	end     context.CancelCauseFunc
	retired atomic.Bool // it takes no more calls

	mu      sync.Mutex
	next    int
	pending map[int]*pending
}

// A message is an answer, a question or news of progress.
type message struct {
	ID       int        `json:"id"`
	Text     string     `json:"text"`
	Failed   bool       `json:"failed"`
	Progress bool       `json:"progress"`
	Question int        `json:"question"`
	Tools    []mcp.Tool `json:"tools"`
}

type pending struct {
	messages chan *message
	left     chan struct{}
}

var (
	errStopped = errors.New("it was stopped")
	// errDeaf ends a worker whose tool goes on after it was told to stop. That is no crash.
	errDeaf = errors.New("it was ended, since a call in it would not stop")
)

func startWorker(dir string, env []string) (*worker, error) {
	child, err := process.Start(process.Spec{Dir: dir, Env: env, Apart: true, Words: append([]string{"node", "--input-type=module", "--eval", workerCode()}, process.Channel...)})
	if err != nil {
		return nil, err
	}
	w := &worker{child: child, pending: map[int]*pending{}}
	w.ctx, w.end = context.WithCancelCause(context.Background())
	go w.listen()
	return w, nil
}

func (w *worker) listen() {
	lines := bufio.NewScanner(w.child.Stdout)
	lines.Buffer(make([]byte, 64<<10), maxFrame)
	for lines.Scan() {
		m := &message{}
		if len(lines.Bytes()) == 0 || json.Unmarshal(lines.Bytes(), m, mcp.Lenient) != nil {
			continue
		}
		w.mu.Lock()
		p := w.pending[m.ID]
		w.mu.Unlock()
		if p != nil {
			select {
			case p.messages <- m:
			case <-p.left:
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		w.end(fmt.Errorf("it sent a message larger than the limit of %s", document.ByteCount(maxFrame)))
	}
	select {
	case <-w.child.Done:
	case <-time.After(100 * time.Millisecond): // its output closes just before it exits
	}
	w.child.Kill()
	tail := []rune(strings.Join(strings.Fields(w.child.Stderr()), " "))
	w.end(&exitError{w.child.Exit(), string(tail[max(len(tail)-300, 0):])})
}

// retire stops the worker. With drain, the calls that are under way get a little time.
func (w *worker) retire(drain bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.retired.Store(true); drain && len(w.pending) > 0 {
		time.AfterFunc(mcp.DrainTime, func() { w.end(errStopped) })
	} else {
		w.end(errStopped)
	}
}

// An exitError is the end of a worker that nobody asked for. Its last words may hold a call's arguments.
type exitError struct{ how, words string }

func (e *exitError) Error() string { return "it ended with " + e.how }

// send does not wait, since a worker that is stuck in a loop does not read.
func (w *worker) send(pairs ...string) {
	go w.child.Stdin.Write(append(mcp.Object(pairs...), '\n')) //nolint:errcheck // the worker is gone then, which listen reports
}

// request returns the answer to a message. The time for it stands still while the person is asked.
func (w *worker) request(ctx context.Context, c Call, pairs ...string) (*message, error) {
	p := &pending{make(chan *message), make(chan struct{})}
	w.mu.Lock()
	w.next++
	id := w.next
	w.pending[id] = p
	w.mu.Unlock()
	defer func() {
		close(p.left)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.pending, id)
	}()
	w.send(append(pairs, "id", strconv.Itoa(id))...)
	timer, cancelled, asking, answered := time.NewTimer(callTimeout), ctx.Done(), 0, make(chan struct{})
	defer timer.Stop()
	var stopping error
	stop := func(why error) {
		stopping, cancelled = why, nil
		w.send("type", `"cancel"`, "id", strconv.Itoa(id))
		timer.Reset(cancelTime)
	}
	for {
		select {
		case m := <-p.messages:
			switch {
			case m.Progress:
				c.Progress(m.Text)
			case m.Question == 0:
				return m, stopping
			case stopping == nil:
				asking++
				timer.Stop()
				go func() {
					w.send("type", `"answer"`, "id", strconv.Itoa(m.Question), "yes", strconv.FormatBool(c.Ask(m.Text)))
					select {
					case answered <- struct{}{}:
					case <-p.left:
					}
				}()
			}
		case <-answered:
			if asking--; asking == 0 && stopping == nil {
				timer.Reset(callTimeout)
			}
		case <-w.ctx.Done():
			return nil, cmp.Or(stopping, context.Cause(w.ctx))
		case <-cancelled:
			stop(context.Cause(ctx))
		case <-timer.C:
			if stopping != nil {
				w.end(errDeaf)
				w.child.Kill()
				return nil, stopping
			}
			stop(fmt.Errorf("it did not answer within %v", callTimeout))
		}
	}
}
