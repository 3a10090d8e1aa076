package kit

import (
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
)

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

// HoldsSecret reports whether a value has anything in it that may be a credential.
func HoldsSecret(n *document.Node) bool { return len(redact.Find(n.Text())) > 0 }
