package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"obf-sidecar/owners/search"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const (
	maxFile   = 8 << 20
	maxListed = 1000
)

// A file is a path that has no link in it, with the folder that no link made later can lead it out of.
type file struct {
	root       *os.Root
	name, real string
}

var errOutside = errors.New("the path lies outside the project")

// open finds a path, and what the rules say of it under both of its names.
func (h *Hands) open(tool, path string) (*file, asset.Access, error) {
	asked := place.Join(h.Env.Root, path)
	resolved := place.Real(asked)
	if !h.Env.InProject(resolved) {
		return nil, 0, errOutside
	}
	access := max(h.Permit(asset.Use{Own: tool, Subject: asked}), h.Permit(asset.Use{Own: tool, Subject: resolved}))
	if access == asset.Deny {
		return nil, 0, errors.New("a rule denies this path")
	}
	root, err := os.OpenRoot(h.Env.Root)
	if err != nil {
		return nil, 0, err
	}
	f := &file{root, h.Env.Relative(resolved), resolved}
	if info, err := root.Lstat(f.name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, 0, errors.Join(errors.New("the path is a link that leads nowhere"), root.Close())
	}
	return f, access, nil
}

func (f *file) read() (string, fs.FileMode, error) {
	in, err := f.root.OpenFile(f.name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would wait for a writer
	if err != nil {
		return "", 0o644, err
	}
	defer in.Close()
	info, err := in.Stat()
	switch {
	case err != nil:
		return "", 0, err
	case !info.Mode().IsRegular():
		return "", 0, document.ErrNotRegular
	case info.Size() > maxFile:
		return "", 0, &document.TooLargeError{Size: info.Size(), Limit: maxFile}
	}
	text, err := io.ReadAll(io.LimitReader(in, maxFile))
	if err == nil && strings.Contains(string(text), "\x00") {
		err = errors.New("it is not UTF-8 text")
	}
	return string(text), info.Mode().Perm(), err
}

func (h *Hands) read(ctx context.Context, args arguments) (string, error) {
	f, access, err := h.open(asset.ToolRead, args.Path)
	if err != nil {
		return "", err
	}
	defer f.root.Close()
	if access == asset.Ask {
		if err := h.Confirm(ctx, "read "+redact.Quote(f.name), ""); err != nil {
			return "", err
		}
	}
	text, _, err := f.read()
	if err != nil {
		return "", err
	}
	var out strings.Builder
	number, first, most := 0, max(args.Offset, 1), cmp.Or(max(args.Limit, 0), 2000)
	for line := range strings.Lines(strings.TrimPrefix(text, document.BOM)) {
		if number++; number-first >= most || out.Len() > MaxResult-8<<10 {
			fmt.Fprintf(&out, "The file goes on at offset %d.\n", number)
			break
		} else if number >= first {
			fmt.Fprintf(&out, "%d\t%s\n", number, redact.Shorten(strings.TrimRight(line, "\r\n"), 2000))
		}
	}
	return cmp.Or(out.String(), "There are no such lines.\n") + h.Joined(f.real), nil
}

func (h *Hands) list(_ context.Context, args arguments) (string, error) {
	f, _, err := h.open(asset.Reveal, args.Path)
	if err != nil {
		return "", err
	}
	defer f.root.Close()
	if info, err := f.root.Stat(f.name); err != nil || !info.IsDir() {
		return "", cmp.Or(err, errors.New("it is no folder"))
	}
	entries, err := fs.ReadDir(f.root.FS(), f.name)
	var names []string
	for _, e := range entries {
		if h.Permit(asset.Use{Own: asset.Reveal, Subject: filepath.Join(f.real, e.Name())}) != asset.Deny {
			name := e.Name()
			if e.IsDir() {
				name += "/"
			}
			names = append(names, name)
		}
	}
	return listing(names), err
}

func (h *Hands) glob(ctx context.Context, args arguments) (string, error) {
	dir := place.Real(place.Join(h.Env.Root, args.Path))
	if !h.Env.InProject(dir) {
		return "", errOutside
	} else if args.Pattern == "" || !discovery.ValidGlob(args.Pattern) {
		return "", errors.New("`pattern` is not a valid glob")
	}
	var mu sync.Mutex
	var names []string
	discovery.Files(ctx, h.Env, dir, func(path string) {
		if search.Fits(args.Pattern, filepath.ToSlash(strings.TrimLeft(path[len(dir):], `/\`))) && h.Permit(asset.Use{Own: asset.Reveal, Subject: path}) != asset.Deny {
			mu.Lock()
			defer mu.Unlock()
			names = append(names, h.Env.Relative(path))
		}
	})
	slices.Sort(names)
	return listing(names), ctx.Err()
}

func listing(names []string) string {
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return cmp.Or(strings.Join(names, "\n"), "There are none.")
}

func (h *Hands) write(ctx context.Context, args arguments) (string, error) {
	return h.change(ctx, asset.ToolWrite, args.Path, func(string, bool) (string, error) { return *args.Content, nil })
}

func (h *Hands) edit(ctx context.Context, args arguments) (string, error) {
	return h.change(ctx, asset.ToolEdit, args.Path, func(text string, exists bool) (string, error) {
		old, with := args.Old, *args.New
		// A model never sees the carriage returns.
		if strings.Contains(text, "\r\n") && (!strings.Contains(old, "\n") || !strings.Contains(text, old)) {
			old, with = crlf(old), crlf(with)
		}
		switch n := strings.Count(text, old); {
		case !exists:
			return "", fs.ErrNotExist
		case old == "" || n == 0:
			return "", errors.New("the file does not have the text of `old`")
		case n > 1 && !args.All:
			return "", fmt.Errorf("the file has the text of `old` %d times; give more of it, or set `all`", n)
		case len(text)+n*len(with) > maxFile:
			return "", &document.TooLargeError{Limit: maxFile}
		}
		return strings.ReplaceAll(text, old, with), nil
	})
}

func crlf(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// change shows the person what would happen to a file, and does exactly that or nothing.
func (h *Hands) change(ctx context.Context, tool, path string, rewrite func(text string, exists bool) (string, error)) (string, error) {
	f, _, err := h.open(tool, path)
	if err != nil {
		return "", err
	}
	defer f.root.Close()
	before, mode, err := f.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	after, err := rewrite(before, err == nil)
	if err != nil {
		return "", err
	}
	if err := h.Confirm(ctx, tool+" "+redact.Quote(f.name), udiff.Unified("before", "after", before, after)); err != nil {
		return "", err
	}
	if now, _, _ := f.read(); now != before || place.Real(f.real) != f.real { // unreadable, it differs too
		return "", errors.New("the file has changed while the user was asked, so nothing is written")
	}
	scratch := filepath.Join(filepath.Dir(f.name), ".obf-"+rand.Text())
	err = f.root.MkdirAll(filepath.Dir(f.name), 0o755)
	if err == nil {
		err = f.root.WriteFile(scratch, []byte(after), mode)
	}
	if err == nil && before != "" {
		err = f.root.Chmod(scratch, mode) // whatever the umask
	}
	if err == nil {
		err = f.root.Rename(scratch, f.name)
	}
	if err != nil {
		_ = f.root.Remove(scratch) // it may not have been made
	}
	return "Done.", err
}
