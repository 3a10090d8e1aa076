package decision

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
)

const (
	maxStore  = 64 << 20
	maxReview = 2 << 20
	keyLength = 52 // two texts of rand.Text, or 260 bits
)

// A Store is the user's decisions on this machine.
type Store struct {
	env *place.Env
	dir string
	// last spares a process the decoding of a store that has not changed.
	last atomic.Pointer[loaded]
}

// loaded is a state with the texts that it was read from.
type loaded struct {
	text, key string
	state     *State
}

// Open returns the store of an environment. It touches no file.
func Open(env *place.Env) *Store { return &Store{env: env, dir: env.StateDir()} }

// Path returns the file that holds the decisions.
func (s *Store) Path() string { return filepath.Join(s.dir, "decisions.json") }

func (s *Store) keyPath() string { return filepath.Join(s.dir, "key") }

func (s *Store) markerPath() string {
	return filepath.Join(s.env.FixedStateDir(), "safe-mode", s.env.Project)
}

// Files returns what a process must watch to learn of another's decisions.
func (s *Store) Files() []string { return []string{s.Path(), s.keyPath(), s.markerPath()} }

// Load reads the decisions, and returns the same state for as long as they and their key
// are unchanged. With an error it returns a new one, which approves nothing.
func (s *Store) Load() (*State, error) {
	now, err := s.read(s.last.Load())
	if err != nil {
		return &State{Format: Format}, err
	}
	s.last.Store(now)
	return now.state, nil
}

// read returns known if that is what the files still hold.
func (s *Store) read(known *loaded) (*loaded, error) {
	text, _, err := document.Read(s.Path(), maxStore)
	key, _, keyErr := document.Read(s.keyPath(), 1024)
	if known != nil && known.text == text && known.key == key && (text == "") == os.IsNotExist(err) {
		return known, nil
	}
	state := &State{Format: Format}
	switch {
	case os.IsNotExist(err):
		err = nil
	case err != nil:
		err = fmt.Errorf("it cannot be read: %s", document.Cause(err))
	default:
		state, err = s.decode(text, key, keyErr == nil)
	}
	if err != nil {
		e := fault.New(fault.StoreUnavailable, "Nothing counts as approved, because the decision store %s is not usable: %v. `obf-sidecar reset-store` sets it aside and starts anew.", s.env.Display(s.Path()), err)
		e.Retryable, e.RecoveryActions = false, []string{"reset_store"}
		return nil, e
	}
	return &loaded{text, key, state}, nil
}

// decode's error is a clause for a sentence.
func (s *Store) decode(text, key string, hasKey bool) (*State, error) {
	state := &State{}
	switch err := json.Unmarshal([]byte(text), state); {
	case state.Format > Format:
		return nil, fmt.Errorf("it has format %d, from a newer obf-sidecar", state.Format)
	case err != nil || state.Format != Format || !state.whole():
		return nil, errors.New("it is damaged")
	case hasKey && len(key) != keyLength:
		return nil, errors.New("its key is damaged")
	case state.Key != "" && state.Key != mark(key):
		return nil, fmt.Errorf("the key that it was written with, %s, is lost", s.env.Display(s.keyPath()))
	}
	return state, nil
}

// mark names a key, and gives nothing of it away.
func mark(key string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(key))) }

// whole reports whether no record is a JSON null.
func (s *State) whole() bool {
	return !slices.ContainsFunc(append(slices.Collect(maps.Values(s.Projects)), s.In("")), func(r *Records) bool {
		return r == nil || slices.Contains(slices.Collect(maps.Values(r.Approvals)), nil)
	})
}

// Update reads, changes and replaces the store under its lock. Change gets the
// revision that a decision would have, and must set State.Revision if it makes one.
func (s *Store) Update(ctx context.Context, change func(state *State, next uint64) error) error {
	return s.locked(ctx, func() error {
		own, err := s.read(nil) // a state that nobody else has
		if err != nil {
			return err
		}
		if err := change(own.state, own.state.Revision+1); err != nil {
			return err
		}
		if own.key, _, err = document.Read(s.keyPath(), 1024); err == nil {
			own.state.Key = mark(own.key)
		}
		text, err := json.Marshal(own.state, json.Deterministic(true), jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		own.text = string(text) + "\n"
		s.last.Store(own)
		return private.Write(s.Path(), own.text)
	})
}

func (s *Store) locked(ctx context.Context, change func() error) error {
	err := private.Locked(ctx, filepath.Join(s.dir, "lock"), change)
	if _, typed := errors.AsType[*fault.Error](err); err != nil && !typed {
		return fault.New(fault.StoreUnavailable, "Cannot write in %s: %s.", s.env.Display(s.dir), document.Cause(err))
	}
	return err
}

// Reset moves the decisions and their key aside, and returns where the decisions now are.
func (s *Store) Reset(ctx context.Context) (string, error) {
	suffix := "." + time.Now().UTC().Format("20060102T150405.000") + ".old"
	return s.Path() + suffix, s.locked(ctx, func() error {
		for _, path := range []string{s.Path(), s.keyPath()} {
			if err := os.Rename(path, path+suffix); err != nil && !os.IsNotExist(err) {
				return err
			}
		}
		return nil
	})
}

// Key returns the secret under which versions are made, and creates it on first
// use. Where it cannot be stored it is random, so that no approval matches.
func (s *Store) Key() []byte {
	key, _, err := document.Read(s.keyPath(), 1024)
	if err == nil && len(key) == keyLength {
		return []byte(key)
	}
	key = rand.Text() + rand.Text()
	_ = s.locked(context.Background(), func() error { // a decision reports the same failure
		if other, _, err := document.Read(s.keyPath(), 1024); err == nil && len(other) == keyLength {
			key = other
			return nil
		} else if _, err := os.Stat(s.Path()); err == nil && other != "" {
			return nil // damaged, which Load reports
		}
		return private.Write(s.keyPath(), key)
	})
	return []byte(key)
}

// SafeMode reports whether the project is in safe mode. If that cannot be told, it is.
func (s *Store) SafeMode() bool {
	_, err := os.Lstat(s.markerPath())
	return err == nil || os.IsPermission(err)
}

// SetSafeMode turns safe mode on or off. It needs neither the store nor its lock.
func (s *Store) SetSafeMode(on bool) error {
	var err error
	if on {
		err = private.Write(s.markerPath(), s.env.Main+"\n")
	} else {
		err = private.Remove(s.markerPath())
	}
	if err != nil {
		return fault.New(fault.StoreUnavailable, "Cannot change %s: %s.", s.env.Display(s.markerPath()), document.Cause(err))
	}
	return nil
}

// SaveReview keeps the masked text of an approved version, to show a later change against.
func (s *Store) SaveReview(version, text string) error {
	return private.Write(filepath.Join(s.dir, "approved", version), text)
}

// Review returns what SaveReview kept, or "".
func (s *Store) Review(version string) string {
	text, _, err := document.Read(filepath.Join(s.dir, "approved", filepath.Base(version)), maxReview)
	if err != nil {
		return ""
	}
	return text
}
