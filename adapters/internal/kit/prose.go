package kit

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// Instruction returns the asset for an instruction file whose text starts at body.
func Instruction(u *discovery.Unit, body int) *asset.Asset {
	def := &asset.Instruction{Body: asset.FileBody(u.File, body)}
	return &asset.Asset{
		Kind: asset.KindInstruction, Name: filepath.Base(u.File.Path), At: u.File.Top(), Extent: Whole(u.File),
		Context: u.File.Size - body, Def: def,
	}
}

// Aside reports whether a nested file lies where nobody starts an agent: in a
// skill or another dot folder, or in a translation below docs/.
func Aside(env *place.Env, file string) bool {
	names := strings.Split(env.Display(filepath.Dir(file)), "/")
	return names[0] == "docs" && len(names) > 1 || slices.ContainsFunc(names, func(name string) bool { return len(name) > 2 && name[0] == '.' })
}

// Verbatim returns the reader of an agent that sends instruction files as they are.
func Verbatim(agent string) *discovery.Reader {
	return &discovery.Reader{Limit: discovery.MaxInstruction, Prose: true, Parse: func(u *discovery.Unit, _ *place.Env) {
		a := Instruction(u, 0)
		if u.File.Blank() {
			a.Set(asset.Invalid, "empty", "The file is empty.")
		}
		u.Assets = append(u.Assets, a)
		u.Refs = Mentions(u.File, 0, alone)
		Invisible(u, agent)
	}}
}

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

// Flattened reports a link that was checked out as a file which holds its
// target's name, as git does on Windows. It returns the target.
func Flattened(s *discovery.Scan, f *document.File) (*finding.Finding, string) {
	text := strings.TrimSpace(f.Text)
	if text == "" || f.Size > 255 || strings.ContainsAny(text, "\n@#") || !strings.ContainsAny(text, "./") {
		return nil, ""
	}
	target := s.Stat(place.Join(filepath.Dir(f.Path), text))
	if !target.Exists() || target.Real == f.Real {
		return nil, ""
	}
	return s.Findings.Warn("link-flattened", f.Top(), "%s gets only that name.", s.Adapter.Title).
		Because("This looks like a link to %s that was checked out as a plain file.", redact.Quote(text)), target.Real
}

// BrokenFolder reports a folder of definitions that is a flattened or dangling link.
func BrokenFolder(s *discovery.Scan, path string) {
	switch e := s.Stat(path); {
	case e.IsFile():
		if u := s.Peek(path, discovery.Text); u != nil {
			Flattened(s, u.File)
		}
	case e.Link && !e.Exists():
		s.Findings.Inform("link-dangling", s.Whole(path), "%s passes over it.", s.Adapter.Title).Because("This link leads nowhere.")
	}
}

// Invisible reports characters that a model reads but a reviewer does not see.
// Those that scripts and emoji need are left alone.
func Invisible(u *discovery.Unit, agent string) {
	text := u.File.Text
	// Every character of interest starts with one of these bytes.
	if !strings.Contains(text, "\xe2\x80") && !strings.Contains(text, "\xe2\x81") && strings.IndexByte(text, 0xf3) < 0 {
		return
	}
	var runs []document.Edit
	flag := false // in the tags of an emoji flag
	harmful := -1
	for i, r := range text {
		tag := 0xe0000 <= r && r <= 0xe007f
		flag = r == '🏴' || flag && tag && i >= 4 && strings.Contains(text[max(i-28, 0):i], "🏴")
		reorders := 0x202d <= r && r <= 0x202e
		blank := r == 0x200b || 0x2060 <= r && r <= 0x2064 || 0x202a <= r && r <= 0x202b || 0x2066 <= r && r <= 0x2068 || 0xe0100 <= r && r <= 0xe01ef
		if flag || !tag && !reorders && !blank {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last].At.End == i {
			runs[last].At.End += utf8.RuneLen(r)
		} else {
			runs = append(runs, document.Edit{At: u.File.At(i, i+utf8.RuneLen(r))})
		}
		// One zero-width space comes from pasting; a run of them can carry a message.
		if last := runs[len(runs)-1].At; harmful < 0 && (tag || reorders || last.End-last.Start >= 12) {
			harmful = len(runs) - 1
		}
		if len(runs) == 4096 { // the fix can be taken again for the rest
			harmful = max(harmful, 0)
			break
		}
	}
	if len(runs) == 0 {
		return
	}
	at := runs[max(harmful, 0)].At
	first, _ := utf8.DecodeRuneInString(at.Text())
	f := u.Findings.Warn("invisible-characters", at, "%s sends them to the model.", agent).
		Because("There are characters here that a reader does not see, such as U+%04X.", first).Fix("Remove the invisible characters", runs...)
	if harmful < 0 {
		f.Severity = finding.Information
	}
}
