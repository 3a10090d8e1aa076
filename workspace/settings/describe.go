package settings

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// A Namespace is the public form of one part of the settings. It holds no secret.
type Namespace struct {
	Name     string    `json:"name"`
	Revision string    `json:"revision"`
	Settings []Setting `json:"settings"`
}

// A Setting is one value in force.
type Setting struct {
	Path  string `json:"path"`
	Value any    `json:"value"`
	Layer string `json:"layer"` // default, base or user
	Doc   string `json:"doc"`
}

// Describe lists the settings. The key keeps a revision from giving away a secret.
func (s *Settings) Describe(key []byte) []Namespace {
	var all []Namespace
	for _, f := range Schema.Fields {
		ns := Namespace{Name: f.Name, Revision: revision(s.user.Get(f.Name), key)}
		s.describe(&ns, []string{f.Name}, f.Type, f.Doc)
		all = append(all, ns)
	}
	return all
}

func (s *Settings) describe(ns *Namespace, keys []string, t *field.Type, doc string) {
	n := document.Merge(s.base, s.user).Get(keys...)
	names := t.Fields.Names()
	if t.Kinds == document.Map && t.Elem != nil {
		for _, m := range n.Members() {
			names = append(names, m.Key)
		}
	}
	for _, name := range names {
		child, f := t.Child(name)
		if f != nil {
			doc = f.Doc
		}
		s.describe(ns, append(slices.Clip(keys), name), child, doc)
	}
	if len(names) > 0 {
		return
	}
	path := strings.Join(keys, ".")
	setting := Setting{Path: path, Value: defaults[path], Layer: "default", Doc: doc}
	if n != nil {
		if setting.Value, setting.Layer = plain(n, t), "base"; s.user.Get(keys...) != nil {
			setting.Layer = "user"
		}
	}
	ns.Settings = append(ns.Settings, setting)
}

// revision is a digest and not a counter, since people edit the file by hand.
func revision(namespace *document.Node, key []byte) string {
	var d asset.Digest
	d.Members(namespace.Members())
	sum, mac := d.Sum(), hmac.New(sha256.New, key)
	mac.Write(sum[:])
	return hex.EncodeToString(mac.Sum(nil)[:6])
}
