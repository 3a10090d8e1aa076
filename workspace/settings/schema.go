package settings

import (
	"slices"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// Values are the settings in force.
type Values struct {
	Watch struct {
		QuietMS int `mapstructure:"quiet_ms"`
	}
	Diagnostics struct{ Silence []Silence }
	Policy      Policy
	Agents      struct {
		Primary string
		Models  []Model
	}
}

// A Silence hides findings with one of its codes, in all files or those that match.
type Silence struct {
	Codes []string
	Paths []string
}

// A Model is an endpoint that agents may be bound to.
type Model struct {
	ID, Provider, Name, Endpoint string
	KeyEnv                       string `mapstructure:"key_env"`
	APIKey                       string `mapstructure:"api_key"`
}

// defaults are by path. Names that users choose are values and never keys,
// because viper folds the case of keys and splits them at dots.
var defaults = map[string]any{"watch.quiet_ms": 50, "policy.enabled": true}

// secret is the type of a value that is written, and never shown.
var secret = &field.Type{Kinds: document.String}

var kindsType = func() *field.Type {
	var table field.Table
	for _, kind := range asset.Kinds {
		levels := field.Enum("disabled", "discover-only", "ask", "auto")
		if kind == asset.KindServer || kind == asset.KindAgent || kind == asset.KindTool || kind == asset.KindHook {
			levels = field.Enum("disabled", "discover-only", "ask")
		}
		table = append(table, field.Field{Name: string(kind), Type: levels, Doc: "How far the sidecar goes with each " + kind.Noun() + "."})
	}
	return field.Object(table)
}()

var policyFields = field.Table{
	{Name: "enabled", Type: field.Bool, Doc: "With `false`, the sidecar uses nothing of any agent. Diagnostics go on."},
	{Name: "kinds", Type: kindsType, Doc: "A level for each kind, in all ecosystems."},
	{Name: "ecosystems", Type: field.MapOf(field.Object(field.Table{
		{Name: "mode", Type: field.Enum("recommended", "discover-only", "disabled", "custom"), Doc: "With `custom`, its own `kinds` count."},
		{Name: "kinds", Type: kindsType, Doc: "A level for each kind, in this ecosystem."},
	})), Doc: "A mode for each ecosystem, by its id."},
}

var diagnosticsField = field.Field{Name: "diagnostics", Doc: "What is reported.", Type: field.Object(field.Table{
	{Name: "silence", Doc: "Findings to hide.", Type: field.ListOf(field.Object(field.Table{
		{Name: "codes", Type: field.Strings, Required: true, Doc: "The codes, as `check` prints them."},
		{Name: "paths", Type: field.Strings, Doc: "Globs from the project root. Without them, all files."},
	}))},
})}

var policyField = field.Field{Name: "policy", Doc: "What the sidecar may use.", Type: field.Object(append(slices.Clip(policyFields), field.Field{
	Name: "projects", Doc: "Overrides for single projects.", Type: field.ListOf(field.Object(append(slices.Clip(policyFields),
		field.Field{Name: "path", Type: field.Text, Required: true, Doc: "The project's root, absolute or from `~`."}))),
}))}

// Schema has a namespace for each part of the sidecar.
var Schema = field.Object(field.Table{
	diagnosticsField,
	policyField,
	{Name: "watch", Doc: "How files are followed.", Type: field.Object(field.Table{
		{Name: "quiet_ms", Doc: "How long files must rest before they are read again.", Type: &field.Type{Name: "a whole number from 1 to 10000", Kinds: document.Number,
			Valid: func(n *document.Node) bool { return field.Count.Accepts(n) && n.Float() <= 10000 }}},
	})},
	{Name: "agents", Doc: "The models for agents.", Type: field.Object(field.Table{
		{Name: "primary", Type: field.String, Doc: "The id of the default model."},
		{Name: "models", Doc: "Endpoints that speak the OpenAI protocol.", Type: field.ListOf(field.Object(field.Table{
			{Name: "id", Type: field.Text, Required: true, Doc: "Your name for it."},
			{Name: "provider", Type: field.String, Doc: "Who serves it."},
			{Name: "name", Type: field.String, Doc: "The provider's name for it."},
			{Name: "endpoint", Type: field.String, Doc: "Its address."},
			{Name: "key_env", Type: field.String, Doc: "The variable that holds its key."},
			{Name: "api_key", Type: secret, Doc: "Its key. No command shows it."},
		}))},
	})},
})

var (
	projectSchema = field.Object(field.Table{diagnosticsField})
	ceilingSchema = field.Object(field.Table{{Name: "policy", Doc: "The most that any user may allow.", Type: field.Object(policyFields)}})
)
