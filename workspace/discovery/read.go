package discovery

import (
	"errors"
	"slices"
	"time"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/script"
)

// The limits on files, in bytes.
const (
	MaxConfig      = 1 << 20
	MaxState       = 32 << 20 // a file that also holds an agent's history
	MaxDefinition  = 256 << 10
	MaxInstruction = 4 << 20

	maxHeld = 64 << 20 // all the text that one provider keeps
)

// MaxRefs bounds the files that one file names.
const MaxRefs = 1024

// A Reader turns one file into what it alone can say. Parse must depend on
// nothing but the file and the Env, because its result is kept for as long as
// the file does not change; that is why a keystroke parses one file.
type Reader struct {
	Limit int64
	// Drops is the size above which the agent itself skips the file, if it does.
	Drops int64
	// Prose files are parsed by their start when they are too large.
	Prose bool
	// Brief releases the text after the front matter and the last finding.
	Brief bool
	Parse func(*Unit, *place.Env)
}

// Readers for a look at a file that is not an agent's.
var (
	Text = &Reader{Limit: MaxConfig, Parse: func(*Unit, *place.Env) {}}
	JSON = &Reader{Limit: MaxConfig, Parse: func(u *Unit, _ *place.Env) { u.Root = document.ParseJSON(u.File).Root }}
)

// A Unit is what a Reader made of a file. It is immutable once Parse returns.
type Unit struct {
	File     *document.File
	Root     *document.Node
	Schema   *field.Type // of Root, for hover and completion
	Body     int         // where the text after any front matter starts
	Assets   []*asset.Asset
	Refs     []Ref
	Linked   *Linked
	Findings finding.List
	// Rejected says that the agent discards the file, and Fatal that it then
	// refuses to start.
	Rejected, Fatal bool
	// Err says why the file was not read, or not all of it.
	Err error

	stamp   Stamp
	overlay *string
	sum     asset.Sum
}

// A Ref is a path or name that a file mentions.
type Ref struct {
	At     document.Location
	Target string
	Loose  bool // it looks like a reference, but the agent does not take it as one, or not at once
}

// Linked is what is kept of a file that only goes into a bundle.
type Linked struct {
	Source  asset.Body
	Imports []script.Import
	Fault   *document.SyntaxError
}

type unitKey struct {
	path   string
	reader *Reader
}

// Read returns what reader makes of the file at path, and takes over its
// findings. It returns nil if there is no file.
func (s *Scan) Read(path string, reader *Reader) *Unit {
	u := s.Peek(path, reader)
	if u == nil {
		s.reportDenied(path)
	} else if !s.taken[u] {
		s.taken[u], s.loaded[u.File.Real] = true, true
		s.Findings = append(s.Findings, u.Findings...)
		s.Units = append(s.Units, u)
	}
	return u
}

// Loaded reports whether the file that path leads to has been read as the agent's.
func (s *Scan) Loaded(path string) bool { return s.loaded[s.Stat(path).Real] }

// Peek is Read for a file that the agent does not load.
func (s *Scan) Peek(path string, reader *Reader) *Unit {
	e := s.Stat(path)
	if !e.Exists() || e.IsDir() {
		return nil
	}
	key := unitKey{path, reader}
	if text, unsaved := s.overlays[e.Real]; unsaved {
		s.noteStamp(e.Real, s.Info(path), true)
		u := s.cache.unsaved[key]
		if u == nil || *u.overlay != text || u.File.Real != e.Real {
			u = &Unit{File: document.NewFile(path, e.Real, text), overlay: &text}
			if int64(len(text)) > reader.Limit {
				u.File.Text, u.Err = text[:reader.Limit], &document.TooLargeError{Size: int64(len(text)), Limit: reader.Limit}
			}
			s.parse(u, reader)
			s.cache.unsaved[key] = u
		}
		return u
	}
	u := s.cache.current[key]
	if u == nil {
		if u = s.cache.previous[key]; u == nil || u.File.Real != e.Real || !u.stamp.Holds(s.Info(path)) {
			u = s.load(path, e, reader)
		}
		s.cache.current[key] = u
		s.cache.held += len(u.File.Text)
	}
	s.noteStamp(e.Real, u.stamp, true)
	return u
}

