package imports

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
	"obf-sidecar/workspace/snapshot"
)

// The limits of one snapshot, and of the folder of one skill.
const (
	maxFiles = 256
	maxFile  = 1 << 20
	maxTotal = 16 << 20
	limits   = "256 files, of 1 MiB each and 16 MiB together"
)

// scripts are the files of one snapshot.
type scripts struct {
	env   *place.Env
	files map[string]script // by their paths in it
	// ofProject says that the hooks are this project's, or run its code.
	ofProject bool
}

type script struct {
	text       string
	executable bool
}

// entry returns a handler for the manifest, with its command turned to the copies. It notes in h what that depends on.
func (s *scripts) entry(it *snapshot.Item, def *asset.Hook, h *Handler) string {
	pinned, loads := map[string]asset.Sum{}, []string{}
	for _, c := range it.Covered {
		pinned[c.Path] = c.Sum
	}
	command := def.Launch.Shell
	if def.Launch.Words != nil {
		command = s.line(def.Launch)
	}
	var edits []document.Edit
	moved := map[string]bool{}
	for _, w := range s.words(command, def, h) {
		if _, seen := moved[w.path]; !seen {
			d := s.dependencies(w.path)
			moved[w.path], s.ofProject, h.Outside = d.obstacle == "", true, append(h.Outside, d.outside...)
			for _, path := range slices.Sorted(maps.Keys(d.files)) {
				if name := s.env.Relative(path); d.obstacle == "" {
					s.files[filepath.Join(own.Scripts, name)], h.Copied = d.files[path], append(h.Copied, redact.Inert(name))
				} else if path == w.path || shell.IsCode(path) || d.files[path].executable { // data may change
					pinned[name], loads = sha256.Sum256([]byte(d.files[path].text)), append(loads, name)
				}
			}
			if d.obstacle != "" {
				h.settings = append(h.settings, redact.Quote(s.env.Relative(w.path))+" runs where it is, because "+d.obstacle+".")
			}
		}
		if moved[w.path] && !slices.ContainsFunc(edits, func(e document.Edit) bool { return e.At.Start < w.End && w.Start < e.At.End }) {
			edits = append(edits, document.Edit{At: document.Location{Span: w.Span}, New: `"$` + asset.HookFiles + `"/` + shell.Quote(s.env.Relative(w.path))})
		}
	}
	handler := []string{`"command": ` + document.Quote(document.Apply(command, edits))}
	for _, n := range def.Settings {
		if n.Key != "command" && n.Key != "args" {
			if handler = append(handler, document.Quote(n.Key)+": "+n.JSON()); n.Key != "type" {
				h.settings = append(h.settings, redact.Inert(redact.Secrets(n.Key+": "+n.JSON())))
			}
		}
	}
	var sums []string
	for _, name := range slices.Sorted(maps.Keys(pinned)) {
		if sums, s.ofProject = append(sums, fmt.Sprintf(`%s: "%x"`, document.Quote(name), pinned[name])), true; !moved[place.Real(place.Join(s.env.Root, name))] {
			h.Pinned = append(h.Pinned, redact.Inert(name))
		}
	}
	h.Copied, h.Outside = slices.Compact(slices.Sorted(slices.Values(h.Copied))), slices.Compact(slices.Sorted(slices.Values(h.Outside)))
	return fmt.Sprintf(` {"event": %s, "matcher": %s, "handler": {%s}, "pinned": {%s}, "loads": %s}`,
		document.Quote(it.Name), document.Quote(def.Matcher), strings.Join(handler, ", "), strings.Join(sums, ", "), document.QuoteList(loads))
}

