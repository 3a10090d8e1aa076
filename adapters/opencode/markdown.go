package opencode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

func repair(indented bool, key, value string) bool {
	return !indented && kit.Identifier(key) && strings.Contains(value, ":") && !strings.ContainsAny(value[:1], `"'`)
}

// parseMarkdown reads a definition of the kind, and returns its asset without a
// Def. Lost is what broken front matter costs one that still loads; where it is
// empty, the file is dropped. A wrong type has the effect mistyped.
func parseMarkdown(u *discovery.Unit, kind asset.Kind, t *field.Type, lost, mistyped string) *asset.Asset {
	dialect := document.Dialect{Fence: document.FenceLineStart, Tabs: true, Repair: repair}
	if strings.HasPrefix(u.File.Text, document.BOM) {
		dialect.Repair = nil
	}
	m := document.ParseMarkdown(u.File, dialect)
	a := &asset.Asset{Kind: kind, At: u.File.Top(), Extent: kit.Whole(u.File)}
	u.Schema, u.Assets = t, append(u.Assets, a)
	kit.Invisible(u, agent)
	dropped := agent + " drops this " + kind.Noun() + "."
	severity, effect := finding.Warning, agent+" "+lost
	// A repeated key is an error there too, and so sets off the repair.
	repairs := len(m.Repeats) > 0 && dialect.Repair != nil && slices.ContainsFunc(strings.Split(u.File.Text[m.Head.Start:m.Head.End], "\n"), func(line string) bool {
		key, value, _ := strings.Cut(line, ":")
		return repair(false, key, strings.TrimSpace(value))
	})
	if lost == "" || m.Repaired || repairs {
		severity, effect = finding.Error, dropped
	}
	switch language := strings.ToLower(m.Language); {
	case language == "js" || language == "javascript":
		u.Body = m.Body
		u.Findings.Warn("front-matter-executed", u.File.Top(), "%s runs this front matter as JavaScript whenever it starts, without asking.", agent)
		a.Withhold("front-matter-executed", "Its front matter is code.")
		return a
	case !slices.Contains([]string{"", "yaml", "yml", "json"}, language):
		u.Rejected = severity == finding.Error
		u.Findings.Add(severity, "front-matter-invalid", u.File.Top(), "%s", effect).Because("Text after the opening dashes is taken for the name of a language.")
	case kit.FrontMatterFault(u, m, severity, effect):
		u.Rejected = severity == finding.Error
	case len(m.Repeats) > 0:
		u.Rejected = severity == finding.Error
		u.Findings.Add(severity, "duplicate-key", m.Repeats[0].Kept.KeyAt(), "%s", effect).Because("The key %s comes twice.", redact.Quote(m.Repeats[0].Kept.Key))
	default:
		if u.Body = m.Body; m.Root.Is(document.Map) {
			u.Root = m.Root
		}
		u.Rejected = !kit.Typed(&u.Findings, t, u.Root, mistyped)
		u.Fatal = u.Rejected && mistyped == noStart
		t.Fields.ReportKeys(&u.Findings, agent, u.Root, false)
		kit.CutShort(u, u.Root.Get("description"), agent)
	}
	a.At, a.Name, a.Description = kit.NameAt(u), u.Root.Get("name").Str(), u.Root.Get("description").Str()
	if name := u.Root.Get("name"); name.Is(document.Number) {
		a.Name = name.Value
	}
	if u.Rejected {
		a.Set(asset.Invalid, "invalid", "Its front matter is malformed.")
	}
	return a
}

// readMarkdown adds the files of a folder's singular and plural subfolder as the parts that they are.
func (l *loader) readMarkdown(f folder, singular string, reader *discovery.Reader, into *kit.Layered) {
	search, key := discovery.Search{Depth: -1, Suffix: ".md"}, "prompt"
	switch reader {
	case modeReader:
		search.Depth = 0
	case commandReader:
		key = "template"
	}
	type file struct {
		*discovery.Unit
		*asset.Asset
	}
	var files []file
	index := map[string]int{}
	for _, dir := range []string{filepath.Join(f.path, singular), filepath.Join(f.path, singular+"s")} {
		kit.BrokenFolder(l.Scan, dir)
		for _, found := range l.Find(dir, search) {
			name, ok := strings.CutSuffix(found.Rel, ".md")
			if !ok {
				continue
			}
			u := l.Read(found.Path, reader)
			if u == nil || len(u.Assets) == 0 {
				continue
			}
			a := *u.Assets[0]
			if a.Name == "" {
				a.Name = name
			}
			if u.Fatal {
				l.Block(u.File)
			}
			if i, twice := index[a.Name]; u.Rejected {
				l.Add(&a, f.scope)
			} else if twice {
				kit.Race(l.Scan, l.Add(files[i].Asset, f.scope), &a)
				files[i] = file{u, &a}
			} else {
				index[a.Name], files = len(files), append(files, file{u, &a})
			}
		}
	}
	for _, file := range files {
		sum := file.Digest()
		body := &document.Node{Key: key, Kind: document.String, Value: string(sum[:]), Location: file.At}
		part := &document.Node{Key: file.Name, Kind: document.Map, Location: file.At, Items: []*document.Node{body}}
		for _, n := range file.Root.Members() {
			if n.Key != key && (n.Key != "mode" || reader != modeReader) {
				part.Items = append(part.Items, n)
			}
		}
		if reader == modeReader {
			part.Items = append(part.Items, primary(file.At))
		}
		l.markdown[body] = file.Asset
		into.Add(part, f.scope)
	}
}

func primary(at document.Location) *document.Node {
	return &document.Node{Key: "mode", Kind: document.String, Value: "primary", Location: at}
}

// merged returns the header of a definition made of parts, with the file that holds its prompt, if one does.
func (l *loader) merged(kind asset.Kind, n, prompt *document.Node) (a, file *asset.Asset) {
	a = &asset.Asset{Kind: kind, Name: n.Key, At: n.KeyAt(), Extent: n.Extent().Span, Description: n.Get("description").Str(), Native: asset.Loads}
	if file = l.markdown[prompt]; file != nil {
		if a.Withheld = file.Withheld; file.At.File == a.At.File {
			a.Extent = file.Extent
		}
	}
	return a, file
}

// checkModel reports a model that names no provider.
func (l *loader) checkModel(n *document.Node) {
	if name := n.Str(); name != "" && !strings.Contains(name, "/") && split(n).IsLiteral() {
		l.Findings.Warn("reference-unknown", n.Location, "%s names a model as `provider/model`, so this one loads and then fails on use.", agent)
	}
}
