package kit

import (
	"slices"
	"strings"
	"time"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

// A Splitter finds the references in a string, in one agent's syntax.
type Splitter func(*document.Node) asset.Value

// Values splits each element of a list.
func (split Splitter) Values(list *document.Node) []asset.Value {
	var values []asset.Value
	for _, n := range list.Elements() {
		values = append(values, split(n))
	}
	return values
}

// Variables splits each member of a map.
func (split Splitter) Variables(table *document.Node) []asset.Variable {
	var vars []asset.Variable
	for _, n := range table.Members() {
		vars = append(vars, asset.Variable{Name: n.Key, Value: split(n)})
	}
	return vars
}

// Split cuts a string at each reference that starts with open and ends with
// "}", and that parse accepts.
func Split(n *document.Node, open string, parse func(inside string) (asset.Part, bool)) asset.Value {
	v := asset.Value{Node: n}
	text, done := n.Str(), 0
	for i := 0; ; {
		start := strings.Index(text[i:], open)
		if start < 0 {
			break
		}
		start += i
		i = start + len(open)
		inside, _, closed := strings.Cut(text[i:min(i+4096, len(text))], "}")
		if part, ok := parse(inside); closed && ok {
			if start > done {
				v.Parts = append(v.Parts, asset.Part{Text: text[done:start]})
			}
			i += len(inside) + 1
			v.Parts, done = append(v.Parts, part), i
		}
	}
	if done < len(text) {
		v.Parts = append(v.Parts, asset.Part{Text: text[done:]})
	}
	return v
}

// ShellStyle reads what is inside ${NAME} or ${NAME:-default}.
func ShellStyle(inside string) (asset.Part, bool) {
	name, fallback, hasDefault := strings.Cut(inside, ":-")
	return asset.Part{Variable: name, Text: fallback, HasDefault: hasDefault}, Identifier(name) && !strings.Contains(fallback, "${")
}

// Duration converts a number of units. Anything else is zero.
func Duration(n *document.Node, unit time.Duration) time.Duration {
	if v := n.Float(); v > 0 {
		return time.Duration(min(v*float64(unit), 1<<62))
	}
	return 0
}

// Server returns the asset of an entry. Keys that the table lacks make it
// limited, since we cannot tell what a newer agent does with them.
func Server(entry *document.Node, fields field.Table, def *asset.Server) *asset.Asset {
	a := &asset.Asset{Kind: asset.KindServer, Name: entry.Key, At: entry.KeyAt(), Extent: entry.Extent().Span, Def: def}
	def.Extra = slices.DeleteFunc(slices.Concat(fields.Select(entry, field.Unsupported), fields.Unknown(entry)), (*document.Node).False)
	a.Unsupport(def.Extra...)
	return a
}

// A Dialect is how one agent takes variables in a server's entry.
type Dialect struct {
	// Advice says how to write a reference, as a sentence.
	Advice string
	// Refer returns edits that put a reference to the variable in place of the
	// text at, which lies in value. It returns nil if the agent has no way.
	Refer func(entry, value *document.Node, at document.Location, variable string) []document.Edit
	// Inherits reports whether the agent defines a variable that we do not see.
	Inherits func(variable string) bool
	// Unset is what the server gets for a variable that is not set.
	Unset string
}

// CheckServer reports what is wrong with the values of a server.
func (d *Dialect) CheckServer(s *discovery.Scan, entry *document.Node, def *asset.Server) {
	d.checkSecrets(s, entry, def)
	words := def.Words()
	operands := shell.Direct(words).Operands()
	// A shell expands what the agent leaves alone.
	viaShell := slices.ContainsFunc(operands, func(op shell.Operand) bool { return op.Role == shell.Inline }) || slices.Contains(words, "/c")
	declared, sources := map[string]bool{}, map[string]bool{}
	for _, v := range def.Env {
		declared[v.Name] = true
	}
	for _, op := range operands {
		sources[op.Text] = sources[op.Text] || op.Role == shell.Source
	}
	for i, v := range def.Command {
		d.checkValue(s, entry, v, func(name string) bool {
			// Proxies such as mcp-remote fill in their arguments from their own environment.
			return viaShell || i > 0 && declared[name]
		})
		checkTilde(s, v, i == 0 || sources[words[i]])
	}
	checkTilde(s, def.Dir, true)
	for _, v := range slices.Concat(def.Env, def.Headers, []asset.Variable{{Value: def.URL}, {Value: def.Dir}}) {
		d.checkValue(s, entry, v.Value, func(string) bool { return false })
		checkTilde(s, v.Value, false)
	}
	if len(words) > 0 && def.Dir.IsLiteral() {
		checkProgram(s, def)
	}
}

func (d *Dialect) checkValue(s *discovery.Scan, entry *document.Node, v asset.Value, expanded func(string) bool) {
	for _, p := range v.Parts {
		if p.Variable != "" && !p.HasDefault && !s.Env.IsSet(p.Variable) && (d.Inherits == nil || !d.Inherits(p.Variable)) {
			s.Findings.Inform("variable-unset", v.Node.Find(p.Variable), "%s is not set here. If %s starts without it, the server gets %s.",
				redact.Quote(p.Variable), s.Adapter.Title, d.Unset)
		}
		if !p.IsLiteral() {
			continue
		}
		text, name := foreignReference(p.Text)
		if text == "" || expanded(name) {
			continue
		}
		shown, _, _ := strings.Cut(text, "-") // a default may be a secret
		if shown != text {
			shown += "-…}"
		}
		f := s.Findings.Warn("variable-literal", v.Node.Find(text), "%s does not expand %s here, so the server gets that very text. %s",
			s.Adapter.Title, redact.Quote(shown), d.Advice)
		if name == "" || f.At.Text() != text {
			continue
		}
		if edits := d.Refer(entry, v.Node, f.At, name); edits != nil && edits[0].New != text {
			f.Fix("Use "+s.Adapter.Title+"'s way to pass "+redact.Quote(name), edits...)
		}
	}
}

// foreignReference finds the first thing in text that some tool would expand.
// Name is the variable, if the reference means no more than that.
func foreignReference(text string) (reference, name string) {
	for i := range len(text) {
		rest := text[i:]
		switch {
		case strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "{env:"):
			inside, _, closed := strings.Cut(rest[:min(len(rest), 256)], "}")
			if !closed {
				continue
			}
			name = strings.TrimPrefix(strings.TrimLeft(inside, "${"), "env:")
			if !Identifier(name) || strings.HasPrefix(name, "workspace") {
				name = ""
			}
			return inside + "}", name
		case rest[0] == '$' && (i == 0 || strings.ContainsRune(" =:/", rune(text[i-1]))):
			n := 1
			for n < len(rest) && (rest[n] == '_' || 'A' <= rest[n] && rest[n] <= 'Z' || n > 1 && '0' <= rest[n] && rest[n] <= '9') {
				n++
			}
			if n > 2 && (n == len(rest) || strings.ContainsRune(" /:@&", rune(rest[n]))) {
				return rest[:n], rest[1:n]
			}
		}
	}
	return "", ""
}

