package decision

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"obf-sidecar/workspace/private"
)

// WritePage keeps a page for the editor for a day. Its folder is named by its
// content, so that an editor which has an earlier one open cannot show that instead.
func (s *Store) WritePage(name, text string) (path string, err error) {
	dir := filepath.Join(s.dir, "pages", s.env.Project)
	entries, _ := os.ReadDir(dir) // it is absent at first
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name())) // the next page tries again
		}
	}
	path = filepath.Join(dir, fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))), name+".md")
	return path, private.Write(path, text)
}
