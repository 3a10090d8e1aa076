package kit

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
)

// alone accepts a mention that has a line to itself.
func alone(ref discovery.Ref) bool {
	f := ref.At.File
	return (ref.At.Start == f.Top().Start || f.Text[ref.At.Start-1] == '\n') && strings.TrimSpace(f.LineAt(ref.At.Start).Text()) == ref.At.Text()
}

// Attachments returns the files that the body of a prompt mentions.
func Attachments(u *discovery.Unit) []discovery.Ref {
	refs := Mentions(u.File, u.Body, func(ref discovery.Ref) bool { return NamesDocument(ref.Target) })
	for i := range refs {
		refs[i].Target = strings.Clone(refs[i].Target) // the body is about to be released
	}
	return refs
}

// CheckAttachments reports those that are missing, when their paths start at dir.
func CheckAttachments(s *discovery.Scan, u *discovery.Unit, dir, called string) {
	for _, ref := range u.Refs {
		path, beside := s.Env.Expand(dir, ref.Target), s.Env.Expand(filepath.Dir(u.File.Path), ref.Target)
		if s.Stat(path).Exists() {
			s.Link(ref.At, path)
			continue
		}
		f := s.Findings.Warn("import-missing", ref.At, "%s attaches nothing. The path starts at %s.", s.Adapter.Title, called).Because("%s does not exist.", s.Quote(path))
		// A personal prompt serves many projects, and the model finds a skill's own files by itself.
		if !s.Env.InProject(u.File.Path) || filepath.Base(u.File.Path) == "SKILL.md" || !s.Shared(path) {
			f.Severity = finding.Information
		}
		if s.Stat(beside).IsFile() {
			s.Link(ref.At, beside)
		}
	}
}

// Mentions returns the @path words in the running text from offset on that wanted accepts, or with nil all.
func Mentions(f *document.File, offset int, wanted func(discovery.Ref) bool) []discovery.Ref {
	// Parsing the Markdown costs far more than looking for candidates first.
	var candidates []discovery.Ref
	for i := offset; len(candidates) < 4096; {
		n := strings.IndexByte(f.Text[i:], '@')
		if n < 0 {
			break
		}
		ref, ok := mention(f, i+n)
		i += n + max(ref.At.End-ref.At.Start, 1)
		if ok && (wanted == nil || wanted(ref)) {
			candidates = append(candidates, ref)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	var refs []discovery.Ref
	prose := document.Prose(f, max(offset, f.Top().Start))
	for _, ref := range candidates {
		for len(prose) > 0 && prose[0].End <= ref.At.Start {
			prose = prose[1:]
		}
		if len(prose) == 0 || prose[0].Start > ref.At.Start {
			continue
		}
		// Markup ends a word as white space does, as in **@a.md**.
		before, _ := utf8.DecodeLastRuneInString(f.Text[prose[0].Start:ref.At.Start])
		ref, _ = mention(document.NewFile("", "", f.Text[:prose[0].End]), ref.At.Start)
		ref.At.File = f
		if ref.Loose = ref.Loose || ref.At.Start > prose[0].Start && !unicode.IsSpace(before); ref.Target != "" {
			refs = append(refs, ref)
		}
	}
	return refs
}

// mention reads the word that starts with the @ at offset.
func mention(f *document.File, offset int) (discovery.Ref, bool) {
	before, _ := utf8.DecodeLastRuneInString(f.Text[:offset])
	if before == '`' || before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before)) {
		return discovery.Ref{}, false
	}
	word := f.Text[offset+1 : min(offset+1024, len(f.Text))]
	if quoted, ok := strings.CutPrefix(word, `"`); ok {
		target, _, closed := strings.Cut(quoted, `"`)
		if !closed {
			return discovery.Ref{}, false
		}
		return discovery.Ref{At: f.At(offset, offset+len(target)+len(`@""`)), Target: target, Loose: true}, true
	}
	for i, r := range word {
		if unicode.IsSpace(r) && (r != ' ' || i == 0 || word[i-1] != '\\') {
			word = word[:i]
			break
		}
	}
	word, _, _ = strings.Cut(word, "#")
	word = strings.TrimRight(word, ".,:;?!)")
	first, _ := utf8.DecodeRuneInString(word)
	if word == "" || word == "/" || !unicode.IsLetter(first) && !unicode.IsDigit(first) && !strings.ContainsRune("./~_-", first) {
		return discovery.Ref{}, false
	}
	loose := first >= utf8.RuneSelf
	if before, after, ok := strings.Cut(word, ".md"); ok && after != "" && after[0] >= utf8.RuneSelf {
		word, loose = before+".md", true
	}
	return discovery.Ref{At: f.At(offset, offset+1+len(word)), Target: strings.ReplaceAll(word, `\ `, " "), Loose: loose}, true
}

// NamesDocument reports whether a mention is surely meant as a file, and is no
// package, handle, decorator or path alias.
func NamesDocument(target string) bool {
	if strings.ContainsAny(target, "*<>{}$[]") {
		return false
	}
	switch ext := path.Ext(target); {
	case slices.Contains([]string{".md", ".mdx", ".mdc", ".txt"}, ext):
		return true
	case strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../"):
		return ext != ""
	default:
		return !strings.Contains(target, "/") && slices.Contains([]string{".json", ".yaml", ".yml", ".toml"}, ext)
	}
}

// Unexpanded reports the imports of a file whose agent follows none. Such a
// file is often shared with an agent that does, so this is only a hint unless
// the imports are all that the file has.
func Unexpanded(s *discovery.Scan, u *discovery.Unit, loaded func(realPath string) bool) {
	rest, first := strings.TrimPrefix(u.File.Text, document.BOM), -1
	for i, ref := range u.Refs {
		target := s.Env.Expand(filepath.Dir(u.File.Real), ref.Target)
		if e := s.Stat(target); e.IsFile() && !loaded(e.Real) && first < 0 {
			first = i
		}
		if len(rest) < 4096 {
			rest = strings.Replace(rest, ref.At.Text(), "", 1)
		}
	}
	if first < 0 {
		return
	}
	ref := u.Refs[first]
	f := s.Findings.Hint("import-ignored", ref.At, "%s follows no imports, so it gets this line but not the text of %s.", s.Adapter.Title, redact.Quote(ref.Target))
	if strings.TrimSpace(rest) == "" && filepath.Base(u.File.Path) != "CLAUDE.md" {
		f.Severity = finding.Warning
	}
}
