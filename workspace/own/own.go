// Package own says where the sidecar keeps its own assets, and the format of those that imports write.
// The adapter that reads them and the imports that write them share nothing else.
package own

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/place"
)

// OriginKey is the key under which a copy says what it is a copy of.
const OriginKey = "imported"

// Servers returns the file of servers, which are under ServersKey.
func Servers(env *place.Env) string { return filepath.Join(env.ConfigDir(), "mcp.json") }

// ServersKey is the key that holds the servers.
const ServersKey = "mcp_servers"

// Content returns the folder of the user's passive content, or of what was imported for this project alone.
func Content(env *place.Env, ofProject bool) string {
	if ofProject {
		return filepath.Join(env.StateDir(), "imported", env.Project)
	}
	return env.ConfigDir()
}

// Folder returns the folder of a kind within either.
func Folder(kind asset.Kind) string { return string(kind) + "s" }

// Format is the version of the index's layout, and of the snapshots'.
const Format = 1

// An Index is what imports keep apart from the files that the user edits.
type Index struct {
	Format int      `json:"format"`
	Hooks  []*Hooks `json:"hooks,omitempty"`
	// Frames are what the first import put around its entry, by the name of the file.
	Frames map[string]Frame `json:"frames,omitempty"`
}

// A Frame is text that an undo takes away with the last entry.
type Frame struct {
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
	Created bool   `json:"created,omitzero"` // there was no file
}

// Hooks are the imported hooks of one source.
type Hooks struct {
	Origin asset.Origin `json:"origin"`
	// Project is the only one that has them; empty for all.
	Project  string `json:"project,omitempty"`
	Disabled bool   `json:"disabled,omitzero"`
	// Files are those of the snapshot, by their paths in it.
	Files    map[string]File `json:"files"`
	Seal     string          `json:"seal"`
	Revision uint64          `json:"revision"`
}

// A File is one in a snapshot.
type File struct {
	Sum        asset.Sum `json:"sum"`
	Executable bool      `json:"executable,omitzero"`
}

// The parts of a snapshot.
const (
	Manifest = "hooks.json"
	Scripts  = "files"
)

// Damaged is the reason of the asset that stands for a snapshot which is no longer whole.
const Damaged = "snapshot-damaged"

// IndexPath returns the file of the index.
func IndexPath(env *place.Env) string { return filepath.Join(env.StateDir(), "imports.json") }

// SnapshotRoot returns the folder of all snapshots.
func SnapshotRoot(env *place.Env) string { return filepath.Join(env.StateDir(), "hooks") }

// ParseIndex reads the index. Its error is a clause for a sentence.
func ParseIndex(text string) (*Index, error) {
	index := &Index{}
	err := json.Unmarshal([]byte(text), index)
	if index.Format > Format {
		return nil, fmt.Errorf("it has format %d, from a newer obf-sidecar", index.Format)
	}
	if err != nil || index.Format != Format || slices.ContainsFunc(index.Hooks, func(h *Hooks) bool {
		return h == nil || slices.ContainsFunc(slices.Collect(maps.Keys(h.Files)), func(path string) bool { return !filepath.IsLocal(path) })
	}) {
		return nil, errors.New("it is damaged")
	}
	return index, nil
}

// In reports whether a project has them.
func (h *Hooks) In(env *place.Env) bool { return h.Project == "" || h.Project == env.Project }

// Sum returns the digest of the snapshot.
func (h *Hooks) Sum() asset.Sum {
	var d asset.Digest
	d.Strings(h.Project, h.Origin.Candidate)
	for _, path := range slices.Sorted(maps.Keys(h.Files)) {
		f := h.Files[path]
		d.Strings(path, string(f.Sum[:]), strconv.FormatBool(f.Executable))
	}
	return d.Sum()
}

// Dir returns the folder of the snapshot, which is named by its digest and never changed.
func (h *Hooks) Dir(env *place.Env) string {
	return filepath.Join(SnapshotRoot(env), fmt.Sprintf("%.16x", h.Sum()))
}
