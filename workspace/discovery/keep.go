package discovery

import (
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// keep carries over the definitions of the last report whose text is now broken
// or unreadable. One that was deleted is let go. Of one that we have no complete
// copy of, or whose code has changed, only the name stays, so that no lower
// definition takes its place.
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
		if old.Kind == asset.KindTool || old.Kind == asset.KindHook && old.Origin != nil || !old.Native.Live() && old.Kept == 0 {
			continue
		}
		i, listed := index[old.ID]
		if listed && s.Assets[i].Native.Live() && len(faulty) == 0 {
			continue
		}
		var now *asset.Asset
		if listed {
			now = s.Assets[i]
		}
		if kept := s.kept(old, now, faulty); kept != nil && listed {
			s.Assets[i] = kept
		} else if kept != nil {
			s.Assets = append(s.Assets, kept)
		}
	}
}

// kept returns what remains of old, given what the scan has under its id, or nil.
func (s *Scan) kept(old, now *asset.Asset, faulty map[string]*Unit) *asset.Asset {
	kept, files := *old, old.Files()
	kept.Set(asset.Invalid, "invalid", "Its text is broken just now.")
	kept.Kept = asset.KeptBroken
	var fault *Unit
	if i := slices.IndexFunc(files, func(f *document.File) bool { return faulty[f.Path] != nil }); i >= 0 {
		fault = faulty[files[i].Path]
		kept.At, kept.Extent = fault.File.Top(), fault.File.Top().Span
	}
	switch {
	case slices.ContainsFunc(files, func(f *document.File) bool { return !s.Stat(f.Path).Exists() }):
		return nil
	case fault != nil && fault.Err != nil:
		kept.Kept = asset.KeptUnreadable
	case now == nil && (fault == nil || fault.Root != nil && !fault.File.Markdown()):
		return nil // its file is read, and no longer has it
	case now != nil && now.Native != asset.Invalid && now.Native != asset.Blocked:
		return nil
	}
	if now != nil {
		if kept.At, kept.Extent = now.At, now.Extent; !now.Native.Live() {
			kept.Native, kept.Why = now.Native, now.Why
		}
	}
	if launcher, ok := kept.Def.(asset.Launcher); ok {
		kept.Looked = nil
		s.cover(&kept, launcher.Launches())
	}
	if body := asset.BodyOf(kept.Def); kept.Digest() != old.Digest() || body != nil && kept.Kept == asset.KeptBroken && !body.Intact() {
		kept.Def, kept.Covered = nil, nil
	}
	return &kept
}
