// Package settings reads and edits the sidecar's own configuration. A value is
// the schema's default, then the machine's base, then the user's.
package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/spf13/viper"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/finding"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// ProjectFile is the one file of ours that a repository may have.
const ProjectFile = ".obf-sidecar.toml"

// maxShared bounds the values of that file, since every finding is compared with each.
const maxShared = 512

// Settings are the files at one moment, and what follows from them. They are immutable.
type Settings struct {
	Values
	Ceiling Policy
	// Shared are the silences that the repository asks for.
	Shared  []Silence
	Presets []*Preset
	// Fault says why policy cannot be known. Nothing may be used then.
	Fault    string
	Findings finding.List
	Units    []*discovery.Unit

	base, user *document.Node
	layers     []*document.Node
}

// UserPath returns the user's file.
func UserPath(env *place.Env) string { return filepath.Join(env.ConfigDir(), "settings.toml") }

// Files returns the base, the user's file, the ceilings and the repository's file.
func Files(env *place.Env) []string {
	etc := filepath.Join(env.Etc, "obf-sidecar")
	return []string{filepath.Join(etc, "settings.toml"), UserPath(env), filepath.Join(etc, "policy.toml"), filepath.Join(env.Root, ProjectFile)}
}

// Load reads the files, with the unsaved text of any among them.
func Load(env *place.Env, overlays document.Overlays) *Settings {
	s, files := &Settings{}, Files(env)
	s.base, s.user = s.read(env, overlays, files[0], Schema), s.read(env, overlays, files[1], Schema)
	layers := []*document.Node{s.base, s.user}
	for _, n := range document.Merge(s.base, s.user).Get("policy", "projects").Elements() {
		if root := place.Real(env.Expand(env.Home, n.Get("path").Str())); root == env.Root || root == env.Main {
			override := n.Without(func(m *document.Node) bool { return m.Key == "path" })
			override.Key = "policy"
			layers = append(layers, document.Group([]*document.Node{override}))
		}
	}
	s.Values, s.layers = s.decode(layers...), layers
	s.readPresets(env, overlays)
	if ceiling := s.read(env, overlays, files[2], ceilingSchema); ceiling != nil {
		s.Ceiling = s.decode(ceiling).Policy
	}
	if shared := s.read(env, overlays, files[3], projectSchema); shared != nil {
		s.Shared = s.decode(shared).Diagnostics.Silence
	}
	return s
}

// Same reports whether other, which may be nil, comes from the same texts and has the same effect.
func (s *Settings) Same(other *Settings) bool {
	return other != nil && reflect.DeepEqual(s.Values, other.Values) &&
		slices.EqualFunc(s.Units, other.Units, func(a, b *discovery.Unit) bool { return a.File.Real == b.File.Real && a.File.Text == b.File.Text }) &&
		slices.EqualFunc(s.Presets, other.Presets, func(a, b *Preset) bool { return a.Name == b.Name }) &&
		slices.EqualFunc(s.Findings, other.Findings, func(a, b *finding.Finding) bool { return a.At.File.Real == b.At.File.Real && a.Cause == b.Cause })
}

func (s *Settings) decode(layers ...*document.Node) Values {
	v := viper.New()
	for path, value := range defaults {
		v.SetDefault(path, value)
	}
	var values Values
	var err error
	for _, layer := range layers {
		if layer != nil && err == nil {
			err = v.MergeConfigMap(plain(layer, nil).(map[string]any))
		}
	}
	if err == nil {
		err = v.UnmarshalExact(&values)
	}
	if err != nil {
		s.Fault = "The settings cannot be decoded."
	}
	return values
}

// plain converts a tree to Go values. With a type, a secret becomes whether it is set.
func plain(n *document.Node, t *field.Type) any {
	switch {
	case t == secret:
		return map[string]any{"set": n.Value != ""}
	case n.Is(document.Map):
		members := map[string]any{}
		for _, m := range n.Items {
			child, _ := t.Child(m.Key)
			members[m.Key] = plain(m, child)
		}
		return members
	case n.Is(document.List):
		items := []any{}
		for _, item := range n.Items {
			child, _ := t.Child("")
			items = append(items, plain(item, child))
		}
		return items
	case n.Is(document.Bool):
		return n.True()
	case n.Is(document.Number):
		return n.Float()
	case t != nil:
		return redact.Secrets(n.Value) // an address may hold a password
	}
	return n.Value
}

