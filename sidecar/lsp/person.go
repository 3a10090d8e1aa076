package lsp

import (
	"context"
	"strings"

	"go.lsp.dev/protocol"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
)

// methodConfirm asks a client that can show a whole question. It answers true or false.
const methodConfirm = "obf/confirm"

// confirm takes only an explicit yes. A prompt holds one short line, so a longer question gets a page beside it.
func (s *server) confirm(ctx context.Context, host *sidecar.Host, q *session.Question) bool {
	if s.options.Confirms {
		var yes bool
		text, _ := sidecar.Marshal(q) // plain data
		_, err := s.conn.Call(ctx, methodConfirm, protocol.LSPAny(text), &yes)
		return err == nil && yes
	}
	message := q.Title + " " + q.Detail
	if strings.Contains(q.Detail, "\n") || len(q.Detail) > 200 {
		path, err := s.showPage(host, "question", q.String()+"\n")
		if err != nil {
			return false
		}
		defer private.Remove(path) //nolint:errcheck // it is only a leftover then
		message = q.Title + " The page beside this shows all of it."
	}
	const allow = "Allow"
	answer, err := s.client.ShowMessageRequest(ctx, &protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: redact.Inert(message),
		Actions: []protocol.MessageActionItem{{Title: allow}, {Title: "Refuse"}}})
	return err == nil && answer != nil && answer.Title == allow
}

// progress returns how to report on a command whose client has sent a token, and how to end that.
func (s *server) progress(token protocol.ProgressToken, title string) (tell func(string), end func()) {
	if token == nil {
		return nil, func() {}
	}
	send := func(value map[string]any) {
		text, _ := sidecar.Marshal(value)                                                 // plain data
		_ = s.client.Progress(s.ctx, &protocol.ProgressParams{Token: token, Value: text}) // fails only once the client is gone
	}
	send(map[string]any{"kind": "begin", "title": title})
	return func(message string) { send(map[string]any{"kind": "report", "message": message}) }, func() { send(map[string]any{"kind": "end"}) }
}
