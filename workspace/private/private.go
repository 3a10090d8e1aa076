// Package private writes the sidecar's own files: for the user alone, whole or
// not at all, and one process at a time.
package private

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"obf-sidecar/workspace/place"
)

const lockPatience = 10 * time.Second

// Locked runs change while no other process or goroutine holds the lock at path.
func Locked(ctx context.Context, path string, change func() error) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	// A handle of its own, since one that is shared would lock twice.
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held its lock for %v", lockPatience)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	return change()
}

// Write replaces the file that path leads to. A new file gets mode 0600.
func Write(path, text string) error {
	path = place.Real(path) // replacing a link would cut it from a dotfiles repository
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, strings.NewReader(text)); err != nil {
		// The library gives only text, which names its temporary file before the cause.
		parts := strings.Split(err.Error(), ": ")
		return &fs.PathError{Op: "write", Path: path, Err: errors.New(parts[len(parts)-1])}
	}
	return nil
}

// Remove deletes a file that need not exist.
func Remove(path string) error {
	if err := os.Remove(path); !os.IsNotExist(err) {
		return err
	}
	return nil
}
