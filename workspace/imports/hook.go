package imports

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/private"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
	"obf-sidecar/workspace/snapshot"
)

// A Handler is one hook of a source, as its review shows it.
type Handler struct {
	ID      string `json:"id"`
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitempty"`
	Command string `json:"command,omitempty"`
	// Copied are the scripts that go into the snapshot. Pinned stay in the project, and a change
	// to one withdraws the hook. Outside can change unnoticed.
	Copied  []string      `json:"copied,omitempty"`
	Pinned  []string      `json:"pinned,omitempty"`
	Outside []string      `json:"outside,omitempty"`
	Skipped *asset.Reason `json:"skipped,omitzero"`

	settings []string
}

func (r *run) planHooks(p *Plan) error {
	p.Target = r.env.Display(own.SnapshotRoot(r.env))
	found, err := r.hookCopies()
	if err != nil {
		return err
	}
	copies := r.indexCopies(found)
	for _, set := range r.originals(asset.KindHook) {
		c, origin := r.candidate(set)
		c.Name, origin.Name, p.Candidates = set[0].Path, set[0].Path, append(p.Candidates, c)
		if !c.Open() {
			continue
		}
		s := r.gather(c, set)
		if s.ofProject {
			origin.Project = r.env.Project
		}
		h := &own.Hooks{Origin: *origin, Project: origin.Project, Files: map[string]own.File{}, Revision: r.snap.Decisions.Revision}
		for name, f := range s.files {
			h.Files[name] = own.File{Sum: sha256.Sum256([]byte(f.text)), Executable: f.executable}
		}
		h.Seal, c.Review = r.snap.Seal(h.Sum()), review(c, s)
		r.digest.Strings(h.Seal)
		if !slices.ContainsFunc(c.Handlers, func(h Handler) bool { return h.Skipped == nil }) {
			c.set(Unsupported, c.Handlers[0].Skipped.Code, "None of its hooks can be imported. "+c.Handlers[0].Skipped.Message)
		}
		c.apply = func() error {
			r.index.Hooks, r.indexed = append(r.index.Hooks, h), true
			return publish(h.Dir(r.env), s.files)
		}
		if copied := copies.of(c); copied != nil {
			h.Disabled = !copied.Enabled
			c.against(copied, copied.origin.Sum == h.Seal && !copied.Updatable && !copied.Damaged, c.apply)
			c.byName = false // the fingerprint says that the new code was read
		}
	}
	return nil
}

// skipped says why a handler is not imported, or returns nil.
func (r *run) skipped(it *snapshot.Item) *asset.Reason {
	def, isHook := it.Def.(*asset.Hook)
	reason := func(code, message string) *asset.Reason { return &asset.Reason{Code: code, Message: message} }
	switch {
	case !isHook || it.Provider.Adapter.Hooks == nil:
		return reason("plugin", "A plugin is never run.")
	case def.Type != "command":
		return reason("not-a-command", "Only a command can be imported, and this is of the type "+redact.Quote(def.Type)+".")
	case it.Native == asset.OnDemand:
		return reason("scoped", "It is active only while its skill or agent runs.")
	case !asset.Fired(it.Name):
		return reason("event", "obf-sidecar has no event "+redact.Quote(it.Name)+".")
	case len(it.Unsupported) > 0:
		return reason("unsupported", "obf-sidecar cannot honour "+redact.Quote(it.Unsupported[0].Name)+".")
	case it.Withheld != nil:
		return it.Withheld
	case redact.Secrets(def.Launch.Shell) != def.Launch.Shell || !slices.Equal(redact.Words(def.Launch.Words), def.Launch.Words):
		return reason("holds-secret", "Its command holds what looks like a credential.")
	}
	return nil
}

