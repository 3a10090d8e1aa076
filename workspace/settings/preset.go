package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// DefaultPreset is the one that a session has unless it names another.
const DefaultPreset = "coding"

// A Preset narrows what a session sees, and gives it base settings. It approves nothing, and is immutable.
type Preset struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Capabilities are kinds of asset, and "search".
	Capabilities []string `json:"capabilities"`
	// Without names single things as KIND/NAME. A final * stands for any text.
	Without []string `json:"without,omitempty"`
	// Fault says why it cannot be used.
	Fault string `json:"fault,omitempty"`

	base *document.Node
}

var capabilities = []string{"instruction", "skill", "command", "agent", "mcp", "tool", asset.ToolSearch}

var builtInPresets = []*Preset{
	{Name: DefaultPreset, Description: "Everything that is applied or approved, and search.", Capabilities: capabilities},
	{Name: "minimal", Description: "Only the approved servers and script tools.", Capabilities: []string{"mcp", "tool"}},
}

var presetSchema = field.Object(field.Table{
	{Name: "description", Type: field.String, Doc: "What it is for."},
	{Name: "capabilities", Type: field.ListOf(field.Enum(capabilities...)), Doc: "All that a session sees. Without it, everything."},
	{Name: "without", Doc: "Single things that it does not see.", Type: field.ListOf(&field.Type{Name: "a kind and a name, as in `skill/deploy`", Kinds: document.String, Valid: func(n *document.Node) bool {
		kind, name, _ := strings.Cut(n.Value, "/")
		return name != "" && slices.Contains(capabilities, kind)
	}})},
	searchField,
	{Name: "agents", Doc: "The base of these settings.", Type: field.Object(field.Table{primaryField, stepsField})},
})

// Has reports whether a session sees a capability at all.
func (p *Preset) Has(capability string) bool { return slices.Contains(p.Capabilities, capability) }

// Sees reports whether a session sees one thing.
func (p *Preset) Sees(kind asset.Kind, name string) bool {
	return p.Has(string(kind)) && !slices.ContainsFunc(p.Without, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		key := string(kind) + "/" + name
		return key == pattern || open && strings.HasPrefix(key, prefix)
	})
}

// PresetDir returns the folder of the user's presets.
func PresetDir(env *place.Env) string { return filepath.Join(env.ConfigDir(), "presets") }

// readPresets adds the user's to those that are built in. One of the same name replaces it.
func (s *Settings) readPresets(env *place.Env, overlays document.Overlays) {
	s.Presets = slices.Clone(builtInPresets)
	entries, _ := os.ReadDir(PresetDir(env)) // it is absent for most
	for _, entry := range entries[:min(len(entries), 256)] {
		name, isPreset := strings.CutSuffix(entry.Name(), ".toml")
		if !isPreset || name == "" || name[0] == '.' {
			continue
		}
		path, own := filepath.Join(PresetDir(env), entry.Name()), &Settings{}
		root := own.read(env, overlays, path, presetSchema)
		s.Findings, s.Units = append(s.Findings, own.Findings...), append(s.Units, own.Units...)
		p := &Preset{Name: name, Description: redact.Inert(root.Get("description").Str()), Capabilities: capabilities, Without: root.Get("without").Strings()}
		if list := root.Get("capabilities"); list != nil {
			p.Capabilities = append([]string{}, list.Strings()...)
		}
		// What was misspelt may have been meant to narrow it.
		if root == nil || len(own.Findings) > 0 {
			p.Fault = redact.Quote(env.Display(path)) + " has a fault, which `obf-sidecar check --user` shows."
		} else {
			p.base = root.Without(func(n *document.Node) bool { return !n.Is(document.Map) })
		}
		s.Presets = append(slices.DeleteFunc(s.Presets, func(other *Preset) bool { return other.Name == name }), p)
	}
}

// Preset returns the one of a name, if it is sound.
func (s *Settings) Preset(name string) (*Preset, error) {
	var names []string
	for _, p := range s.Presets {
		if names = append(names, p.Name); p.Name == name && p.Fault != "" {
			return nil, fault.New(fault.InvalidRequest, "The preset %s cannot be used: %s", redact.Quote(name), p.Fault)
		} else if p.Name == name {
			return p, nil
		}
	}
	return nil, fault.New(fault.NotFound, "There is no preset %s. Take %s.", redact.Quote(name), field.Alternatives(names))
}

// Under returns the values in a session that has the preset, whose own lie between the machine's and the user's.
func (s *Settings) Under(p *Preset) *Values {
	if len(p.base.Members()) == 0 {
		return &s.Values
	}
	return new((&Settings{}).decode(slices.Insert(slices.Clone(s.layers), 1, p.base)...))
}
