package discovery

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxLinks bounds a chain of links, as the kernel does.
const maxLinks = 40

// An FS is the only way in which adapters see the disk. It answers a question
// the same way for its whole life, and records every hit, miss and listing.
// It is not safe for concurrent use.
type FS struct {
	entries  map[string]*Entry        // by the path asked for
	marks    map[string]mark          // by real folder and name
	listings map[string][]fs.DirEntry // by real folder, sorted
	searches map[searchKey]*searched
	unsaved  []string // files that exist only in an editor
	reads    *ReadSet // shares marks; nil once it is out of date
}

// NewFS returns a file system that has seen nothing yet.
func NewFS() *FS {
	return &FS{
		entries:  map[string]*Entry{},
		marks:    map[string]mark{},
		listings: map[string][]fs.DirEntry{},
		searches: map[searchKey]*searched{},
	}
}

// An Entry is what a path leads to.
type Entry struct {
	Real   string // the path without links; empty if nothing is there
	Link   bool   // its last element is a link
	typ    fs.FileMode
	denied *denial // of this path, or of one above it
}

// A denial is a folder that keeps us from seeing what it holds.
type denial struct {
	dir string
	err error
}

// Exists reports whether the path leads anywhere.
func (e *Entry) Exists() bool { return e.Real != "" }

// IsDir reports whether the path leads to a folder.
func (e *Entry) IsDir() bool { return e.Exists() && e.typ.IsDir() }

// IsFile reports whether the path leads to a regular file.
func (e *Entry) IsFile() bool { return e.Exists() && e.typ.IsRegular() }

// Stat follows a clean, absolute path. It resolves links itself, one element at
// a time, so that every hop is recorded.
func (f *FS) Stat(path string) *Entry {
	if len(path) > maxPath {
		return &Entry{} // to remember each folder above it would take quadratic time
	}
	return f.stat(path, 0)
}

// maxPath is the longest path that Linux opens.
const maxPath = 4096

func (f *FS) stat(path string, links int) *Entry {
	if e, ok := f.entries[path]; ok {
		return e
	}
	e := &Entry{}
	f.entries[path] = e // a loop of links finds nothing here
	dir, name := parent(path), filepath.Base(path)
	if dir == path {
		e.Real, e.typ = path, fs.ModeDir
		return e
	}
	above := f.stat(dir, links)
	if e.denied = above.denied; !above.IsDir() {
		return e
	}
	at := path
	if above.Real != dir {
		at = child(above.Real, name)
	}
	typ, found := f.typeOf(above.Real, name, at, e)
	// Windows reports a junction as irregular.
	if e.Link = found && typ&(fs.ModeSymlink|fs.ModeIrregular) != 0; !e.Link {
		if found {
			e.Real, e.typ = at, typ
		}
		return e
	}
	target, err := os.Readlink(at)
	if err != nil || links >= maxLinks {
		return e
	}
	to := above
	if filepath.IsAbs(target) {
		volume := filepath.VolumeName(target)
		to, target = f.stat(volume+string(filepath.Separator), links), target[len(volume):]
	}
	for part := range strings.SplitSeq(filepath.ToSlash(target), "/") {
		if to.Exists() {
			to = f.stat(filepath.Join(to.Real, part), links+1)
		}
	}
	e.Real, e.typ = to.Real, to.typ
	return e
}

// typeOf takes the type from the folder's listing where there is one, which
// saves a system call for most files.
func (f *FS) typeOf(dir, name, at string, e *Entry) (fs.FileMode, bool) {
	listing := f.listings[dir]
	if i, ok := slices.BinarySearchFunc(listing, name, func(d fs.DirEntry, name string) int { return strings.Compare(d.Name(), name) }); ok {
		return listing[i].Type(), true
	}
	m, known := f.marks[at]
	// A short listing also settles a miss, unless the disk may ignore case.
	if !known && (len(listing) == 0 || len(listing) > 64 || slices.ContainsFunc(listing, func(d fs.DirEntry) bool { return strings.EqualFold(d.Name(), name) })) {
		var err error
		if m, err = f.probe(at); os.IsPermission(err) {
			e.denied = &denial{dir, err}
		}
	}
	if m.Exists {
		return m.Mode.Type(), true
	}
	for _, path := range f.unsaved {
		if path == at {
			return 0, true
		} else if strings.HasPrefix(path, at+string(filepath.Separator)) {
			return fs.ModeDir, true
		}
	}
	return 0, false
}

