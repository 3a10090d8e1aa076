package discovery

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

const openFolder = os.O_RDONLY

// identity settles for the times of the creation and of the last write, since os
// reports neither a file's number nor its change time on Windows.
func identity(info fs.FileInfo) (inode uint64, changed time.Time) {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), info.ModTime()
}
