package native

import (
	"cmp"
	"encoding/hex"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/own"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

var matchers = &kit.Matchers{Agent: title, Separators: "|, -"}

var hookDialect = &asset.HookDialect{
	Tool: func(_ *place.Env, e *asset.Event) ([]string, jsontext.Value) {
		if e.Use.Server != "" {
			return []string{kit.ServerTool(e.Use)}, e.Arguments
		}
		return []string{cmp.Or(e.Use.Own, e.Use.Tool)}, e.Arguments
	},
	Arguments: func(_ *asset.Event, input jsontext.Value) jsontext.Value { return input },
	Selects: func(_ *place.Env, h *asset.Hook, _ *asset.Event, values []string) bool {
		return values == nil || matchers.Selects(h.Matcher, values)
	},
	Start: func(_ *place.Env, h *asset.Hook, _ string) ([]string, time.Duration) {
		return append(kit.Sh(), h.Launch.Shell), cmp.Or(h.Timeout, 10*time.Minute)
	},
	Reply: kit.LenientReply,
}

var handlerFields = field.Table{
	{Name: "type", Type: field.Enum("command"), Required: true, Doc: "Always `command`."},
	{Name: "command", Type: field.Text, Required: true, Doc: "A line for the shell."},
	{Name: "timeout", Type: field.Positive, Doc: "The longest run, in seconds."},
	{Name: "onFailure", Type: field.Enum("continue", "block"), Doc: "With `block`, a hook that fails blocks the action too."},
}

var hooksReader = config(field.Object(field.Table{{Name: "hooks", Doc: "Your hooks, by event.", Type: field.MapOf(field.ListOf(field.Object(field.Table{
	{Name: "matcher", Type: field.String, Doc: "Which tools it is for."},
	{Name: "hooks", Type: field.ListOf(field.Object(handlerFields)), Required: true, Doc: "The handlers."},
})))}}), func(u *discovery.Unit) {
	for _, event := range u.Root.Get("hooks").Members() {
		if !asset.Fired(event.Key) {
			u.Findings.Error("hook-event-unknown", event.KeyAt(), "%s has no event %s, so this hook never runs.", title, redact.Quote(event.Key))
			u.Assets = append(u.Assets, kit.Dropped(asset.KindHook, event.Key, event.KeyAt(), title+" has no such event."))
			continue
		}
		for _, group := range event.Elements() {
			if matcher := group.Get("matcher"); !matchers.Valid(matcher.Str()) || matchers.Foreign(matcher.Str()) {
				u.Findings.Warn("matcher-never-matches", matcher.Location, "This matcher is not a valid regular expression. %s never runs the hook.", title)
			}
			for _, handler := range group.Get("hooks").Elements() {
				a := kit.Hook(event.Key, group, handler, handlerFields)
				a.Def.(*asset.Hook).Dialect, u.Assets = id, append(u.Assets, a)
			}
		}
	}
})

// importedHooks lists the snapshots that this project has, the user's first.
func importedHooks(s *discovery.Scan) {
	u := s.Read(own.IndexPath(s.Env), discovery.Text)
	if u == nil {
		return
	}
	index, err := own.ParseIndex(u.File.Text)
	if err != nil {
		s.Findings.Error("hooks-damaged", u.File.Top(), "No imported hook runs. `obf-sidecar import reset` sets it aside.").Because("The index of imports is not usable: %v.", err)
		return
	}
	slices.SortStableFunc(index.Hooks, func(a, b *own.Hooks) int { return len(a.Project) - len(b.Project) })
	for _, h := range index.Hooks {
		if h.In(s.Env) {
			snapshot(s, h, u.File)
		}
	}
}

func snapshot(s *discovery.Scan, h *own.Hooks, index *document.File) {
	dir, scope := h.Dir(s.Env), scopeOf(h.Project)
	looked, whole := verify(s, h, dir)
	manifest := s.Peek(filepath.Join(dir, own.Manifest), discovery.JSON)
	if !whole || manifest == nil || manifest.Root == nil {
		a := s.Add(kit.Dropped(asset.KindHook, "imported", index.Top(), ""), scope)
		a.Set(asset.Invalid, own.Damaged, "The copy of the hooks from "+redact.Quote(h.Origin.Name)+" is no longer what was imported, so none of them runs. `obf-sidecar import reset` removes it, and they can then be imported again.")
		a.Origin, a.Looked = &h.Origin, looked
		return
	}
	vars := map[string]string{}
	for _, name := range manifest.Root.Get("folderVariables").Strings() {
		vars[name] = s.Env.Cwd
	}
	for _, entry := range manifest.Root.Get("hooks").Elements() {
		handler, imported := entry.Get("handler"), &asset.HookImport{Dir: filepath.Join(dir, own.Scripts), Sum: h.Sum(), Seal: h.Seal, Revision: h.Revision}
		def := &asset.Hook{Matcher: entry.Get("matcher").Str(), Type: "command", Timeout: kit.Duration(handler.Get("timeout"), time.Second),
			Launch: asset.Launch{Shell: handler.Get("command").Str(), Env: vars}, Settings: handler.Members(), Dialect: h.Origin.Ecosystem, Import: imported}
		for _, n := range entry.Get("pinned").Members() {
			c := asset.Covered{Path: n.Key}
			_, _ = hex.Decode(c.Sum[:], []byte(n.Value[:min(len(n.Value), 2*len(c.Sum))])) // the digest vouches for the file
			imported.Pinned = append(imported.Pinned, c)
		}
		for _, path := range entry.Get("loads").Strings() {
			def.Launch.Code = append(def.Launch.Code, place.Join(s.Env.Root, path))
		}
		a := s.Add(&asset.Asset{Kind: asset.KindHook, Name: entry.Get("event").Str(), At: kit.Start(handler), Extent: entry.Extent().Span, Def: def, Origin: &h.Origin, Looked: looked}, scope)
		if h.Disabled {
			a.Set(asset.Disabled, "disabled", "Its import is switched off. `obf-sidecar import enable` brings it back.")
		}
	}
}

// verify reports whether a snapshot has exactly its files, and no other code, which a script could be made to load.
func verify(s *discovery.Scan, h *own.Hooks, dir string) (looked []string, whole bool) {
	whole, folders := true, map[string]bool{}
	for name, f := range h.Files {
		path := filepath.Join(dir, name)
		sum, err := s.Sum(path)
		whole = whole && err == nil && sum == f.Sum && !s.Stat(path).Link && (runtime.GOOS == "windows" || s.Info(path).Mode&0o100 != 0 == f.Executable)
		for _, folder := range place.Chain(dir, filepath.Dir(path)) {
			folders[folder] = true
		}
		looked = append(looked, path)
	}
	for folder := range folders {
		names, _ := s.List(folder) // then its files cannot be read either
		whole = whole && !slices.ContainsFunc(names, func(name string) bool {
			path := filepath.Join(folder, name)
			return shell.IsCode(name) && !slices.Contains(looked, path)
		})
	}
	return append(looked, slices.Collect(maps.Keys(folders))...), whole
}
