package imports

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A run is one look at the sidecar's own files, with the changes that it has made to them in memory.
type run struct {
	Request
	snap *snapshot.Snapshot
	env  *place.Env
	// digest has all that the plan was made of, which includes every file that was read.
	digest asset.Digest
	files  map[string]*file
	index  *own.Index
	// indexed says that the index has been changed.
	indexed bool
	copied  map[[2]string][]*snapshot.Item // by candidate and project
}

type file struct {
	text, was       string
	exists, existed bool
	err             error
}

func newRun(snap *snapshot.Snapshot, req Request) *run {
	return &run{Request: req, snap: snap, env: snap.Env, files: map[string]*file{}}
}

func (r *run) file(path string) *file {
	if r.files[path] == nil {
		text, _, err := document.Read(path, discovery.MaxInstruction)
		f := &file{text: text, was: text, exists: !os.IsNotExist(err), existed: !os.IsNotExist(err)}
		if f.exists {
			f.err = err
		}
		r.files[path] = f
		r.digest.Strings(path, text)
	}
	return r.files[path]
}

func (r *run) write(path, text string) {
	f := r.file(path)
	f.text, f.exists = text, true
}

func (r *run) remove(path string) {
	f := r.file(path)
	f.text, f.exists = "", false
}

// parse returns the tree of a shared file, which has to be sound before anything is added to it.
func (r *run) parse(path string, parser func(*document.File) *document.Tree) (*document.File, *document.Node, error) {
	f := document.NewFile(path, path, r.file(path).text)
	tree := parser(f)
	if r.file(path).err != nil || tree.Err != nil || tree.Root != nil && !tree.Root.Is(document.Map) {
		return nil, nil, fault.New(fault.InvalidRequest, "%s must be mended first; `obf-sidecar check --user` shows its fault.", redact.Quote(r.env.Display(path)))
	} else if len(f.Text) > discovery.MaxConfig {
		return nil, nil, fault.New(fault.Unsupported, "%s is, or would be, larger than the limit of %s.", redact.Quote(r.env.Display(path)), document.ByteCount(discovery.MaxConfig))
	}
	return f, tree.Root, nil
}

func (r *run) loadIndex() (*own.Index, error) {
	if f := r.file(own.IndexPath(r.env)); r.index == nil && !f.exists {
		r.index = &own.Index{Format: own.Format}
	} else if r.index == nil {
		index, err := own.ParseIndex(f.text)
		if err != nil {
			return nil, fault.New(fault.StoreUnavailable, "The index of imports is not usable: %v. `obf-sidecar import reset` sets it aside.", err)
		}
		r.index = index
	}
	if r.index.Frames == nil {
		r.index.Frames = map[string]own.Frame{}
	}
	return r.index, nil
}

// frame notes what an entry has brought along into a shared file, unless an earlier one has.
func (r *run) frame(path string, f own.Frame) error {
	index, err := r.loadIndex()
	if err == nil && f != (own.Frame{}) {
		index.Frames[filepath.Base(path)], r.indexed = f, true
	}
	return err
}

// cut removes an entry from a shared file. The last one takes its frame along, if that is still around it.
func (r *run) cut(path string, entry document.Span, last bool) error {
	index, err := r.loadIndex()
	if err != nil {
		return err
	}
	text, f := r.file(path).text, index.Frames[filepath.Base(path)]
	before, after := text[:entry.Start], text[entry.End:]
	if last && strings.HasSuffix(before, f.Before) && strings.HasPrefix(after, f.After) {
		before, after = strings.TrimSuffix(before, f.Before), strings.TrimPrefix(after, f.After)
	}
	if r.write(path, before+after); last && f.Created && before+after == "" {
		r.remove(path)
	}
	if last && f != (own.Frame{}) {
		delete(index.Frames, filepath.Base(path))
		r.indexed = true
	}
	return nil
}

func (r *run) changes() ([]private.Change, error) {
	if r.indexed && len(r.index.Hooks)+len(r.index.Frames) == 0 {
		r.remove(own.IndexPath(r.env))
	} else if r.indexed {
		text, err := json.Marshal(r.index, json.Deterministic(true), jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		} else if len(text) > discovery.MaxConfig {
			return nil, fault.New(fault.Unsupported, "The index of imports would be larger than the limit of %s. Undo some first.", document.ByteCount(discovery.MaxConfig))
		}
		r.write(own.IndexPath(r.env), string(text)+"\n")
	}
	var changes []private.Change
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		if f := r.files[path]; f.text != f.was || f.exists != f.existed {
			changes = append(changes, private.Change{Path: path, Text: []byte(f.text), Remove: !f.exists})
		}
	}
	return changes, nil
}

// native returns the adapter of the sidecar's own files.
func (r *run) native() *discovery.Adapter {
	return r.snap.Providers[slices.IndexFunc(r.snap.Providers, func(p snapshot.Provider) bool { return p.Adapter.Own })].Adapter
}

// holdsSecret reports whether a longer text, in which examples are common, has what is surely a credential.
func holdsSecret(text string) bool {
	return slices.ContainsFunc(redact.Find(text), func(m redact.Match) bool { return m.Sure })
}

func spell(origin *asset.Origin) string {
	text, _ := json.Marshal(origin, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true)) // only strings
	return redact.JSON(string(text))
}

func short(d *asset.Digest) string { return fmt.Sprintf("%.8x", d.Sum()) }
