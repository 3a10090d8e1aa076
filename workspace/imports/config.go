package imports

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

const skillFile = "SKILL.md"

func (r *run) planConfig(p *Plan) error {
	p.Target = r.env.Display(r.env.ConfigDir())
	found, err := r.configCopies()
	if err != nil {
		return err
	}
	copies := r.indexCopies(found)
	claimed := map[string]*Candidate{}
	for _, set := range r.originals(asset.KindInstruction, asset.KindSkill, asset.KindCommand, asset.KindReference) {
		c, origin := r.candidate(set)
		it := set[0]
		c.Field, p.Candidates = it.Key(), append(p.Candidates, c)
		ofProject := r.Scope == asset.Project || r.Scope == "" && c.Scope != asset.User
		path := r.place(it, origin, ofProject)
		files := r.content(c, set, path)
		origin.Sum = contentSum(path, files)
		r.digest.Strings(origin.Sum)
		reach := "all your projects"
		if ofProject {
			reach = "this project"
		}
		c.Value = document.ByteCount(int64(len(files[path]))) + ", for " + reach
		c.apply = func() error {
			if r.file(path).exists {
				return fault.New(fault.Conflict, "Two of the selected fields are both %s. Select one of them.", redact.Quote(c.Field))
			}
			files[path] = "---\n" + own.OriginKey + ": " + spell(origin) + strings.TrimPrefix(files[path], "---")
			for name, text := range files {
				r.write(name, text)
			}
			return nil
		}
		if copied := copies.of(c); copied != nil {
			c.Present = "its copy, in " + copied.Path
			c.against(copied, !copied.Updatable && (copied.origin.Sum == origin.Sum || !c.Open()), c.apply)
		} else if present := r.present(it, files, ofProject); present != "" && c.Open() {
			c.set(Clash, "present", "The field has a value, which is never overwritten.").Present = present
		} else if other := claimed[path]; other != nil && c.Open() {
			for _, rival := range []*Candidate{c, other} {
				rival.set(Eligible, "rival", "Another candidate is for the same field, so neither is taken unless you select it.").byName = true
			}
		} else if c.Open() {
			claimed[path] = c
		}
	}
	return r.planModels(p, copies)
}

// place returns the file of a field. Instructions add up, so each has one of its own.
func (r *run) place(it *snapshot.Item, origin *asset.Origin, ofProject bool) string {
	name := asset.ToolName(it.Name)
	if it.Kind == asset.KindInstruction {
		name = discovery.ShortID(fmt.Sprintf("%.60s", asset.ToolName(strings.TrimSuffix(it.Name, ".md"))), origin.Candidate, origin.Project)
	} else if name != it.Name || len(name) > 60 || strings.EqualFold(name, "readme") {
		name = discovery.ShortID(fmt.Sprintf("%.60s", name), it.Name)
	}
	if it.Kind == asset.KindSkill {
		return filepath.Join(own.Content(r.env, ofProject), own.Folder(it.Kind), name, skillFile)
	}
	return filepath.Join(own.Content(r.env, ofProject), own.Folder(it.Kind), name+".md")
}

// present describes what the target has for a field, or returns "".
func (r *run) present(it *snapshot.Item, files map[string]string, ofProject bool) string {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if r.file(path).exists {
			return document.ByteCount(int64(len(r.file(path).text))) + " in " + r.env.Display(path)
		}
	}
	for _, other := range r.snap.Named(it.Kind, it.Name) {
		if other.Own() && it.Kind != asset.KindInstruction && place.Within(own.Content(r.env, ofProject), other.At.File.Path) {
			return document.ByteCount(int64(other.At.File.Size)) + " in " + other.Path
		}
	}
	return ""
}

