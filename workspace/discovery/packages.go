package discovery

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/script"
)

// The bounds on what one import brings in.
const (
	maxModule  = 8 << 20
	maxModules = 8192
)

// An Import is what a specifier that is no path leads to.
type Import struct {
	Entry   string // its real path; empty if it does not resolve
	Modules map[string]*asset.Module
	Err     error

	sums map[string]asset.Sum // of every file that decided it; zero for one that was absent
}

type importKey struct{ dir, specifier string }

// Import resolves a package or an alias from a folder upwards, as Node would, and reads all that it imports.
// The result holds for as long as those files do.
func (s *Scan) Import(dir, specifier string) *Import {
	key := importKey{dir, specifier}
	var deciding []string
	for _, d := range place.Chain("", dir) {
		deciding = append(deciding, filepath.Join(d, "node_modules", PackageName(specifier), "package.json"), child(d, "package.json"), child(d, "tsconfig.json"))
	}
	sum := func(path string) asset.Sum {
		sum, _ := s.Sum(path) // zero if it is absent
		return sum
	}
	known := s.cache.imports[key]
	holds := known != nil && known.Err == nil
	for path := range known.files() {
		holds = holds && sum(path) == known.sums[path]
	}
	if holds {
		return known
	}
	found := resolveImport(dir, specifier)
	for path, m := range found.Modules {
		deciding = append(deciding, path)
		if m.Package != "" {
			deciding = append(deciding, child(m.Package, "package.json"))
		}
	}
	for _, path := range deciding {
		found.sums[path] = sum(path)
	}
	s.cache.imports[key] = found
	return found
}

func (i *Import) files() map[string]asset.Sum {
	if i == nil {
		return nil
	}
	return i.sums
}

// PackageName returns the package that a specifier is in.
func PackageName(specifier string) string {
	parts := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func resolveImport(dir, specifier string) *Import {
	found := &Import{Modules: map[string]*asset.Module{}, sums: map[string]asset.Sum{}}
	var mu sync.Mutex
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		text, _, err := document.Read(args.Path, maxModule)
		f := document.NewFile(args.Path, args.Path, text)
		if err != nil {
			err = errors.New(document.Cause(err))
		} else if fault := script.Admit(f); fault != nil {
			err = fmt.Errorf("%s: %w", filepath.Base(args.Path), fault)
		}
		m := &asset.Module{Source: asset.FileBody(f, 0), Imports: map[string]string{}}
		if before, rest, installed := cutLast(filepath.ToSlash(args.Path), "/node_modules/"); installed {
			m.Package = filepath.FromSlash(before + "/node_modules/" + PackageName(rest))
		}
		mu.Lock()
		defer mu.Unlock()
		if found.Modules[args.Path] = m; len(found.Modules) > maxModules {
			err = fmt.Errorf("it has more than the limit of %d files", maxModules)
		}
		return api.OnLoadResult{Contents: &text, Loader: script.Loader(args.Path)}, err
	}
	result := api.Build(api.BuildOptions{
		Stdin: &api.StdinOptions{Contents: "import " + document.Quote(specifier), ResolveDir: dir}, AbsWorkingDir: dir,
		Bundle: true, Metafile: true, MinifyWhitespace: true, MinifyIdentifiers: true, Platform: api.PlatformNode, Format: api.FormatESModule, LogLevel: api.LogLevelSilent, External: []string{"bun", "bun:*"},
		Plugins: []api.Plugin{{Name: "read", Setup: func(b api.PluginBuild) { b.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, load) }}},
	})
	var graph struct {
		Inputs map[string]struct {
			Imports []struct {
				Path, Original string
				External       bool
			}
		}
	}
	if len(result.Errors) > 0 && len(found.Modules) > 0 {
		found.Err = errors.New(result.Errors[0].Text)
	}
	if len(result.Errors) > 0 || json.Unmarshal([]byte(result.Metafile), &graph, json.MatchCaseInsensitiveNames(true)) != nil {
		return found
	}
	for name, input := range graph.Inputs {
		for _, edge := range input.Imports {
			if m, to := found.Modules[place.Join(dir, name)], place.Join(dir, edge.Path); !edge.External && m != nil {
				m.Imports[cmp.Or(edge.Original, edge.Path)] = to
			} else if !edge.External {
				found.Entry = to
			}
		}
	}
	return found
}

func cutLast(text, separator string) (before, after string, found bool) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):], true
	}
	return text, "", false
}

// OnPath reports whether a child would find a program.
func (s *Scan) OnPath(name string) bool {
	return slices.ContainsFunc(filepath.SplitList(s.Env.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && (s.Stat(filepath.Join(dir, name)).IsFile() || s.Stat(filepath.Join(dir, name+".exe")).IsFile())
	})
}
