package document

import "strings"

// Overlays holds the text of unsaved editor buffers by real path. A value is
// never changed: an edit makes a new map.
type Overlays map[string]string

// SameText reports whether a buffer shows what is on disk. Editors drop the
// BOM, and some send other line ends or a final one that the file lacks.
func SameText(buffer, disk string) bool { return Normalize(buffer) == Normalize(disk) }

// Normalize removes the differences that SameText overlooks.
func Normalize(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, BOM), "\r\n", "\n")
	return strings.TrimSuffix(text, "\n")
}

// AsSaved returns the bytes that saving a buffer over disk would write: the
// editor puts back the BOM that it hides, and some agents trip over it.
func AsSaved(buffer, disk string) string {
	if strings.HasPrefix(disk, BOM) && !strings.HasPrefix(buffer, BOM) {
		return BOM + buffer
	}
	return buffer
}
