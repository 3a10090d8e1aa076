package discovery

import (
	"crypto/sha256"
	"io"
	"time"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// maxCovered bounds a file that a version covers. It is hashed, not held.
const maxCovered = 512 << 20

// sumReader keys the units that hold only a digest.
var sumReader = &Reader{}

// Sum returns the digest of the regular file that path leads to.
func (s *Scan) Sum(path string) (asset.Sum, error) {
	if !s.Stat(path).IsFile() {
		return asset.Sum{}, document.ErrNotRegular
	}
	return s.sum(s.Stat(path).Real)
}

// sum hashes a file on disk. Unsaved text is not what would run.
func (s *Scan) sum(path string) (asset.Sum, error) {
	key := unitKey{path, sumReader}
	u := s.cache.current[key]
	if u == nil {
		if u = s.cache.previous[key]; u == nil || !u.stamp.Holds(s.Info(path)) {
			u = hashFile(path)
		}
		s.cache.current[key] = u
	}
	s.noteStamp(path, u.stamp, false)
	return u.sum, u.Err
}

func hashFile(path string) *Unit {
	start := time.Now()
	f, info, err := document.Open(path)
	if err != nil {
		return &Unit{Err: err, stamp: unread}
	}
	defer f.Close()
	if info.Size() > maxCovered {
		return &Unit{Err: &document.TooLargeError{Size: info.Size(), Limit: maxCovered}, stamp: StampOf(info, start)}
	}
	h := sha256.New()
	if _, err := io.Copy(h, io.LimitReader(f, maxCovered)); err != nil {
		return &Unit{Err: err, stamp: unread}
	}
	return &Unit{sum: asset.Sum(h.Sum(nil)), stamp: StampOf(info, start)}
}
