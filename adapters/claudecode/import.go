package claudecode

import (
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

const maxHops = 4

// textExtensions are the files that an import loads, besides those with no extension.
const textExtensions = " .md .txt .text .json .yaml .yml .toml .xml .csv .html .htm .css .scss .sass .less .js .ts .tsx .jsx .mjs .cjs .mts .cts" +
	" .py .pyi .pyw .rb .erb .rake .go .rs .java .kt .kts .scala .c .cpp .cc .cxx .h .hpp .hxx .cs .swift .sh .bash .zsh .fish .ps1 .bat .cmd" +
	" .env .ini .cfg .conf .config .properties .sql .graphql .gql .proto .vue .svelte .astro .ejs .hbs .pug .jade .php .pl .pm .lua .r .dart" +
	" .ex .exs .erl .hrl .clj .cljs .cljc .edn .hs .lhs .elm .ml .mli .f .f90 .f95 .for .cmake .make .makefile .gradle .sbt" +
	" .rst .adoc .asciidoc .org .tex .latex .lock .log .diff .patch "

func importable(path string) bool {
	ext := filepath.Ext(strings.TrimPrefix(filepath.Base(path), "."))
	return ext == "" || strings.Contains(textExtensions, " "+strings.ToLower(ext)+" ")
}

// imports follows the @path mentions of a file. They start at the real file, not at a link to it.
func (m *memory) imports(u *discovery.Unit, scope asset.Scope, native asset.Native, hop int) {
	if scope == asset.Local && m.Env.InProject(u.File.Path) {
		scope = asset.Project // whatever it is called, a repository can ship it
	}
	for _, ref := range u.Refs {
		path := m.Env.Expand(filepath.Dir(u.File.Real), ref.Target)
		e := m.Stat(path)
		if e.IsFile() {
			m.Link(ref.At, path)
		}
		switch {
		case !e.Exists():
			m.missing(u, ref, path)
		case !e.IsFile() || m.seen[e.Real] != nil && m.seen[e.Real].Why.Code != "path-scoped":
		case ref.Loose:
			m.Findings.Warn("import-ignored", ref.At, "%s does not take this as an import, so it does not load %s. An import stands between spaces, without quotes, and starts with `./` or an ASCII letter.",
				agent, m.Quote(path))
		case !importable(path):
			m.Findings.Warn("import-ignored", ref.At, "%s imports no %s files, so it does not load this one.", agent, redact.Quote(filepath.Ext(path)))
		case hop > maxHops:
			m.tooDeep = append(m.tooDeep, discovery.Ref{At: ref.At, Target: path})
		case m.needsApproval(path, scope):
			m.unapproved(path, scope, ref.At)
		default:
			if _, imported := m.one(path, instructionReader, scope, native); imported != nil {
				m.imports(imported, scope, native, hop+1)
			}
		}
	}
}

func (m *memory) needsApproval(path string, scope asset.Scope) bool {
	return scope != asset.User && !place.Within(m.Env.Cwd, m.Stat(path).Real) && !m.project.Get("hasClaudeMdExternalIncludesApproved").True()
}

// unapproved lists a file outside the workspace folder. It stays out of seen,
// because the walk may still come to it.
func (m *memory) unapproved(path string, scope asset.Scope, from document.Location) {
	if u := m.Peek(path, instructionReader); u != nil && len(u.Assets) > 0 {
		m.Add(u.Assets[0], scope).Set(asset.Untrusted, "agent-untrusted", agent+" awaits approval of imports from outside its folder.")
		m.Findings.Inform("agent-untrusted", from, "%s lies outside the folder where %s starts, so it is left out until the user approves external imports there.", m.Quote(path), agent)
	}
}

func (m *memory) missing(u *discovery.Unit, ref discovery.Ref, path string) {
	if ref.Loose || !kit.NamesDocument(ref.Target) {
		return
	}
	f := m.Findings.Warn("import-missing", ref.At, "%s passes over the import.", agent).Because("%s does not exist.", m.Quote(path))
	if m.Env.InProject(u.File.Path) && (strings.HasPrefix(ref.Target, "~") || m.Env.InProject(path) && !m.Shared(path)) {
		f.Severity = finding.Information // each person is meant to bring their own
	}
	fixed := ""
	if near := kit.NearFile(m.Scan, path); near != "" {
		fixed = strings.TrimSuffix(ref.Target, filepath.Base(path)) + near
	} else if fromRoot := filepath.Join(m.Env.Root, ref.Target); m.Stat(fromRoot).IsFile() {
		fixed, _ = filepath.Rel(filepath.Dir(u.File.Real), fromRoot) // both are absolute
		f.Message += " An import starts at the folder of the file that holds it."
	}
	if fixed != "" && importable(fixed) {
		fixed = "@" + strings.ReplaceAll(filepath.ToSlash(fixed), " ", `\ `)
		f.Replace("Change it to "+redact.Quote(fixed), fixed)
	}
}

func (m *memory) reportTooDeep() {
	for _, ref := range slices.DeleteFunc(m.tooDeep, func(ref discovery.Ref) bool { return m.seen[m.Stat(ref.Target).Real] != nil }) {
		m.Findings.Warn("import-ignored", ref.At, "%s follows imports for four hops and this is the fifth, so it does not load %s.", agent, m.Quote(ref.Target))
	}
}
