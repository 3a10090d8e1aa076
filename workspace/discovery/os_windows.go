package discovery

import (
	"io/fs"
	"os"
	"time"
)

const openFolder = os.O_RDONLY

// changeTime settles for the time of the last write, since os reports no
// change time on Windows.
func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }
