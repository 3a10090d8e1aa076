package asset

import (
	"crypto/sha256"
	"errors"
	"strings"
	"unsafe"

	"obf-sidecar/workspace/document"
)

// A Body is the prompt of a definition. One that lies in a file of its own is
// not held in memory: it is known by its digest, and read again when needed.
type Body struct {
	Sum  Sum
	Size int

	text   string
	path   string
	offset int
	limit  int
}

// InlineBody returns a body that is a value in a configuration file.
func InlineBody(text string) Body {
	text = tidy(text)
	sum := sha256.Sum256(unsafe.Slice(unsafe.StringData(text), len(text))) // a copy would be a tenth of all that a scan allocates
	return Body{Sum: sum, Size: len(text), text: text}
}

// FileBody returns the body that runs from offset to the end of f.
func FileBody(f *document.File, offset int) Body {
	b := InlineBody(f.Text[offset:])
	b.text, b.path, b.offset, b.limit = "", f.Real, offset, f.Size
	return b
}

// HeldBody is FileBody for a text that must outlive a broken save of its file.
func HeldBody(f *document.File, offset int) Body { return InlineBody(strings.Clone(f.Text[offset:])) }

// tidy removes what differs between checkouts of one text.
func tidy(text string) string { return strings.TrimSpace(document.Normalize(text)) }

// Intact reports whether the text can still be had.
func (b Body) Intact() bool {
	_, err := b.Text()
	return err == nil
}

// Text returns the very text that the digest was made of.
func (b Body) Text() (string, error) {
	if b.path == "" {
		return b.text, nil
	}
	text, _, err := document.Read(b.path, int64(b.limit))
	if err == nil && len(text) >= b.offset {
		if now := InlineBody(text[b.offset:]); now.Sum == b.Sum {
			return now.text, nil
		}
	}
	return "", errors.New("the file has changed since it was read")
}
