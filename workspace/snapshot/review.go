package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

// A Review is all that an approval binds, as a person sees it. Everything in it is masked and inert.
type Review struct {
	Facts []Fact
	// Body is a prompt or code. It is read from its file only for a full review.
	Body *asset.Body
	// Uncovered says what can change without a new approval.
	Uncovered []string
	// Modules are the other files of its code, by their shown paths.
	Modules map[string]*asset.Body
	// Notes are what the person should know, and the approval does not bind.
	Notes []string

	snapshot  *Snapshot
	intricate bool
}

// A Fact is one line of a review.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
	// Mark changes whenever something that Value hides does, so that a diff shows it.
	Mark string `json:"mark,omitempty"`
}

// Review describes a candidate.
func (s *Snapshot) Review(it *Item) *Review {
	r := &Review{snapshot: s, intricate: len(it.Layers) > 0 || it.Approved != ""}
	if it.Owner == nil || it.Outside {
		return r
	}
	if r.Body = asset.BodyOf(it.Def); it.Owner.Describe != nil {
		it.Owner.Describe(it.Asset, r)
	}
	r.model(it)
	for _, export := range it.Exports {
		r.Add("Also exports", export)
	}
	for _, c := range it.Covered {
		r.Facts = append(r.Facts, Fact{"Covers", redact.Inert(c.Path), string(c.Sum[:])})
	}
	return r
}

func (r *Review) model(it *Item) {
	if it.Runner != nil {
		r.Notes = append(r.Notes, "It runs with the agent "+redact.Quote(it.Runner.Name)+", which has an approval of its own.")
	}
	m := it.Model
	if m == nil {
		return
	}
	if r.Add("Asks for", m.Request.String()); m.Model == nil {
		return
	}
	if r.Notes = append(r.Notes, m.How); m.Request.Inherits() {
		r.Uncovered = append(r.Uncovered, "the session's model")
		return
	}
	r.Add("Model", m.Model.Name+" at "+m.Model.Endpoint)
	if m.Model.Effort != "" {
		r.Add("Effort", m.Model.Effort)
	}
	r.Facts = append(r.Facts, Fact{Label: "Key from", Value: redact.Inert(cmp.Or(m.Model.KeySource(), "nowhere"))})
	r.Notes = append(r.Notes, Asking(r.snapshot.Askers(m.Request.String()), m.Request.String())+".")
}

// Asking says how many things make a request: "71 agents ask for `sonnet`".
func Asking(askers []*Item, request string) string {
	var counts []string
	for _, kind := range []asset.Kind{asset.KindAgent, asset.KindCommand} {
		n := 0
		for _, it := range askers {
			if it.Kind == kind {
				n++
			}
		}
		switch {
		case n == 1:
			counts = append(counts, "1 "+kind.Noun())
		case n > 1:
			counts = append(counts, fmt.Sprintf("%d %ss", n, kind.Noun()))
		}
	}
	verb := " ask for "
	if len(askers) <= 1 {
		verb = " asks for "
	}
	return cmp.Or(strings.Join(counts, " and "), "Nothing") + verb + redact.Quote(request)
}

// Show adds the text of another file that is approved with the asset.
func (r *Review) Show(path string, body *asset.Body) {
	if r.Modules == nil {
		r.Modules = map[string]*asset.Body{}
	}
	r.Modules[r.snapshot.Env.Display(path)] = body
}

// Add appends a fact from the repository.
func (r *Review) Add(label, value string) { r.add(label, redact.Secrets(value), value) }

func (r *Review) add(label, shown, whole string) {
	fact := Fact{Label: label, Value: redact.Inert(shown)}
	if shown != whole {
		fact.Mark = whole
	}
	r.Facts = append(r.Facts, fact)
}

// Command appends a command line that no shell sees.
func (r *Review) Command(words []string) {
	r.add("Command", shell.Join(redact.Words(words)), shell.Join(words))
}

// Variables appends names without their values, unless a value decides which code runs.
func (r *Review) Variables(label string, vars []asset.Variable) {
	for _, v := range asset.SortedVariables(vars) {
		shown, whole := v.Name, v.Name+" = "+v.String()
		var from []string
		for _, p := range v.Parts {
			if !p.IsLiteral() {
				from = append(from, p.Variable+p.File)
			}
		}
		switch {
		case steers(v.Name):
			shown, r.intricate = redact.Secrets(whole), true
		case from != nil:
			shown += " (from " + strings.Join(from, ", ") + ")"
		}
		r.add(label, shown, whole)
	}
}

func steers(name string) bool {
	name = strings.ToUpper(name)
	return !redact.SecretName(name) && (slices.Contains([]string{"PATH", "ENV", "BASH_ENV", "HOME", "SHELL", "CLASSPATH", "DOCKER_HOST", "GOFLAGS", "GOPROXY", "ZDOTDIR"}, name) ||
		slices.ContainsFunc([]string{"LD_", "DYLD_", "NODE_OPTIONS", "NODE_PATH", "NPM_CONFIG_", "PYTHONPATH", "PYTHONSTARTUP", "PYTHONHOME", "PIP_", "UV_", "RUBYOPT", "RUBYLIB", "PERL5", "JAVA_TOOL", "GIT_SSH", "GIT_CONFIG", "BUN_"},
			func(prefix string) bool { return strings.HasPrefix(name, prefix) }))
}

// Settings appends the fields of a definition, in the order of their keys.
func (r *Review) Settings(members []*document.Node) {
	for _, n := range slices.SortedFunc(slices.Values(members), func(a, b *document.Node) int { return strings.Compare(a.Key, b.Key) }) {
		r.add("Setting", redact.Secrets(spell(n, true, false)), spell(n, false, false))
	}
}

// spell can mask what only its place shows to be a secret. With hidden, n is in such a place.
func spell(n *document.Node, mask, hidden bool) string {
	text := n.Value
	if mask && n.Is(document.String) && (hidden && !steers(n.Key) || redact.SecretName(n.Key)) {
		text = redact.Mask
	}
	if n.Is(document.Map | document.List) {
		items := make([]string, len(n.Items))
		for i, item := range n.Items {
			announced := i > 0 && n.Is(document.List) && redact.SecretFlag(n.Items[i-1].Str())
			items[i] = spell(item, mask, announced || redact.SecretTable(n.Key))
		}
		if text = "[" + strings.Join(items, ", ") + "]"; n.Is(document.Map) {
			text = "{" + strings.Join(items, ", ") + "}"
		}
	}
	if n.Key == "" {
		return text
	}
	return n.Key + ": " + text
}

// Line returns the whole review as one sentence, or "" if it needs a page.
func (r *Review) Line() string {
	var parts []string
	for i, f := range r.Facts {
		if i > 0 && f.Label == r.Facts[i-1].Label {
			parts[len(parts)-1] += ", `" + f.Value + "`"
		} else {
			parts = append(parts, f.Label+": `"+f.Value+"`")
		}
		if strings.Contains(f.Value, "`") || i > 100 {
			return ""
		}
	}
	if line := strings.Join(parts, ". ") + "."; !r.intricate && r.Body == nil && len(parts) > 0 && len(line) <= 300 {
		return line
	}
	return ""
}

// Public returns the facts with keyed marks, from which nothing can be guessed.
func (r *Review) Public() []Fact {
	facts := slices.Clone(r.Facts)
	for i, f := range facts {
		if f.Mark != "" {
			facts[i].Mark = r.snapshot.tag("mark\x00"+f.Mark, 3)
		}
	}
	return facts
}
