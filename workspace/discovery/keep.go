package discovery

import (
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// keep carries over the definitions of the last report whose text is now broken
// or unreadable. One that was deleted, or whose code has changed, is let go.
func (s *Scan) keep(last *Report) {
	if last == nil {
		return
	}
	index := make(map[string]int, len(s.Assets))
	for i, a := range s.Assets {
		index[a.ID] = i
	}
	faulty := map[string]*Unit{}
	for _, u := range s.Units {
		if u.Rejected || u.Err != nil {
			faulty[u.File.Path] = u
		}
	}
	for _, old := range last.Assets {
		if old.Def == nil || old.Kind == asset.KindTool || !old.Native.Live() && old.Kept == 0 {
			continue
		}
		i, listed := index[old.ID]
		kept := *old
		kept.Set(asset.Invalid, "invalid", "Its text is broken just now.")
		kept.Kept = asset.KeptBroken
		files := old.Files()
		broken := slices.IndexFunc(files, func(f *document.File) bool { return faulty[f.Path] != nil })
		switch {
		case slices.ContainsFunc(files, func(f *document.File) bool { return !s.Stat(f.Path).Exists() }):
			continue
		case broken >= 0 && faulty[files[broken].Path].Err != nil:
			kept.Kept = asset.KeptUnreadable
		case listed && s.Assets[i].Native != asset.Invalid && s.Assets[i].Native != asset.Blocked, !listed && broken < 0:
			continue
		}
		if broken >= 0 {
			kept.At, kept.Extent = faulty[files[broken].Path].File.Top(), faulty[files[broken].Path].File.Top().Span
		}
		if listed {
			now := s.Assets[i]
			kept.At, kept.Extent = now.At, now.Extent
			if !now.Native.Live() {
				kept.Native, kept.Why = now.Native, now.Why
			}
		}
		if !s.whole(&kept, old) {
			continue
		}
		if listed {
			s.Assets[i] = &kept
		} else {
			s.Assets = append(s.Assets, &kept)
		}
	}
}

// whole reports whether kept is a complete copy of old that still runs the same code.
func (s *Scan) whole(kept, old *asset.Asset) bool {
	if body := asset.BodyOf(kept.Def); body != nil && kept.Kept != asset.KeptUnreadable {
		if _, err := body.Text(); err != nil {
			return false
		}
	}
	if launcher, ok := kept.Def.(asset.Launcher); ok {
		s.cover(kept, launcher.Launches())
	}
	return kept.Digest() == old.Digest()
}
