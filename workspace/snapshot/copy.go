package snapshot

import (
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/redact"
)

// link ties each imported copy to its originals. Hooks are imported by their source.
func (s *Snapshot) link() {
	var copies map[string][]*Item
	for _, it := range s.Items {
		for _, id := range it.Origin.IDs(s.Env.Project) {
			if copies == nil {
				copies = map[string][]*Item{}
			}
			copies[id] = append(copies[id], it)
		}
	}
	for _, it := range s.Items {
		if copies == nil {
			return
		} else if it.Own() || !it.Native.Live() {
			continue
		}
		for _, c := range copies[ImportID(it.Asset)] {
			if c.Originals = append(c.Originals, it); it.Copy == nil || !it.Copy.Native.Live() {
				it.Copy = c
			}
		}
	}
}

// ImportID returns the id under which an asset is imported.
func ImportID(a *asset.Asset) string {
	if a.Kind == asset.KindHook {
		return discovery.SourceID(a)
	}
	return a.ID
}

// replaced reports whether an item gives way to its copy, which owns it from when it is enabled. If so, it has its state.
func replaced(it *Item) bool {
	if it.Copy == nil || !it.Copy.Native.Live() && it.Copy.Kept == 0 || it.Kind == asset.KindHook {
		return false
	}
	it.set(Discovered, "imported", "It was imported, and the copy in "+redact.Quote(it.Copy.Path)+" takes its place.")
	return true
}

// VersionOf returns the version of things that are imported as one.
func (s *Snapshot) VersionOf(items []*Item) string {
	var sums []string
	for _, it := range items[1:] {
		if sum := it.Digest(); sum != items[0].Digest() {
			sums = append(sums, string(sum[:]))
		}
	}
	return s.version(items[0].Digest(), sums)
}

// Updatable reports whether the original of a copy has changed since it was imported.
func (s *Snapshot) Updatable(it *Item) bool {
	return len(it.Originals) > 0 && s.VersionOf(it.Originals) != it.Origin.Version
}

// Seal returns what says that the user has applied the import of a snapshot.
func (s *Snapshot) Seal(sum asset.Sum) string { return s.version(sum, []string{"seal"}) }

// sealed reports whether a hook is as it was imported, with no decision on it since. That import was its approval.
func (s *Snapshot) sealed(it *Item) bool {
	def, ok := it.Def.(*asset.Hook)
	return ok && def.Import != nil && def.Import.Seal == s.Seal(def.Import.Sum) &&
		max(s.Records().LastChange(it.ID, ""), s.Decisions.In("").LastChange(it.ID, "")) <= def.Import.Revision &&
		!slices.ContainsFunc(it.Covered, func(c asset.Covered) bool { return !slices.Contains(def.Import.Pinned, c) })
}
