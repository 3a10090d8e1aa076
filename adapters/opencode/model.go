package opencode

import (
	"cmp"
	"strings"

	"obf-sidecar/workspace/asset"
)

// listModels lists those of the user's own files. A project could send a prompt, and a key, anywhere.
func (l *loader) listModels() {
	for _, provider := range l.own.Get("provider").Members() {
		key, endpoint := split(provider.Get("options", "apiKey")), split(provider.Get("options", "baseURL"))
		for _, n := range provider.Get("models").Members() {
			m := asset.Model{Provider: provider.Key, Name: cmp.Or(n.Get("id").Str(), n.Key), At: n.KeyAt(), HasKey: provider.Get("options", "headers") != nil}
			// Its other packages speak other protocols.
			if speaker := provider.Get("npm").Str(); endpoint.IsLiteral() && (speaker == "" || strings.Contains(speaker, "openai")) {
				m.Endpoint = endpoint.String()
			}
			if len(key.Parts) == 1 && key.Parts[0].Variable != "" {
				m.KeyEnv = key.Parts[0].Variable
			} else if names := provider.Get("env").Strings(); key.Parts == nil && names != nil {
				m.KeyEnv = names[0]
			} else {
				m.HasKey = m.HasKey || key.Parts != nil
			}
			l.Models = append(l.Models, m)
		}
	}
}
