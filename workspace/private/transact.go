package private

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/document"
)

// A Change gives a file new content, or with Remove deletes it.
type Change struct {
	Path   string `json:"path"`
	Text   []byte `json:"text,omitempty"`
	Remove bool   `json:"remove,omitzero"`
	// Was is the digest of what it replaces, which the journal fills in.
	Was string `json:"was,omitempty"`
}

// A journal is changes that have been committed, and may not all have been made.
type journal struct {
	Format  int      `json:"format"`
	Changes []Change `json:"changes"`
}

func journalPath(dir string) string { return filepath.Join(dir, "journal.json") }

// Transact makes all the changes that plan returns, or none, under the lock of a folder. The journal is
// written first, so that if this process is killed, the next one to call Recover or Transact makes the rest.
func Transact(ctx context.Context, dir string, plan func() ([]Change, error)) error {
	return Locked(ctx, filepath.Join(dir, "files.lock"), func() error {
		if err := replay(dir); err != nil {
			return err
		}
		changes, err := plan()
		if err != nil || len(changes) == 0 {
			return err
		} else if len(changes) == 1 {
			return changes[0].make()
		}
		undo := make([]Change, len(changes))
		for i, c := range changes {
			text, err := os.ReadFile(c.Path)
			if err != nil && !os.IsNotExist(err) {
				return err
			}
			changes[i].Was, undo[i] = digest(c.Path), Change{Path: c.Path, Text: text, Remove: err != nil}
		}
		text, err := json.Marshal(journal{1, changes}, jsontext.AllowInvalidUTF8(true))
		if err == nil {
			err = Write(journalPath(dir), string(text))
		}
		for i := 0; err == nil && i < len(changes); i++ {
			if err = changes[i].make(); err != nil {
				for _, c := range undo[:i] {
					err = errors.Join(err, c.make())
				}
			}
		}
		return errors.Join(err, Remove(journalPath(dir)))
	})
}

// Recover finishes a transaction that was cut short. Without one it only looks.
func Recover(ctx context.Context, dir string) error {
	if _, err := os.Lstat(journalPath(dir)); err != nil {
		return nil
	}
	return Transact(ctx, dir, func() ([]Change, error) { return nil, nil })
}

func replay(dir string) error {
	text, _, err := document.Read(journalPath(dir), 1<<30)
	if os.IsNotExist(err) {
		return nil
	}
	var j journal
	if err != nil || json.Unmarshal([]byte(text), &j) != nil || j.Format != 1 {
		return fmt.Errorf("its %s is damaged, or from a newer obf-sidecar", filepath.Base(journalPath(dir)))
	}
	for _, c := range j.Changes {
		// Any other file has the change already, or has been edited since.
		if digest(c.Path) == c.Was {
			if err := c.make(); err != nil {
				return err
			}
		}
	}
	return Remove(journalPath(dir))
}

func (c Change) make() error {
	if !c.Remove {
		return Write(c.Path, string(c.Text))
	}
	err := Remove(c.Path)
	// The folders that held only this go too, up to the sidecar's own.
	for dir := filepath.Dir(c.Path); filepath.Base(dir) != "obf-sidecar" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return err
}

// digest is empty for a file that cannot be read.
func digest(path string) string {
	f, _, err := document.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	h := sha256.New()
	_, _ = io.Copy(h, f) // a part has another digest than the whole
	return fmt.Sprintf("%x", h.Sum(nil))
}
