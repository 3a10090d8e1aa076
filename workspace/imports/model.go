package imports

import (
	"cmp"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// A model is the fields of an entry in the settings, in the order in which they are written.
type model [][2]string

func (m model) sum() string {
	var d asset.Digest
	for _, pair := range m {
		d.Strings(pair[:]...)
	}
	return short(&d)
}

// spell returns the text that adds it: a table for the end of the file, or an element for a list in brackets.
func (m model) spell(newline string, inline bool) string {
	var pairs []string
	for _, pair := range append(slices.Clip(m), [2]string{own.OriginKey, m.sum()}) {
		pairs = append(pairs, pair[0]+" = "+document.Quote(pair[1]))
	}
	if inline {
		return newline + "  {" + strings.Join(pairs, ", ") + "},"
	}
	return newline + "[[agents.models]]" + newline + strings.Join(pairs, newline) + newline
}

func modelID(id string) string { return discovery.ShortID("model", id) }

func (r *run) models() (f *document.File, list *document.Node, inline bool, err error) {
	f, root, err := r.parse(settings.UserPath(r.env), document.ParseTOML)
	list = root.Get("agents", "models")
	return f, list, list.Is(document.List) && strings.HasPrefix(list.Text(), "[") && !strings.HasPrefix(list.Text(), "[["), err
}

func (r *run) planModels(p *Plan, copies copyIndex) error {
	for _, provider := range r.snap.Providers {
		for _, m := range provider.Models {
			id := strings.TrimPrefix(m.Provider+"/"+m.Name, "/")
			c := &Candidate{ID: modelID(id), Name: redact.Shorten(id, 256), Field: "model/" + id, Ecosystem: provider.Adapter.ID, Scope: asset.User, Path: r.env.Display(m.At.File.Path), Disposition: Eligible}
			entry := slices.DeleteFunc(model{{"id", id}, {"provider", m.Provider}, {"name", m.Name}, {"endpoint", m.Endpoint}, {"key_env", m.KeyEnv}}, func(pair [2]string) bool { return pair[1] == "" })
			if slices.ContainsFunc(p.Candidates, func(other *Candidate) bool { return other.ID == c.ID }) {
				continue // the first definition of an id stands for it
			}
			origin := (&settings.Model{Endpoint: m.Endpoint}).Origin()
			c.Value, c.apply, p.Candidates = strings.TrimSuffix(m.Name+" at "+origin, " at "), func() error { return r.addModel(entry) }, append(p.Candidates, c)
			r.digest.Strings(entry.sum())
			switch code, message := unfit(&asset.Server{URL: asset.Value{Parts: []asset.Part{{Text: m.Endpoint}}}}); {
			case origin == "":
				c.set(NeedsSetup, "no-endpoint", "Its files name no endpoint that speaks the OpenAI protocol. Add it to your settings by hand.")
			case code != "":
				c.set(NeedsSetup, code, message)
			case m.KeyEnv != asset.ToolName(m.KeyEnv) || redact.Secrets(m.KeyEnv) != m.KeyEnv:
				c.set(NeedsSetup, "holds-secret", "What should name the variable of its key looks like a key.")
			case m.HasKey:
				c.set(Eligible, "key-not-copied", "Its key or headers are not copied. Set `key_env` on the copy if it needs one.")
			}
			present := r.snap.Settings.Agents.Referred(id)
			if len(present) > 0 {
				c.Present = present[0].Name + " at " + present[0].Origin()
			}
			if copied := copies.of(c); copied != nil {
				c.against(copied, copied.origin.Sum == entry.sum(), c.apply)
			} else if c.Open() && len(present) > 0 {
				c.set(Clash, "present", "Your settings have this model, and it is never overwritten.")
			} else if c.Open() && r.snap.Settings.InheritsModels() {
				c.set(Clash, "hides-base", "A list of models in your settings would replace that of this machine.")
			}
		}
	}
	return nil
}

func (r *run) addModel(m model) error {
	f, before, inline, err := r.models()
	if err != nil {
		return err
	}
	at, created := len(f.Text), !r.file(f.Path).exists
	if inline {
		at = before.Start + 1
	}
	r.write(f.Path, f.Text[:at]+m.spell(f.Newline(), inline)+f.Text[at:])
	if _, now, _, err := r.models(); err != nil || len(now.Elements()) != len(before.Elements())+1 {
		return fault.New(fault.Unsupported, "A model cannot be added to %s as that is written. Add it by hand.", redact.Quote(r.env.Display(f.Path)))
	}
	return r.frame(f.Path, own.Frame{Created: created})
}

func (r *run) modelCopies() (copies []*Copy, err error) {
	f, list, inline, err := r.models()
	for _, n := range list.Elements() {
		var m model
		for _, member := range n.Members() {
			if member.Key != own.OriginKey {
				m = append(m, [2]string{member.Key, member.Value})
			}
		}
		id, text := n.Get("id").Str(), m.spell(f.Newline(), inline)
		if n.Get(own.OriginKey) == nil {
			continue
		}
		c := r.newCopy(Config, &asset.Origin{Candidate: modelID(id), Sum: n.Get(own.OriginKey).Str()}, "model/"+id, f.Path)
		c.Edited, c.undo = !strings.Contains(f.Text, text), func() error {
			f, list, _, err := r.models()
			at := strings.Index(f.Text, text)
			return cmp.Or(err, r.cut(f.Path, document.Span{Start: at, End: at + len(text)}, len(list.Elements()) == 1))
		}
		copies = append(copies, c)
	}
	return copies, err
}
