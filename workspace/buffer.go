package workspace

import (
	"path/filepath"
	"slices"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
)

// A buffer is a file that is open in the editor. A clean one follows the disk,
// since an editor may take its time to notice that the file has changed.
type buffer struct {
	text, disk string
	onDisk     bool
	dirty      bool
}

func (b *buffer) load(path string) {
	text, _, err := document.Read(path, discovery.MaxState)
	b.disk, b.onDisk = text, err == nil
}

func (b *buffer) compare() {
	b.dirty = !document.SameText(b.text, b.disk) || !b.onDisk && b.text != ""
}

// Edit sets the text of the buffer of a file, given by its real path.
func (s *Service) Edit(path, text string) {
	s.post(func(w *work) {
		b := s.buffers[path]
		if b == nil {
			b = &buffer{}
			s.buffers[path] = b
			// Folders that hold nothing of ours are not watched, so this may be the first we hear of the file.
			w.paths = append(w.paths, path)
		}
		if known := b.disk; !b.dirty {
			if b.load(path); b.disk != known {
				w.paths = append(w.paths, path)
			}
		}
		was := b.dirty
		b.text = text
		if b.compare(); was || b.dirty {
			w.edited = append(w.edited, path)
		}
	})
}

// Saved says that a file has been written, which spares the wait for its event.
func (s *Service) Saved(path string) {
	s.post(func(w *work) { w.paths, w.verify = append(w.paths, path), true })
}

// Close drops the buffer of a file.
func (s *Service) Close(path string) {
	s.post(func(w *work) {
		if b := s.buffers[path]; b != nil && b.dirty {
			w.edited = append(w.edited, path)
		}
		delete(s.buffers, path)
	})
}

// take returns the work so far, and the unsaved text.
func (s *Service) take() (work, document.Overlays) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.next
	s.next = work{}
	overlays := document.Overlays{}
	for path, b := range s.buffers {
		if b.dirty && (w.disk || w.verify || slices.Contains(w.paths, path)) {
			b.load(path)
			if b.compare(); !b.dirty {
				w.edited = append(w.edited, path)
			}
		}
		if b.dirty {
			overlays[path] = document.AsSaved(b.text, b.disk)
		}
	}
	return w, overlays
}

// unsaved returns the first of the files that has unsaved changes, or "".
func (s *Service) unsaved(paths []string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range paths {
		if b := s.buffers[filepath.Clean(path)]; b != nil && b.dirty {
			return path
		}
	}
	return ""
}
