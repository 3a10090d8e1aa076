package kit

import (
	"path/filepath"
	"strings"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// Flattened reports a link that was checked out as a file which holds its
// target's name, as git does on Windows. It returns the target.
func Flattened(s *discovery.Scan, f *document.File) (*finding.Finding, string) {
	text := strings.TrimSpace(f.Text)
	if text == "" || f.Size > 255 || strings.ContainsAny(text, "\n@#") || !strings.ContainsAny(text, "./") {
		return nil, ""
	}
	target := s.Stat(place.Join(filepath.Dir(f.Path), text))
	if !target.Exists() || target.Real == f.Real {
		return nil, ""
	}
	return s.Findings.Warn("link-flattened", f.Top(), "%s gets only that name.", s.Adapter.Title).
		Because("This looks like a link to %s that was checked out as a plain file.", redact.Quote(text)), target.Real
}

// BrokenFolder reports a folder of definitions that is a flattened or dangling link.
func BrokenFolder(s *discovery.Scan, path string) {
	switch e := s.Stat(path); {
	case e.IsFile():
		if u := s.Peek(path, discovery.Text); u != nil {
			Flattened(s, u.File)
		}
	case e.Link && !e.Exists():
		s.Findings.Inform("link-dangling", s.Whole(path), "%s passes over it.", s.Adapter.Title).Because("This link leads nowhere.")
	}
}