// gather makes the snapshot of a source, and lists its handlers in the candidate.
func (r *run) gather(c *Candidate, set []*snapshot.Item) *scripts {
	s, variables := &scripts{env: r.env, files: map[string]script{}, ofProject: c.Scope != asset.User}, map[string]bool{}
	var entries []string
	for _, it := range set {
		h := Handler{ID: it.ID, Event: redact.Inert(it.Name), Skipped: r.skipped(it)}
		if def, ok := it.Def.(*asset.Hook); ok {
			h.Matcher, h.Command = redact.Inert(def.Matcher), redact.Inert(redact.Secrets(def.Launch.Shell))
			if def.Launch.Words != nil {
				h.Command = redact.Inert(strings.ReplaceAll(shell.Join(redact.Words(def.Launch.Words)), r.env.Cwd, "."))
			}
			if h.Skipped == nil {
				entries = append(entries, s.entry(it, def, &h))
			}
			for name := range def.Launch.Env {
				variables[name] = true
			}
		}
		c.Handlers = append(c.Handlers, h)
	}
	s.files[own.Manifest] = script{text: fmt.Sprintf("{\"folderVariables\": %s, \"hooks\": [\n%s\n]}\n", document.QuoteList(slices.Sorted(maps.Keys(variables))), strings.Join(entries, ",\n"))}
	return s
}

// review spells all that would run.
func review(c *Candidate, s *scripts) string {
	var out strings.Builder
	for _, h := range c.Handlers {
		fmt.Fprintf(&out, "%s\n", strings.TrimSpace(h.Event+" "+h.Matcher))
		line := func(label string, values ...string) {
			for _, value := range slices.DeleteFunc(values, func(value string) bool { return value == "" }) {
				fmt.Fprintf(&out, "  %-8s %s\n", label+":", value)
			}
		}
		if line("Command", h.Command); h.Skipped != nil {
			line("Skipped", h.Skipped.Message)
		}
		line("Setting", h.settings...)
		line("Copied", h.Copied...)
		line("Pinned", h.Pinned...)
		line("Outside", h.Outside...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if path, copied := strings.CutPrefix(filepath.ToSlash(name), own.Scripts+"/"); copied {
			text := s.files[name].text
			if strings.ContainsRune(text, 0) {
				text = fmt.Sprintf("(not text; SHA-256 %x)", sha256.Sum256([]byte(text)))
			}
			fmt.Fprintf(&out, "\n── %s ──\n%s\n", redact.Inert(path), redact.Lines(redact.Secrets(strings.TrimSpace(text))))
		}
	}
	return out.String()
}

// publish makes a snapshot appear whole, and as it was planned. Nothing uses it before the index names it.
func publish(dir string, files map[string]script) error {
	staging := dir + "." + rand.Text()[:8]
	for name, f := range files {
		path := filepath.Join(staging, name)
		mode := os.FileMode(0o400)
		if f.executable {
			mode = 0o500
		}
		err := errors.Join(private.Write(path, f.text), os.Chmod(path, mode))
		if written, _, _ := document.Read(path, maxFile); err == nil && written != f.text {
			err = errors.New("a file of the snapshot does not read back as it was written")
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(staging))
		}
	}
	return errors.Join(os.RemoveAll(dir), os.Rename(staging, dir))
}

// sweep removes the snapshots that the index no longer names. What it misses, the next one gets.
func sweep(ctx context.Context, snap *snapshot.Snapshot) {
	root := own.SnapshotRoot(snap.Env)
	if _, err := os.Stat(root); err != nil {
		return
	}
	_ = private.Transact(ctx, snap.Env.StateDir(), func() ([]private.Change, error) {
		index, err := newRun(snap, Request{}).loadIndex()
		entries, _ := os.ReadDir(root)
		for _, e := range entries {
			if dir := filepath.Join(root, e.Name()); err == nil && !slices.ContainsFunc(index.Hooks, func(h *own.Hooks) bool { return h.Dir(snap.Env) == dir }) {
				os.RemoveAll(dir)
			}
		}
		return nil, nil
	})
}

func (r *run) hookCopies() (copies []*Copy, err error) {
	index, err := r.loadIndex()
	if err != nil {
		return nil, err
	}
	for _, h := range index.Hooks {
		if !h.In(r.env) {
			continue
		}
		origin := h.Origin
		origin.Sum = h.Seal
		c := r.newCopy(Hooks, &origin, origin.Name, h.Dir(r.env))
		c.Enabled = !h.Disabled
		c.enable = func(on bool) error {
			h.Disabled, r.indexed = !on, true
			return nil
		}
		c.undo = func() error {
			index.Hooks, r.indexed = slices.DeleteFunc(index.Hooks, func(other *own.Hooks) bool { return other == h }), true
			return nil
		}
		copies = append(copies, c)
	}
	return copies, nil
}
