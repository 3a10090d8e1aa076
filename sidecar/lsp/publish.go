package lsp

import (
	"reflect"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/diagnostics"
	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/finding"
)

// A publication is what the client was last told about a file.
type publication struct {
	findings    finding.List
	diagnostics []protocol.Diagnostic
}

// publish runs on a service's loop.
func (s *server) publish(f *folder, view *workspace.View) {
	select {
	case <-s.ready:
	case <-s.ctx.Done():
		return
	}
	f.palette.Follow(view.Disk)
	s.mu.Lock()
	open := make(map[string]bool, len(s.docs))
	for _, d := range s.docs {
		open[d.Real] = true
	}
	s.mu.Unlock()
	findings := diagnostics.Run(view.Edit, func(path string) bool { return open[path] })
	s.mu.Lock()
	before := f.view
	f.view, f.findings = view, findings
	s.mu.Unlock()
	s.sendDiagnostics()
	s.sendStatus(f, sidecar.Summarize(f.config, view, findings))
	// A list scans anew, so a client that lists on this must not hear of a scan that has changed nothing.
	if before != nil && !sidecar.SameListing(before.Disk, view.Disk) {
		s.notify("obf/changed", map[string]any{"folder": f.uri})
	}
	for _, notice := range view.Notices {
		s.sendNotice(f, notice)
	}
	if s.can.lensRefresh && before != nil && before.Disk != view.Disk && len(open) > 0 {
		go s.client.CodeLensRefresh(s.ctx) //nolint:errcheck // the lens then waits for the next edit
	}
}

// glance runs on a service's loop too, and a publish always follows it.
func (s *server) glance(f *folder, g *workspace.Glance) {
	select {
	case <-s.ready:
	default:
		return
	}
	s.mu.Lock()
	if f.findings == nil {
		f.findings = map[string]finding.List{}
	}
	for _, path := range g.Paths {
		f.findings[path] = diagnostics.Glance(g.Partial, path, f.findings[path])
	}
	s.mu.Unlock()
	s.sendDiagnostics()
}

// sendDiagnostics tells the client of the files whose diagnostics have changed.
func (s *server) sendDiagnostics() {
	s.sending.Lock()
	defer s.sending.Unlock()
	for _, params := range s.changedDiagnostics() {
		_ = s.client.PublishDiagnostics(s.ctx, params) // fails only once the client is gone
	}
}

func (s *server) changedDiagnostics() []*protocol.PublishDiagnosticsParams {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := map[uri.URI]finding.List{}
	for _, f := range s.folders {
		for path, list := range f.findings {
			for _, u := range s.urisOf(path) {
				others := now[u] // several folders may see one file in the home
				for _, found := range list {
					if (found.Severity <= finding.Warning || s.docs[u] != nil) && !slices.ContainsFunc(others, func(other *finding.Finding) bool { return alike(found, other) }) {
						now[u] = append(now[u], found)
					}
				}
			}
		}
	}
	for u := range s.published {
		now[u] = slices.Clip(now[u]) // so that a file whose findings are gone is among them
	}
	for u, d := range s.docs {
		if d.fresh && slices.ContainsFunc(s.folders, func(f *folder) bool { return f.view != nil }) {
			d.fresh, s.published[u], now[u] = false, nil, slices.Clip(now[u])
		}
	}
	var changed []*protocol.PublishDiagnosticsParams
	for u, list := range now {
		last := s.published[u]
		if last != nil && slices.EqualFunc(list, last.findings, func(a, b *finding.Finding) bool { return a == b || a.At.File == b.At.File && alike(a, b) }) {
			continue
		}
		next := &publication{findings: list, diagnostics: []protocol.Diagnostic{}}
		for _, found := range list {
			next.diagnostics = append(next.diagnostics, s.diagnostic(found))
		}
		if s.published[u] = next; len(list) == 0 {
			delete(s.published, u)
		}
		if last != nil && reflect.DeepEqual(last.diagnostics, next.diagnostics) {
			continue
		}
		params := &protocol.PublishDiagnosticsParams{URI: s.spell(u), Diagnostics: next.diagnostics}
		if s.docs[u] != nil {
			changed = slices.Insert(changed, 0, params) // what the user is looking at goes first
		} else {
			changed = append(changed, params)
		}
	}
	return changed
}

func alike(a, b *finding.Finding) bool {
	return a.At.Span == b.At.Span && a.Code == b.Code && a.Severity == b.Severity && a.Message == b.Message && a.Cause == b.Cause && a.Private == b.Private &&
		slices.EqualFunc(a.Related, b.Related, func(x, y finding.Related) bool { return x.At.Span == y.At.Span && x.At.File.Real == y.At.File.Real })
}

// diagnostic needs s.mu.
func (s *server) diagnostic(f *finding.Finding) protocol.Diagnostic {
	message := f.Text()
	if f.Private != "" {
		message += " " + f.Private
	}
	d := protocol.Diagnostic{Range: s.rangeOf(f.At), Severity: protocol.DiagnosticSeverity(f.Severity), Code: protocol.String(f.Code),
		Source: protocol.NewOptional(name), Message: protocol.String(message)}
	if f.Faded {
		d.Tags = protocol.NewDiagnosticTags(protocol.DiagnosticTagUnnecessary)
	}
	for _, r := range f.Related {
		d.RelatedInformation = append(d.RelatedInformation, protocol.DiagnosticRelatedInformation{
			Location: protocol.Location{URI: s.uriOf(r.At.File.Real), Range: s.rangeOf(r.At)}, Message: r.Message})
	}
	return d
}