// Identifier reports whether name can be an environment variable's.
func Identifier(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') &&
		!strings.ContainsFunc(name, func(r rune) bool {
			return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
		})
}

// checkTilde reports a path from ~. Many servers expand one in an argument themselves.
func checkTilde(s *discovery.Scan, v asset.Value, fatal bool) {
	if v.Node == nil || !strings.HasPrefix(v.String(), "~/") {
		return
	}
	if at := v.Node.Find("~"); fatal {
		s.Findings.Warn("variable-literal", at, "%s does not expand `~`, so this path is not found and the server does not start.", s.Adapter.Title)
	} else {
		s.Findings.Inform("variable-literal", at, "%s does not expand `~`. This works only if the server does that itself.", s.Adapter.Title)
	}
}

// checkSecrets reports credentials in a file that others get too.
func (d *Dialect) checkSecrets(s *discovery.Scan, entry *document.Node, def *asset.Server) {
	own := VariableName(entry.Key) + "_TOKEN"
	for i, v := range def.Command {
		d.CheckSecret(s, entry, v.Node, i > 0 && redact.SecretFlag(def.Command[i-1].String()), own)
	}
	d.CheckSecret(s, entry, def.URL.Node, false, own)
	for _, v := range def.Env {
		d.CheckSecret(s, entry, v.Node, redact.SecretName(v.Name), VariableName(v.Name))
	}
	for _, v := range def.Headers {
		d.CheckSecret(s, entry, v.Node, redact.SecretName(v.Name), own)
	}
}

// CheckSecret reports a credential in one value. Named says that its key or
// flag announces one; variable is what the repair calls it.
func (d *Dialect) CheckSecret(s *discovery.Scan, entry, n *document.Node, named bool, variable string) {
	text := n.Str()
	secret := ""
	for _, m := range redact.Find(text) {
		if m.Sure && secret == "" {
			secret = text[m.Start:m.End]
		}
	}
	if secret == "" && named && redact.Credential(text) && !strings.ContainsAny(text, "{}") {
		secret = text
	}
	if secret == "" || !s.Shared(n.File.Path) {
		return
	}
	f := s.Findings.Warn("literal-secret", n.Find(secret),
		"This looks like a secret, and everyone who clones the project gets this file. Let %s take it from a variable, and replace the secret if it was ever committed.", s.Adapter.Title)
	if entry != nil && f.At.Text() == secret {
		if edits := d.Refer(entry, n, f.At, variable); edits != nil {
			f.Fix("Take the secret from the variable "+redact.Quote(variable), edits...)
		}
	}
}

// VariableName turns a name into that of an environment variable.
func VariableName(name string) string {
	name = strings.Map(func(r rune) rune {
		if Identifier("_" + string(r)) {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
	if !Identifier(name) {
		return "MCP_" + name
	}
	return name
}

// Off lowers the findings from index on to hints, but for secrets: a definition
// that is switched off does no harm.
func Off(findings finding.List, index int) {
	for _, f := range findings[index:] {
		if f.Code != "literal-secret" {
			f.Severity = finding.Hint
		}
	}
}

// Reference returns the first thing in text that looks like a variable or a home path.
func Reference(text string) string {
	if reference, _ := foreignReference(text); reference != "" {
		return reference
	}
	if strings.Contains(text, ":~/") || strings.HasPrefix(text, "~/") && strings.Contains(text, ":") {
		return "~"
	}
	return ""
}

// HoldsSecret reports whether a value has anything in it that may be a credential.
func HoldsSecret(n *document.Node) bool { return len(redact.Find(n.Text())) > 0 }
