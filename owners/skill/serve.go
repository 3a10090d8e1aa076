package skill

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const maxListed = 100

// folder opens a skill's own folder, which no link can lead out of. It is the
// folder of the real SKILL.md only if the whole skill was linked, not that file alone.
func folder(a *asset.Asset) (*os.Root, error) {
	dir := place.Real(filepath.Dir(a.At.File.Path))
	if dir != filepath.Dir(a.At.File.Real) {
		return nil, fs.ErrNotExist
	}
	return os.OpenRoot(dir)
}

// Load returns a skill's text, and the names of its other files.
func Load(a *asset.Asset) (string, error) {
	text, err := a.Def.(*asset.Skill).Body.Text()
	if err != nil {
		return "", fault.New(fault.StaleVersion, "The skill has changed just now.")
	}
	root, err := folder(a)
	if err != nil {
		return text, nil
	}
	defer root.Close()
	var files []string
	err = fs.WalkDir(root.FS(), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case len(files) == maxListed:
			files = append(files, "…")
			return fs.SkipAll
		case err != nil || path != "." && d.IsDir() && (hidden(path) || d.Name() == "node_modules"):
			return fs.SkipDir
		case !d.IsDir() && !hidden(path) && path != "SKILL.md":
			files = append(files, redact.Inert(path))
		}
		return nil
	})
	if len(files) > 0 {
		text += "\n\nThis skill has more files, which this tool reads with `file`: " + strings.Join(files, ", ")
	}
	return text, err
}

func hidden(path string) bool { return strings.Contains("/"+filepath.ToSlash(path), "/.") }

// Read returns one of a skill's own files.
func Read(a *asset.Asset, name string) (string, error) {
	missing := fault.New(fault.NotFound, "The skill has no file %s of its own.", redact.Quote(name))
	root, err := folder(a)
	if err != nil {
		return "", missing
	}
	defer root.Close()
	path := place.Real(filepath.Join(root.Name(), name))
	if _, err := root.Stat(name); err != nil || !place.Within(root.Name(), path) || hidden(path[len(root.Name()):]) {
		return "", missing
	}
	text, _, err := document.Read(path, discovery.MaxDefinition)
	if err != nil {
		return "", fault.New(fault.Unsupported, "%s cannot be read: %s.", redact.Quote(name), document.Cause(err))
	} else if !utf8.ValidString(text) {
		return "", fault.New(fault.Unsupported, "%s is not UTF-8 text.", redact.Quote(name))
	}
	return text, nil
}
