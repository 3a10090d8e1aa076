package discovery

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks bounds a chain of links, as the kernel does.
const maxLinks = 40

// An FS is the only way in which adapters see the disk. It answers a question
// the same way for its whole life, and records every hit, miss and listing.
// It is not safe for concurrent use.
type FS struct {
	entries  map[string]*Entry        // by the path asked for
	probes   map[string]fs.FileInfo   // by real folder and name; nil for a miss
	listings map[string][]fs.DirEntry // by real folder, sorted
	searches map[searchKey]*searched
	unsaved  []string // files that exist only in an editor
	reads    *ReadSet // nil once it is out of date
	files    map[string]bool
}

// NewFS returns a file system that has seen nothing yet.
func NewFS() *FS {
	return &FS{
		entries:  map[string]*Entry{},
		probes:   map[string]fs.FileInfo{},
		listings: map[string][]fs.DirEntry{},
		searches: map[searchKey]*searched{},
		files:    map[string]bool{},
	}
}

// An Entry is what a path leads to.
type Entry struct {
	Real   string // the path without links; empty if nothing is there
	Link   bool   // its last element is a link
	typ    fs.FileMode
	denied error
}

// Exists reports whether the path leads anywhere.
func (e *Entry) Exists() bool { return e.Real != "" }

// IsDir reports whether the path leads to a folder.
func (e *Entry) IsDir() bool { return e.Exists() && e.typ.IsDir() }

// IsFile reports whether the path leads to a regular file.
func (e *Entry) IsFile() bool { return e.Exists() && e.typ.IsRegular() }

// Stat follows a clean, absolute path. It resolves links itself, one element at
// a time, so that every hop is recorded.
func (f *FS) Stat(path string) *Entry { return f.stat(path, 0) }

func (f *FS) stat(path string, links int) *Entry {
	if e, ok := f.entries[path]; ok {
		return e
	}
	e := &Entry{}
	f.entries[path] = e // a loop of links finds nothing here
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path {
		e.Real, e.typ = path, fs.ModeDir
		return e
	}
	parent := f.stat(dir, links)
	if !parent.IsDir() {
		return e
	}
	at := path
	if parent.Real != dir {
		at = child(parent.Real, name)
	}
	typ, found := f.typeOf(parent.Real, name, at, e)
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
	to := parent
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
	info, known := f.probes[at]
	// A short listing also settles a miss, unless the disk may ignore case.
	if !known && (len(listing) == 0 || len(listing) > 64 || slices.ContainsFunc(listing, func(d fs.DirEntry) bool { return strings.EqualFold(d.Name(), name) })) {
		var err error
		if info, err = os.Lstat(at); os.IsPermission(err) {
			e.denied = err
		}
		f.probes[at], f.reads = info, nil
	}
	if info != nil {
		return info.Mode().Type(), true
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

// Info returns the size, mode and times of what path leads to, or nil.
func (f *FS) Info(path string) fs.FileInfo {
	e := f.Stat(path)
	if !e.Exists() {
		return nil
	}
	info, known := f.probes[e.Real]
	if !known {
		info, _ = os.Lstat(e.Real) // nil if it is gone, and then an event follows
		f.probes[e.Real], f.reads = info, nil
	}
	return info
}

// List returns the names in a folder, sorted. A folder that is absent is empty.
func (f *FS) List(dir string) ([]string, error) {
	e := f.Stat(dir)
	if !e.IsDir() {
		return nil, nil
	}
	listing, known := f.listings[e.Real]
	if !known {
		var err error
		if listing, err = readDir(e.Real, maxEntries+1); err != nil && !os.IsNotExist(err) {
			return nil, err
		}
		slices.SortFunc(listing, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		f.listings[e.Real], f.reads = listing, nil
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

// child is filepath.Join for a clean folder and a plain name.
func child(dir, name string) string {
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + name
}

// Reads returns what has been asked so far.
func (f *FS) Reads() *ReadSet {
	if f.reads == nil {
		f.reads = &ReadSet{probed: make(map[string]bool, len(f.probes)), listed: make(map[string]bool, len(f.listings)), files: maps.Clone(f.files)}
		for path, info := range f.probes {
			f.reads.probed[path] = info != nil
		}
		for path, e := range f.entries {
			name := filepath.Base(path)
			if ext := filepath.Ext(name); ext == ".json" || ext == ".jsonc" || ext == ".toml" || !e.Exists() && ext == name && !strings.HasSuffix(name, "-plugin") || name == "opencode" {
				f.reads.Configs = append(f.reads.Configs, path)
			}
		}
		for dir := range f.listings {
			f.reads.listed[dir] = true
		}
	}
	return f.reads
}

// A ReadSet is the part of the disk that a result depends on, by real paths.
// It is immutable.
type ReadSet struct {
	// Configs are the paths, as they were asked for, at which a configuration file or its folder is or could appear.
	Configs []string

	probed map[string]bool // whether something was there
	listed map[string]bool
	files  map[string]bool // read for their content
}

// Affected reports whether a change at path could change the result.
func (r *ReadSet) Affected(path string) bool {
	if r == nil {
		return false
	}
	_, probed := r.probed[path]
	return probed || r.listed[path] || r.listed[filepath.Dir(path)]
}

// Has reports whether the content of the file at path was read.
func (r *ReadSet) Has(path string) bool { return r.files[path] }

// Expects reports whether making a file at path, with its folders, could change
// the result.
func (r *ReadSet) Expects(path string) bool {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if existed, probed := r.probed[path]; probed {
			return !existed
		} else if r.listed[filepath.Dir(path)] {
			return true
		}
	}
	return false
}

// Folders adds the folders in which such changes show.
func (r *ReadSet) Folders(into map[string]bool) {
	maps.Copy(into, r.listed)
	for path := range r.probed {
		into[filepath.Dir(path)] = true
	}
}