// content returns the files of a copy by their paths. If it would not mean the same, the candidate says so.
func (r *run) content(c *Candidate, set []*snapshot.Item, path string) map[string]string {
	it, files := set[0], map[string]string{}
	refuse := func(code, message string) {
		if c.Open() {
			disposition := Unsupported
			if code == "holds-secret" {
				disposition = NeedsSetup
			}
			c.set(disposition, code, message)
		}
	}
	var body string
	var err error
	if b := asset.BodyOf(it.Def); b != nil && c.Open() {
		if body, err = b.Text(); err != nil {
			refuse("changed", "It has changed just now.")
		}
	}
	head, limit := "name: "+redact.JSON(document.Quote(it.Name))+"\n", discovery.MaxDefinition
	if it.Description != "" {
		head += "description: " + redact.JSON(document.Quote(it.Description)) + "\n"
	}
	if slices.ContainsFunc(set, func(m *snapshot.Item) bool { return m.Manual }) {
		head += "manual: true\n"
	}
	switch def := it.Def.(type) {
	case *asset.Reference:
		head += "path: " + redact.JSON(document.Quote(def.Path)) + "\n"
	case *asset.Instruction:
		paths, reach := def.Paths, it.Reach(r.env)
		if limit = discovery.MaxInstruction; it.Native == asset.OnDemand && reach != r.env.Root {
			if paths != nil || strings.ContainsAny(r.env.Relative(reach), `*?[]{}\`) {
				refuse("nested-paths", "Its patterns start at a folder below the root.")
			}
			paths = []string{"/" + r.env.Relative(reach) + "/**"}
		}
		if paths != nil {
			head += "paths: " + redact.JSON(document.QuoteList(paths)) + "\n"
		}
	case *asset.Command:
		if len(def.Shell) > 0 || def.Task != nil {
			refuse("runs", "It runs a shell or an agent, and only text is imported.")
		} else if !fillsAlike(def, r.native().Syntax, body) {
			refuse("syntax-differs", "Its placeholders mean something else in obf-sidecar's own commands.")
		}
	case *asset.Skill:
		if dir := filepath.Dir(it.At.File.Real); c.Open() && place.Real(filepath.Dir(it.At.File.Path)) == dir && !skillFiles(dir, filepath.Dir(path), files) {
			refuse("limit-exceeded", "Its folder is past the limit of "+limits+".")
		}
	}
	if files[path] = "---\n" + head + "---\n" + body + "\n"; len(files[path]) > limit-4096 || !utf8.ValidString(files[path]) {
		refuse("limit-exceeded", "It is too large, or not UTF-8.")
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(files)), holdsSecret) {
		refuse("holds-secret", "It holds what looks like a credential.")
	}
	return files
}

// fillsAlike reports whether a template gives the same prompt in another syntax.
func fillsAlike(def *asset.Command, other *asset.Syntax, template string) bool {
	return len(other.Directives(template)) == 0 && !slices.ContainsFunc([]string{"", "a b c d e f g h i j k"}, func(arguments string) bool {
		theirs, _ := def.Syntax.Filler(def, template, arguments)
		ours, _ := other.Filler(&asset.Command{}, template, arguments)
		return theirs(template, true) != ours(template, true)
	})
}

// skillFiles adds the text files of a skill's folder as they would lie in another, and reports whether they are within the limits.
func skillFiles(from, to string, into map[string]string) bool {
	total := 0
	return filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != from && d.IsDir() && (d.Name()[0] == '.' || d.Name() == "node_modules"):
			return fs.SkipDir
		case !d.Type().IsRegular() || d.Name()[0] == '.' || d.Name() == skillFile:
			return nil
		}
		if text, _, err := document.Read(path, discovery.MaxDefinition); err == nil && utf8.ValidString(text) { // no other could be served
			into[to+path[len(from):]], total = text, total+len(text)
		}
		if len(into) > maxFiles || total > maxTotal {
			return os.ErrInvalid
		}
		return nil
	}) == nil
}

// contentSum is the same wherever a copy lies.
func contentSum(main string, files map[string]string) string {
	var d asset.Digest
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name := ""
		if path != main {
			name = strings.TrimPrefix(path, filepath.Dir(main))
		}
		d.Strings(name, document.Normalize(files[path]))
	}
	return short(&d)
}

func (r *run) configCopies() ([]*Copy, error) {
	var copies []*Copy
	for _, it := range r.snap.Items {
		if it.Origin == nil || it.Kind.Import() != Config {
			continue
		}
		path, files := it.At.File.Path, map[string]string{}
		if it.Kind == asset.KindSkill {
			skillFiles(filepath.Dir(path), filepath.Dir(path), files)
		}
		// The origin is the second line, unless the user has moved it.
		if lines := strings.SplitAfterN(r.file(path).text, "\n", 3); len(lines) == 3 {
			files[path] = lines[0] + lines[2]
		}
		c := r.newCopy(Config, it.Origin, it.Key(), path)
		c.Edited, c.undo = contentSum(path, files) != it.Origin.Sum, func() error {
			for name := range files {
				r.remove(name)
			}
			return nil
		}
		copies = append(copies, c)
	}
	models, err := r.modelCopies()
	return append(copies, models...), err
}
