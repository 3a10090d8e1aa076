package mcp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
)

// A Tool is one entry of a catalog. All but its name stays as the server wrote it.
type Tool struct {
	Name string         `json:"name"`
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know the option
}

// OwnTool describes one of the sidecar's tools. A parameter is "name type: what it is", and a required one starts with "!".
func OwnTool(name, description string, readOnly bool, parameters ...string) Tool {
	var properties, required []string
	for _, parameter := range parameters {
		head, doc, _ := strings.Cut(parameter, ": ")
		key, kind, _ := strings.Cut(strings.TrimPrefix(head, "!"), " ")
		if properties = append(properties, key, string(Object("type", document.Quote(kind), "description", document.Quote(doc)))); head[0] == '!' {
			required = append(required, document.Quote(key))
		}
	}
	return Tool{Name: name, Rest: Object(
		"description", document.Quote(description),
		"inputSchema", string(Object("type", `"object"`, "properties", string(Object(properties...)), "required", "["+strings.Join(required, ",")+"]")),
		"annotations", fmt.Sprintf(`{"readOnlyHint":%v}`, readOnly),
		"_meta", `{"anthropic/alwaysLoad":true}`)}
}

// Text returns the result that is one text. More are further keys and their JSON values.
func Text(text string, more ...string) []byte {
	return Object(append([]string{"content", "[" + string(Object("type", `"text"`, "text", document.Quote(text))) + "]"}, more...)...)
}

// TextOf returns what a result says in words, and whether it is an error.
func TextOf(result []byte) (text string, failed bool) {
	var r struct {
		IsError           bool
		StructuredContent jsontext.Value
		Content           []struct {
			Type, Text string
			Resource   struct{ Text string }
		}
	}
	if json.Unmarshal(result, &r, Lenient, json.MatchCaseInsensitiveNames(true)) != nil {
		return string(result), false
	}
	var parts []string
	for _, c := range r.Content {
		if c.Type != "text" && c.Resource.Text == "" {
			c.Text = "[" + c.Type + ", which is left out]"
		}
		parts = append(parts, c.Text+c.Resource.Text)
	}
	return cmp.Or(strings.Join(parts, "\n"), string(r.StructuredContent)), r.IsError
}

func catalogPath(env *place.Env, version string) string {
	return filepath.Join(env.StateDir(), "catalogs", env.Project, version+".json")
}

// ReadCatalog returns the tools that a version had when it last ran, or nil.
func ReadCatalog(env *place.Env, version string) (tools []Tool) {
	if text, _, err := document.Read(catalogPath(env, version), MaxFrame); err != nil || json.Unmarshal([]byte(text), &tools, Lenient) != nil {
		return nil
	}
	return tools
}

// WriteCatalog keeps them. If that fails, the next session only starts it sooner.
func WriteCatalog(env *place.Env, version string, tools []Tool) {
	if text, err := json.Marshal(tools, Lenient); err == nil {
		_ = private.Write(catalogPath(env, version), string(text))
	}
}
