package gateway

import (
	"math"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/workspace/document"
)

// heartbeat keeps OpenCode from giving up on a call, which it does after 60 s without progress.
const heartbeat = 20 * time.Second

// A progress reports on one call under the client's token. While there is no news, it says that the call goes on.
type progress struct {
	g     *gateway
	token jsontext.Value

	mu    sync.Mutex
	timer *time.Timer // nil once the call has ended
	last  float64
	sent  bool
}

type progressParams struct {
	Token    jsontext.Value `json:"progressToken"`
	Progress float64        `json:"progress"`
	Rest     jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know the option
}

func (g *gateway) progress(token jsontext.Value) *progress {
	p := &progress{g: g, token: token}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(heartbeat, func() { p.send(func(last float64) progressParams { return progressParams{Progress: last} }) })
	return p
}

// relay passes on a server's own notification.
func (p *progress) relay(raw jsontext.Value) {
	var params progressParams
	if json.Unmarshal(raw, &params, mcp.Lenient) == nil {
		p.send(func(float64) progressParams { return params })
	}
}

func (p *progress) tell(message string) {
	p.send(func(last float64) progressParams {
		return progressParams{Progress: last + 1, Rest: mcp.Object("message", document.Quote(message))}
	})
}

func (p *progress) send(next func(last float64) progressParams) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	params := next(p.last)
	if p.sent && params.Progress <= p.last {
		params.Progress = max(p.last+1e-6, math.Nextafter(p.last, math.MaxFloat64)) // it has to rise
	}
	params.Token, p.last, p.sent = p.token, params.Progress, true
	if text, err := json.Marshal(params, mcp.Lenient); err == nil {
		p.g.notify("notifications/progress", text)
	}
	p.timer.Reset(heartbeat)
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.timer = nil
}
