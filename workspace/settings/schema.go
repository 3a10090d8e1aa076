package settings

import (
	"fmt"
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
	Agents      Agents
	Search      Search
	Tools       struct{ Variables []string }
}

// Search bounds the answer of a search.
type Search struct {
	MaxMatches   int `mapstructure:"max_matches"`
	ContextBytes int `mapstructure:"context_bytes"`
	Citations    bool
}

// A Silence hides findings with one of its codes, in all files or those that match.
type Silence struct {
	Codes []string
	Paths []string
}

// defaults are by path. Names that users choose are values and never keys,
// because viper folds the case of keys and splits them at dots.
var defaults = map[string]any{
	"watch.quiet_ms": 50, "policy.enabled": true, "agents.max_steps": 50,
	"search.max_matches": 20, "search.context_bytes": 16384, "search.citations": true,
}

func between(least, most int) *field.Type {
	return &field.Type{Name: fmt.Sprintf("a whole number from %d to %d", least, most), Kinds: document.Number,
		Valid: func(n *document.Node) bool {
			return field.Count.Accepts(n) && float64(least) <= n.Float() && n.Float() <= float64(most)
		}}
}

// These can have their base in a preset too.
var (
	searchField = field.Field{Name: "search", Doc: "What a search answers with.", Type: field.Object(field.Table{
		{Name: "max_matches", Type: between(1, 1000), Doc: "The most passages."},
		{Name: "context_bytes", Type: between(1, 1<<20), Doc: "The most text in all passages together."},
		{Name: "citations", Type: field.Bool, Doc: "Whether each passage has its path and lines."},
	})}
	primaryField = field.Field{Name: "primary", Type: field.String, Doc: "The id of the model that a session has, and that `primary` stands for."}
	stepsField   = field.Field{Name: "max_steps", Type: between(1, 10000), Doc: "The most requests to the model in one task."}
)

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
		{Name: "quiet_ms", Doc: "How long files must rest before they are read again.", Type: between(1, 10000)},
	})},
	{Name: "agents", Doc: "The models for agents.", Type: field.Object(field.Table{
		primaryField,
		{Name: "fast", Type: field.String, Doc: "The id of the model that `fast` stands for."},
		stepsField,
		{Name: "models", Doc: "Endpoints that speak the OpenAI protocol.", Type: field.ListOf(field.Object(field.Table{
			{Name: "id", Type: field.Text, Required: true, Doc: "Your name for it."},
			{Name: "provider", Type: field.String, Doc: "Who serves it."},
			{Name: "name", Type: field.String, Doc: "The provider's name for it."},
			{Name: "endpoint", Type: field.String, Doc: "Its address."},
			{Name: "key_env", Type: field.String, Doc: "The variable that holds its key."},
			{Name: "api_key", Type: secret, Doc: "Its key. No command shows it."},
			{Name: "effort", Type: field.String, Doc: "Sent as `reasoning_effort`."},
			{Name: "imported", Type: field.String, Doc: "The digest of the entry as an import wrote it."},
			{Name: "timeout_sec", Type: field.Positive, Doc: "The longest that it may be silent. The default is 120."},
		}))},
	})},
	searchField,
	{Name: "tools", Doc: "Script tools.", Type: field.Object(field.Table{
		{Name: "variables", Type: field.Strings, Doc: "The variables that every script tool gets, besides the baseline."},
	})},
})

var (
	projectSchema = field.Object(field.Table{diagnosticsField})
	ceilingSchema = field.Object(field.Table{{Name: "policy", Doc: "The most that any user may allow.", Type: field.Object(policyFields)}})
)
