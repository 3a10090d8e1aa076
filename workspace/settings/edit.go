package settings

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
)

// A Change sets one path in the user's file, or clears it.
type Change struct {
	Path     string  `json:"path"`               // such as policy.kinds.mcp or agents.models.0.endpoint
	Value    *string `json:"value,omitzero"`     // TOML, or bare text for a string; absent to clear
	Revision string  `json:"revision,omitempty"` // of the namespace, as it was shown
}

// Write makes a change, and leaves the rest of the file as it is.
func Write(ctx context.Context, env *place.Env, key []byte, c Change) error {
	keys, t := strings.Split(c.Path, "."), Schema
	for _, name := range keys {
		if _, err := strconv.Atoi(name); t.Kinds == document.List && err != nil {
			t = nil
		} else {
			t, _ = t.Child(name)
		}
		if t == nil || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || name == "" {
			return fault.New(fault.InvalidRequest, "There is no setting %s. `obf-sidecar settings describe` lists them.", redact.Quote(c.Path))
		}
	}
	literal, value := "", (*document.Node)(nil)
	if c.Value != nil {
		if literal, value = parseValue(*c.Value, t); value == nil {
			return fault.New(fault.InvalidRequest, "%s must be %s.", redact.Quote(c.Path), t)
		}
	}
	path := UserPath(env)
	err := private.Transact(ctx, env.StateDir(), func() ([]private.Change, error) {
		text, _, err := document.Read(path, discovery.MaxConfig)
		f := document.NewFile(path, path, text)
		tree := document.ParseTOML(f)
		if err != nil && !os.IsNotExist(err) || tree.Err != nil {
			return nil, fault.New(fault.InvalidRequest, "%s must be mended first; `obf-sidecar check --user` shows its fault.", env.Display(path))
		}
		if c.Revision != "" && c.Revision != revision((&Settings{}).prune(namespace(tree.Root, keys[0]), Schema, false), key) {
			return nil, fault.New(fault.SettingsConflict, "The `%s` settings have changed since they were shown.", keys[0])
		}
		if holdsSecret(lookup(tree.Root, keys), t) && t != secret && value != nil {
			return nil, fault.New(fault.InvalidRequest, "That would erase a secret. Set one field at a time, as in `%s.0.name`.", c.Path)
		}
		for _, edits := range splices(f, tree.Root, keys, literal) {
			if after := document.Apply(text, edits); onlyChanges(tree.Root, after, keys, value) {
				return []private.Change{{Path: path, Text: []byte(after)}}, nil
			}
		}
		return nil, fault.New(fault.InvalidRequest, "%s cannot be changed in place; edit %s by hand.", redact.Quote(c.Path), env.Display(path))
	})
	if _, typed := errors.AsType[*fault.Error](err); err != nil && !typed {
		return fault.New(fault.StoreUnavailable, "Cannot change %s: %s.", env.Display(path), document.Cause(err))
	}
	return err
}

func namespace(root *document.Node, name string) *document.Node {
	return document.Merge(&document.Node{Key: name, Kind: document.Map}, root.Get(name))
}

func parseValue(text string, t *field.Type) (string, *document.Node) {
	for _, literal := range []string{text, document.Quote(text)} {
		root := document.ParseTOML(document.NewFile("", "", "v = "+literal)).Root
		check := &Settings{}
		if n := root.Get("v"); len(root.Members()) == 1 && n.Text() == literal && check.prune(n, field.MapOf(t), false) != nil && len(check.Findings) == 0 {
			return literal, n
		}
	}
	return "", nil
}

func holdsSecret(n *document.Node, t *field.Type) bool {
	return n != nil && (t == secret || slices.ContainsFunc(n.Items, func(item *document.Node) bool {
		child, _ := t.Child(item.Key)
		return holdsSecret(item, child)
	}))
}

// lookup is Node.Get with numbers for the elements of lists.
func lookup(n *document.Node, keys []string) *document.Node {
	for _, key := range keys {
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(n.Elements()) {
			n = n.Items[i]
		} else {
			n = n.Get(key)
		}
	}
	return n
}

// leaves flattens a tree to its values by path, leaving out those at or below skip.
func leaves(n *document.Node, path, skip string, into map[string]any) map[string]any {
	if n == nil || path == skip {
		return into
	}
	if !n.Is(document.Map | document.List) {
		into[path] = plain(n, nil)
	}
	for i, item := range n.Items {
		key := item.Key
		if n.Is(document.List) {
			key = strconv.Itoa(i)
		}
		leaves(item, path+"."+key, skip, into)
	}
	return into
}

// onlyChanges reports whether the text has value at keys, and all else as before.
func onlyChanges(before *document.Node, text string, keys []string, value *document.Node) bool {
	after, path := document.ParseTOML(document.NewFile("", "", text)).Root, "."+strings.Join(keys, ".")
	flat := func(n *document.Node, skip string) map[string]any { return leaves(n, "", skip, map[string]any{}) }
	return after != nil && reflect.DeepEqual(flat(before, path), flat(after, path)) && reflect.DeepEqual(flat(lookup(after, keys), "-"), flat(value, "-"))
}