// read returns the sound part of a file, and reports the rest.
func (s *Settings) read(env *place.Env, overlays document.Overlays, path string, schema *field.Type) *document.Node {
	text, _, err := document.Read(path, discovery.MaxConfig)
	if os.IsNotExist(err) && len(overlays) == 0 {
		return nil
	}
	f := document.NewFile(path, place.Real(path), text)
	if unsaved, ok := overlays[f.Real]; ok {
		f, err = document.NewFile(path, f.Real, unsaved), nil
	}
	u := &discovery.Unit{File: f, Schema: schema}
	// A policy that cannot be read may have forbidden anything.
	effect := "obf-sidecar uses no asset until this is mended."
	closed := func() { s.Fault = "The policy in " + redact.Quote(env.Display(path)) + " has a fault." }
	switch schema {
	case projectSchema:
		effect, closed = "obf-sidecar ignores this file.", func() {}
	case presetSchema:
		effect = "This preset cannot be used."
	}
	switch {
	case os.IsNotExist(err):
		return nil
	case err != nil:
		s.Findings.Error("file-unreadable", f.At(0, 0), "%s", effect).Because("This file cannot be read: %s.", document.Cause(err))
		closed()
		return nil
	}
	s.Units = append(s.Units, u)
	t := document.ParseTOML(f)
	if u.Root = t.Root; t.Err != nil {
		s.Findings.Error("syntax-error", t.Err.At, "%s", effect).Because("Invalid TOML: %s.", t.Err.Message)
		closed()
		return nil
	}
	if schema == projectSchema && countValues(u.Root) > maxShared {
		s.Findings.Warn("limit-exceeded", f.Top(), "%s", effect).Because("This file has more than the limit of %d values.", maxShared)
		u.Root = nil
		return nil
	}
	sound := u.Root.Without(func(*document.Node) bool { return true })
	for _, n := range u.Root.Items {
		before := len(s.Findings)
		if kept := s.prune(n, schema, schema == projectSchema); kept != nil {
			sound.Items = append(sound.Items, kept)
		}
		if near, _ := field.Nearest(n.Key, []string{"policy"}); near != "" && schema != projectSchema && len(s.Findings) > before {
			closed()
			for _, found := range s.Findings[before:] {
				found.Severity, found.Message = finding.Error, effect
			}
		}
	}
	return sound
}

func countValues(root *document.Node) (count int) {
	root.Walk(func(*document.Node) { count++ })
	return count
}

// prune returns a member of a value of type parent without what the schema refuses, or nil.
func (s *Settings) prune(n *document.Node, parent *field.Type, shared bool) *document.Node {
	t, _ := parent.Child(n.Key)
	if t == nil {
		f := s.Findings.Warn("unknown-key", n.KeyAt(), "obf-sidecar ignores it.").Because("There is no setting %s here.", redact.Quote(n.Key))
		if shared && Schema.Fields.Find(n.Key) != nil {
			f.Because("A repository can tune diagnostics and nothing else.")
		} else if near, _ := field.Nearest(n.Key, parent.Fields.Names()); near != "" && !n.Is(document.Map|document.List) {
			f.Fix("Rename the key to `"+near+"`", document.Rename(n, near))
		}
		return nil
	}
	if n.Is(t.Kinds & (document.Map | document.List)) {
		pruned := *n
		pruned.Items = nil
		for _, item := range n.Items {
			pruned.Items = append(pruned.Items, s.prune(item, t, shared))
		}
		pruned.Items = slices.DeleteFunc(pruned.Items, func(item *document.Node) bool { return item == nil })
		n = &pruned
	}
	mismatches := t.Check(n)
	for _, m := range mismatches {
		m.Report(&s.Findings, finding.Error, "obf-sidecar ignores this value.")
	}
	if len(mismatches) > 0 {
		return nil
	}
	return n
}