// line spells for a shell a command that needs none. The folder stays a variable, as it differs between worktrees.
func (s *scripts) line(l asset.Launch) string {
	var words []string
	for _, word := range l.Words {
		word = shell.Quote(word)
		for name, value := range l.Env {
			word = strings.ReplaceAll(word, strings.Trim(shell.Quote(value), "'"), `'"$`+name+`"'`)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// A word is a place in a command that names a script of the project.
type word struct {
	document.Span
	path string // real
}

// words finds them, and notes in h the programs and scripts that lie elsewhere.
func (s *scripts) words(command string, def *asset.Hook, h *Handler) []word {
	parsed, err := shell.Parse(command, discovery.ShellVars(s.env, s.env.Cwd, def.Launch.Env))
	if err != nil || def.Setting("shell").Str() == "powershell" {
		return nil // what it runs is pinned
	}
	var found []word
	run, dir := map[string]bool{}, s.env.Cwd
	for _, call := range parsed.Calls {
		if program := call.Words[0]; !strings.Contains(program.Text, "/") && !shell.BuiltIn(program.Text) {
			h.Outside = append(h.Outside, "the program "+redact.Quote(program.Source))
		}
		known := true
		for _, op := range call.Operands() {
			path := place.Real(place.Join(dir, op.Text))
			runs := op.Role == shell.Program || op.Role == shell.Source
			switch info, err := os.Stat(path); {
			case op.Role == shell.Folder && call.Words[0].Text == "cd" && !op.Dynamic:
				dir = path
			case op.Role == shell.Folder:
				if known = false; call.Words[0].Text == "cd" {
					dir = ""
				}
			case !runs && (op.Role != shell.Other || !shell.IsCode(op.Text)) || strings.HasPrefix(op.Source, "-") || (!known || dir == "") && !filepath.IsAbs(op.Text):
			case op.Dynamic || err != nil || !info.Mode().IsRegular() || !s.env.InProject(path):
				if runs && (op.Dynamic || strings.Contains(op.Text, "/") || shell.IsCode(op.Text)) {
					h.Outside = append(h.Outside, redact.Quote(op.Source))
				}
			default:
				// Code that is only an operand may be what the hook works on.
				run[path] = run[path] || runs || strings.Contains("/"+s.env.Relative(path), "/hooks/")
				found = append(found, word{document.Span{Start: op.Start, End: op.Start + len(op.Source)}, path})
			}
		}
	}
	return slices.DeleteFunc(found, func(w word) bool { return !run[w.path] })
}

// dependencies are a script with the files beside it that it names, and they in turn.
type dependencies struct {
	files   map[string]script // by real path
	outside []string
	// obstacle says why a copy would not do what the script does.
	obstacle string
}

// moduleType is all that a copy needs of the package.json above it.
const moduleType = `{"type": "module"}` + "\n"

var (
	mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_.@][\pL\pN_.@/-]*`) })
	// A script that climbs from its own place to the project would arrive in the snapshot.
	locates = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`dirname|__file__|import\.meta|BASH_SOURCE|\$\{0`) })
	climbs  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)\.\./\.\.|/\.\.(["')\s]|$)|['"]\.\.['"]|parents\[|parent\.parent|dirname\W+(os\.path\.|path\.)?dirname`)
	})
	requires = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:from|require\(|import\(?)\s*['"]([@\w][^'"]*)`) })
)

func (s *scripts) dependencies(entry string) *dependencies {
	d, total := &dependencies{files: map[string]script{}}, 0
	for _, f := range s.files {
		total += len(f.text)
	}
	for queue := []string{entry}; len(queue) > 0 && len(d.files) <= maxFiles; queue = queue[1:] {
		path := queue[0]
		if _, seen := d.files[path]; seen {
			continue
		}
		text, info, err := document.Read(path, maxFile)
		if _, copied := s.files[filepath.Join(own.Scripts, s.env.Relative(path))]; !copied {
			total += len(text)
		}
		if err != nil {
			d.obstacle = redact.Quote(s.env.Relative(path)) + " cannot be copied: " + document.Cause(err)
			continue
		}
		d.files[path] = script{text, info.Mode()&0o111 != 0}
		switch {
		case holdsSecret(text):
			d.obstacle = "it holds what looks like a credential"
		case locates().MatchString(text) && climbs().MatchString(text):
			d.obstacle = "it finds the project from its own place"
		}
		if (path == entry || shell.IsCode(path) || d.files[path].executable) && !strings.ContainsRune(text, 0) {
			queue = append(queue, s.named(d, path, text)...)
		}
	}
	fresh := slices.DeleteFunc(slices.Collect(maps.Keys(d.files)), func(path string) bool {
		_, copied := s.files[filepath.Join(own.Scripts, s.env.Relative(path))]
		return copied
	})
	if len(s.files)+len(fresh) > maxFiles || total > maxTotal {
		d.obstacle = "with what it loads, the snapshot would pass the limit of " + limits
	}
	return d
}

// named returns the files that a script may load from beside itself, and notes what else it needs.
func (s *scripts) named(d *dependencies, path, text string) (found []string) {
	dir := filepath.Dir(path)
	if ext := filepath.Ext(path); strings.HasSuffix(ext, "js") || strings.HasSuffix(ext, "ts") {
		for _, folder := range place.Chain(s.env.Root, dir) {
			manifest := filepath.Join(folder, "package.json")
			if text, _, _ := document.Read(manifest, discovery.MaxConfig); document.ParseJSON(document.NewFile("", "", text)).Root.Get("type").Str() == "module" {
				d.files[manifest] = cmp.Or(d.files[manifest], script{text: moduleType})
			}
			for _, m := range requires().FindAllStringSubmatch(text, 1024) {
				if _, err := os.Stat(filepath.Join(folder, "node_modules", asset.PackageName(m[1]))); err == nil {
					d.obstacle = "it imports an installed package"
				}
			}
		}
	}
	for _, token := range slices.Compact(slices.Sorted(slices.Values(mention().FindAllString(text, 1<<16)))) {
		_, afterVariable, _ := strings.Cut(token, "/")
		module := strings.ReplaceAll(strings.TrimLeft(token, "."), ".", "/")
		names := []string{token, afterVariable, token + ".js", token + ".ts", token + ".mjs", token + ".cjs", strings.TrimSuffix(token, ".js") + ".ts"}
		if strings.HasSuffix(path, ".py") {
			names = []string{token, afterVariable, module, module + ".py"}
		}
		before := len(found)
		for _, name := range names {
			if strings.Trim(name, "./") != "" && !strings.Contains(name, "node_modules") {
				found = append(found, s.beside(dir, filepath.Join(dir, name))...)
			}
		}
		for _, name := range []string{token, afterVariable} {
			if live := filepath.Join(s.env.Root, name); len(found) == before && strings.Contains(name, "/") && shell.IsCode(name) && live != path && s.env.InProject(live) {
				if _, err := os.Stat(live); err == nil {
					d.outside = append(d.outside, redact.Quote(s.env.Relative(live))+", which "+redact.Quote(filepath.Base(path))+" names")
				}
			}
		}
	}
	return found
}

// beside returns a file of the project, or the code in a folder below dir. Other files are taken only from below dir, and never from the root.
func (s *scripts) beside(dir, path string) (found []string) {
	info, err := os.Stat(path)
	below := dir != s.env.Root && place.Within(dir, path) && filepath.Base(path)[0] != '.' && filepath.Ext(path) != ".log"
	switch {
	case err != nil || !s.env.InProject(place.Real(path)) || !s.env.InProject(path):
	case info.Mode().IsRegular() && (below || shell.IsCode(path)):
		return []string{path}
	case info.IsDir() && below:
		_ = filepath.WalkDir(path, func(path string, e fs.DirEntry, err error) error { // what cannot be read, the script cannot load
			if err != nil || e.Name() == "node_modules" || len(found) > maxFiles {
				return fs.SkipDir
			} else if e.Type().IsRegular() && shell.IsCode(path) {
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}
