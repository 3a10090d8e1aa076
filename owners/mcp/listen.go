package mcp

import (
	"bufio"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// listen reads the stream on which a Streamable HTTP server speaks unasked, if it has one.
// The SDK opens it only for a connection that is not tapped. Servers and proxies may close it at any time.
func (u *upstream) listen() {
	const shortest, longest = 250 * time.Millisecond, time.Minute
	s := &stream{}
	for wait := shortest; ; wait = min(2*wait, longest) {
		began := time.Now()
		if !u.readStream(s) {
			return
		}
		if s.reopened = true; time.Since(began) > longest {
			wait = shortest
		}
		select {
		case <-time.After(max(wait, s.pause)):
		case <-u.ctx.Done():
			return
		}
	}
}

// A stream is what one connection leaves for the next.
type stream struct {
	lastID   string
	pause    time.Duration // that the server has asked for
	reopened bool
}

// readStream reports whether another try is worth it.
func (u *upstream) readStream(s *stream) bool {
	request, err := http.NewRequestWithContext(u.ctx, http.MethodGet, u.route.Def.URL.String(), nil)
	if err != nil {
		return false
	}
	for name, value := range map[string]string{"Accept": "text/event-stream", "Mcp-Session-Id": u.tap.SessionID(), "Last-Event-ID": s.lastID} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := u.client.Do(request)
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response.StatusCode >= 500 || response.StatusCode == http.StatusConflict // it may still hold the old stream
	}
	if s.reopened && s.lastID == "" {
		go u.relist() // nothing makes up for what it has said in between
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, MaxFrame)
	for data := []byte(nil); lines.Scan() && len(data) <= MaxFrame; {
		switch name, value, _ := strings.Cut(lines.Text(), ":"); {
		case name == "data":
			data = append(append(data, value...), '\n')
		case name == "id":
			s.lastID = strings.TrimPrefix(value, " ")
		case name == "retry":
			s.pause, _ = time.ParseDuration(strings.TrimSpace(value) + "ms") // zero if it is no number
		case lines.Text() == "":
			if r, ok := decode(data).(*jsonrpc.Request); ok {
				u.take(r)
			}
			data = nil
		}
	}
	return true
}
