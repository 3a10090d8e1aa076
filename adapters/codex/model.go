package codex

import (
	"cmp"
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// models lists those of the user's own layers whose endpoint they spell out.
func (l *loader) models() {
	for _, settings := range append([]*document.Node{l.own}, l.own.Get("profiles").Members()...) {
		model := settings.Get("model")
		name := cmp.Or(settings.Get("model_provider").Str(), l.own.Get("model_provider").Str())
		provider := l.own.Get("model_providers", name)
		m := asset.Model{Provider: name, Name: model.Str(), Endpoint: provider.Get("base_url").Str(), KeyEnv: provider.Get("env_key").Str(),
			HasKey: slices.ContainsFunc([]string{"experimental_bearer_token", "http_headers", "env_http_headers", "query_params", "auth"}, func(key string) bool { return provider.Get(key) != nil })}
		if m.Name != "" {
			m.At = model.Location
			l.Models = append(l.Models, m)
		}
	}
}
