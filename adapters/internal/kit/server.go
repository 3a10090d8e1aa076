package kit

import (
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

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

// Off lowers the findings from index on to hints, but for secrets: a definition
// that is switched off does no harm.
func Off(findings finding.List, index int) {
	for _, f := range findings[index:] {
		if f.Code != "literal-secret" {
			f.Severity = finding.Hint
		}
	}
}
