package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unsafe"
)

// ErrNotRegular is returned for a folder, pipe, socket or device.
var ErrNotRegular = errors.New("it is not a regular file")

// A TooLargeError says that a file is past its limit.
type TooLargeError struct{ Size, Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("it is larger than the limit of %s", ByteCount(e.Limit))
}

// ByteCount spells a size for people.
func ByteCount(n int64) string {
	switch {
	case n >= 1<<20:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/(1<<20)), ".0") + " MiB"
	case n >= 1<<10:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/(1<<10)), ".0") + " KiB"
	}
	return fmt.Sprintf("%d B", n)
}

// headSize is how much Read returns of a file that is too large: enough for
// its front matter, which says what the file is.
const headSize = 16 << 10

// Read returns the text of a regular file of at most limit bytes. With a
// TooLargeError it returns the start of the text.
func Read(path string, limit int64) (string, fs.FileInfo, error) {
	var buf bytes.Buffer
	info, err := ReadInto(&buf, path, limit)
	return unsafe.String(unsafe.SliceData(buf.Bytes()), buf.Len()), info, err // nothing else has the buffer
}

// ReadInto is Read into an empty buffer, for a caller that reads many files.
func ReadInto(buf *bytes.Buffer, path string, limit int64) (fs.FileInfo, error) {
	f, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	most := limit + 1
	if info.Size() > limit {
		most = min(most, headSize)
	}
	buf.Grow(int(min(info.Size(), most)) + bytes.MinRead)
	n, err := buf.ReadFrom(io.LimitReader(f, most))
	if size := max(n, info.Size()); err == nil && size > limit {
		buf.Truncate(min(int(n), headSize))
		err = &TooLargeError{size, limit}
	}
	return info, err
}

// Open opens a regular file for reading.
func Open(path string) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a pipe would wait for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = ErrNotRegular
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Cause words an error for a message, without the absolute path that the
// operating system puts in it.
func Cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err.Error()
	}
	return err.Error()
}
