package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/settings"
)

// A witness vouches for the servers, script tools and hooks of a view: it has the identity of every file
// that decides them, taken before the scan that made the view.
type witness struct {
	view   *View
	paths  []string
	stamps []discovery.Stamp
}

// Routes returns a view whose servers, script tools and hooks are true to the disk at this moment. It
// never waits for a file event, and scans only if a file that decides them has changed.
func (s *Service) Routes(ctx context.Context) (*View, error) {
	w := s.witness.Load()
	if w != nil && w.holds() {
		return w.view, nil
	}
	view, err := s.Current(ctx)
	if err != nil {
		return nil, err
	}
	deciding, absent := s.deciding(view), map[string]bool{}
	w = &witness{}
	for _, path := range deciding {
		// Nothing can appear in a folder that is absent before that folder does.
		if absent[path] = true; !slices.ContainsFunc(place.Chain("", filepath.Dir(path)), func(dir string) bool { return absent[dir] }) {
			stamp := look(path)
			w.paths, w.stamps, absent[path] = append(w.paths, path), append(w.stamps, stamp), !stamp.Exists
		}
	}
	if w.view, err = s.await(ctx, false, func(w *work) { w.verify, w.exact = true, true }); err != nil {
		return nil, err
	}
	young := slices.ContainsFunc(w.stamps, func(s discovery.Stamp) bool { return s.Young })
	if !young && len(w.view.Disk.Stale) == 0 && slices.Equal(deciding, s.deciding(w.view)) {
		s.witness.Store(w)
	}
	return w.view, nil
}

func (s *Service) deciding(view *View) []string {
	paths := append(s.Store.Files(), settings.Files(s.Env)...)
	for _, reads := range view.reads {
		paths = append(paths, reads.Configs...)
	}
	for _, it := range view.Disk.Items {
		if it.Kind == asset.KindTool && it.State.Serves() {
			paths = append(paths, filepath.Join(activity.RuntimeDir(s.Env), activity.ExportsOf(view.Disk.Written(it))))
		}
		if it.Kind == asset.KindServer || it.Kind == asset.KindTool || it.Kind == asset.KindHook && it.Own() {
			paths = append(paths, it.Looked...)
			for _, f := range it.Files() {
				paths = append(paths, f.Path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (w *witness) holds() bool {
	for i, path := range w.paths {
		if !w.stamps[i].Holds(look(path)) {
			return false
		}
	}
	return true
}

func look(path string) discovery.Stamp {
	info, _ := os.Stat(path) // whatever the error, a scan finds nothing there either
	return discovery.StampOf(info, time.Now())
}
