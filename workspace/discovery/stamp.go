package discovery

import (
	"io/fs"
	"time"
)

// A Stamp tells one state of a file or folder from any other, without its content.
type Stamp struct {
	Exists bool
	// Young says that it was changed just before the look, and so can change
	// again within one tick of its disk's clock. Such a stamp proves nothing.
	Young bool
	Mode  fs.FileMode
	Size  int64

	inode             uint64
	modified, changed int64
}

// StampOf returns the stamp of what a look has found, which may be nil. At is
// a moment before any of its content was read.
func StampOf(info fs.FileInfo, at time.Time) Stamp {
	if info == nil {
		return Stamp{}
	}
	inode, changed := identity(info)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second // the coarsest of a common file system
	}
	return Stamp{Exists: true, Young: at.Sub(changed) <= tick, Mode: info.Mode(), Size: info.Size(),
		inode: inode, modified: info.ModTime().UnixNano(), changed: changed.UnixNano()}
}

// Holds reports whether a later look proves that nothing has changed.
func (s Stamp) Holds(now Stamp) bool { return !s.Young && s == now }