// probe looks at a real path for the first time.
func (f *FS) probe(path string) (mark, error) {
	info, err := os.Lstat(path)
	m := mark{Stamp: StampOf(info, time.Now())}
	if err != nil && !os.IsNotExist(err) {
		m.Young = true // it may be there after all
	}
	f.set(path, m)
	return m, err
}

func (f *FS) set(path string, m mark) {
	if f.reads != nil {
		f.marks, f.reads = maps.Clone(f.marks), nil
	}
	f.marks[path] = m
}

// Info returns the stamp of what path leads to.
func (f *FS) Info(path string) Stamp {
	e := f.Stat(path)
	m, known := f.marks[e.Real]
	if e.Exists() && !known {
		m, _ = f.probe(e.Real) // if it is gone, an event follows
	}
	return m.Stamp
}

// noteStamp records that a file is used as it was at a stamp. With read its text is, and not only its digest.
func (f *FS) noteStamp(realPath string, stamp Stamp, read bool) {
	m, known := f.marks[realPath]
	next := mark{Stamp: stamp, read: read || m.read}
	if known && m.Stamp != stamp {
		next.Stamp = m.Stamp
		next.Young = true // the answers so far are not of one state
	}
	if !known || m != next {
		f.set(realPath, next)
	}
}

// List returns the names in a folder, sorted. A folder that is absent is empty.
func (f *FS) List(dir string) ([]string, error) {
	e := f.Stat(dir)
	if !e.IsDir() {
		return nil, nil
	}
	listing, known := f.listings[e.Real]
	if !known {
		m := mark{Stamp: f.Info(dir), listed: true}
		var err error
		if listing, err = readDir(e.Real, maxEntries+1); err != nil && !os.IsNotExist(err) {
			m.Young = true
			f.set(e.Real, m)
			return nil, err
		}
		slices.SortFunc(listing, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		f.listings[e.Real] = listing
		f.set(e.Real, m)
	}
	names := make([]string, len(listing))
	for i, d := range listing {
		names[i] = d.Name()
	}
	for _, path := range f.unsaved {
		if rest, ok := strings.CutPrefix(path, e.Real+string(filepath.Separator)); ok {
			name, _, _ := strings.Cut(rest, string(filepath.Separator))
			if i, listed := slices.BinarySearch(names, name); !listed {
				names = slices.Insert(names, i, name)
			}
		}
	}
	return names, nil
}

// parent is filepath.Dir for a clean path.
func parent(path string) string {
	if i := strings.LastIndexByte(path, filepath.Separator); i > len(filepath.VolumeName(path)) {
		return path[:i]
	}
	return filepath.Dir(path)
}

// child is filepath.Join for a clean folder and a plain name.
func child(dir, name string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + name
}

// Reads returns what has been asked so far.
func (f *FS) Reads() *ReadSet {
	if f.reads == nil {
		f.reads = &ReadSet{marks: f.marks}
		for path, e := range f.entries {
			name := filepath.Base(path)
			if ext := filepath.Ext(name); ext == ".json" || ext == ".jsonc" || ext == ".toml" || !e.Exists() && ext == name && !strings.HasSuffix(name, "-plugin") || name == "opencode" {
				f.reads.Configs = append(f.reads.Configs, path)
			}
		}
	}
	return f.reads
}

// readDir returns at most limit entries of a folder, in no order.
func readDir(dir string, limit int) ([]fs.DirEntry, error) {
	f, err := os.OpenFile(dir, openFolder, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