// A cache keeps units from one scan to the next.
type cache struct {
	current  map[unitKey]*Unit // true to this FS
	previous map[unitKey]*Unit // from the FS before it
	unsaved  map[unitKey]*Unit
	shown    map[string][2]string
	held     int
}

// unread is the stamp of a file that could not be read, which is tried again each time.
var unread = Stamp{Exists: true, Young: true}

var errHeld = errors.New("this agent's files together are larger than the limit of 64 MiB")

func (s *Scan) load(path string, e *Entry, reader *Reader) *Unit {
	u := &Unit{File: document.NewFile(path, e.Real, ""), stamp: unread}
	switch {
	case !e.IsFile():
		u.stamp, u.Err = s.Info(path), document.ErrNotRegular // not even opened: a device may act on that
	case s.cache.held > maxHeld:
		u.Err = errHeld
	default:
		start := time.Now()
		text, info, err := document.Read(e.Real, reader.Limit)
		if u.File.Text, u.Err = text, err; info != nil {
			u.File.Size, u.stamp = max(int(info.Size()), len(text)), StampOf(info, start)
		}
	}
	s.parse(u, reader)
	return u
}

func (s *Scan) parse(u *Unit, reader *Reader) {
	large, isLarge := errors.AsType[*document.TooLargeError](u.Err)
	if u.Err == nil || isLarge && reader.Prose {
		reader.Parse(u, s.Env)
	}
	if len(u.Refs) > MaxRefs {
		u.Findings.Warn("limit-exceeded", u.Refs[MaxRefs].At, "obf-sidecar follows none from here on.").Because("This file names more than the limit of %d other files.", MaxRefs)
		u.Refs = slices.Clone(u.Refs[:MaxRefs])
	}
	if u.Err != nil {
		// What was found in part of a file proves nothing.
		u.Findings, u.Refs, u.Fatal = nil, nil, false
		top := u.File.Top()
		switch {
		case !isLarge:
			u.Findings.Error("file-unreadable", top, "%s gets nothing from it.", s.Adapter.Title).Because("This file cannot be read: %s.", document.Cause(u.Err))
		case reader.Drops > 0 && large.Size > reader.Drops:
			u.Rejected = true
			u.Findings.Error("file-too-large", top, "%s skips a file above %s.", s.Adapter.Title, document.ByteCount(reader.Drops))
		default:
			u.Findings.Warn("file-too-large", top, "%s may load it, but obf-sidecar neither checks nor serves it.", s.Adapter.Title)
		}
		if isLarge {
			u.Findings[0].Because("This file has %s, more than the limit of %s.", document.ByteCount(large.Size), document.ByteCount(large.Limit))
		}
		for _, a := range u.Assets {
			a.Withheld = &asset.Reason{Code: "file-too-large", Message: "Its file is past the size limit."}
			if u.Rejected {
				a.Set(asset.Invalid, "file-too-large", s.Adapter.Title+" skips a file of this size.")
			}
		}
	}
	for _, f := range u.Findings {
		f.Local = true
	}
	if reader.Brief {
		u.File.Forget(u.lastOffset())
	}
}

func (u *Unit) lastOffset() int {
	last := u.Body
	for _, f := range u.Findings {
		last = max(last, f.At.End)
	}
	for _, r := range u.Refs {
		last = max(last, r.At.End)
	}
	for _, a := range u.Assets {
		for _, f := range a.Unsupported {
			last = max(last, f.At.End)
		}
	}
	return last
}

// reportDenied says so where a folder keeps us from seeing whether path exists.
func (s *Scan) reportDenied(path string) {
	if d := s.Stat(path).denied; d != nil && s.Env.InProject(d.dir) {
		s.Findings.Warn("file-unreadable", s.Whole(d.dir), "This folder cannot be read: %s.", document.Cause(d.err))
	}
}
