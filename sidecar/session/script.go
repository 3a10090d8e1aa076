package session

import (
	"context"
	"slices"
	"strings"
	"sync"

	"obf-sidecar/owners/mcp"
	"obf-sidecar/owners/tool"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// A script is one approved export.
type script struct {
	name, export string
	public       string
	item         *snapshot.Item
	file         *tool.Route
	callers      bool // the client has it itself
	clashes      bool // its plain name is too long, or another's too
}

func (s *Session) routeScripts(snap *snapshot.Snapshot, variables []string) []script {
	var scripts []script
	files, callerHas := map[*asset.Program]*tool.Route{}, s.callerHas(snap, asset.KindTool)
	siblings := map[*asset.Program][]*snapshot.Item{}
	for _, it := range snap.Items {
		if def, ok := it.Def.(*asset.Code); ok {
			siblings[def.Program] = append(siblings[def.Program], it)
		}
	}
	for _, it := range s.inUse(snap, asset.KindTool) {
		def := it.Def.(*asset.Code)
		file := files[def.Program]
		if file == nil {
			file = &tool.Route{Program: def.Program, Exports: it.Exports, Variables: variables}
			files[def.Program] = file
			var d asset.Digest
			for _, sibling := range siblings[def.Program] {
				file.Written = append(file.Written, snap.Written(sibling))
			}
			d.Strings(slices.Concat(file.Written, variables)...)
			file.Code = d.Sum()
			for _, export := range it.Exports {
				scripts = append(scripts, script{name: def.Program.ToolName(export), export: export, item: it, file: file, callers: callerHas(it)})
			}
		}
		file.Versions, scripts = append(file.Versions, snap.Version(it)), append(scripts, script{name: it.Name, export: def.Export, item: it, file: file, callers: callerHas(it)})
	}
	uses := map[string]int{}
	for _, sc := range scripts {
		uses[folded(asset.ToolName(sc.name))]++
	}
	for i, sc := range scripts {
		scripts[i].public = asset.ToolName(sc.name)
		scripts[i].clashes = len(scripts[i].public) > maxName || uses[folded(scripts[i].public)] > 1
	}
	return scripts
}

// scripts returns those that this session sees, under their public names. One whose name a nearer scope has gets a suffix.
func (s *Session) scripts(snap *snapshot.Snapshot) []script { return s.scriptsCalled(snap, "") }

// scriptsCalled is scripts for a call, which need not ask the rules about any that cannot have its name.
func (s *Session) scriptsCalled(snap *snapshot.Snapshot, name string) []script {
	var seen []script
	for _, sc := range s.routing(snap).scripts {
		if name != "" && !strings.HasPrefix(name, sc.public[:min(len(sc.public), maxName-suffixLength)]) {
			continue
		}
		if sc.callers && !s.child || s.rules(sc.item)(asset.Use{Tool: sc.name}) == asset.Deny {
			continue
		}
		if sc.clashes || s.reserves(sc.public) {
			sc.public = suffixed(sc.public, sc.item.Path+"\x00"+sc.export)
		}
		seen = append(seen, sc)
	}
	return seen
}

// stillApproved is the last look before a worker starts.
func (s *Session) stillApproved(ctx context.Context, sc script) error {
	view, err := s.service.Routes(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(s.routing(view.Disk).scripts, func(now script) bool { return now.name == sc.name && now.file.Code == sc.file.Code }) {
		return fault.New(fault.StaleVersion, "The tool %s has been changed or withdrawn just now.", redact.Quote(sc.name))
	}
	return nil
}

// scriptTools lists them. Files that have no catalog yet are loaded side by side.
func (s *Session) scriptTools(ctx context.Context, snap *snapshot.Snapshot) []mcp.Tool {
	ctx, cancel := context.WithTimeout(ctx, mcp.ListPatience)
	defer cancel()
	scripts := s.scripts(snap)
	tools := make([]mcp.Tool, len(scripts))
	var wg sync.WaitGroup
	catalogs := map[*tool.Route]func() ([]mcp.Tool, error){}
	for i, sc := range scripts {
		if catalogs[sc.file] == nil {
			catalogs[sc.file] = sync.OnceValues(func() ([]mcp.Tool, error) {
				return s.workers.Tools(ctx, sc.file, false, func() error { return s.stillApproved(ctx, sc) })
			})
		}
		catalog := catalogs[sc.file]
		wg.Go(func() {
			found, err := catalog()
			if j := slices.IndexFunc(found, func(t mcp.Tool) bool { return t.Name == sc.export }); err == nil && j >= 0 {
				tools[i] = mcp.Tool{Name: sc.public, Rest: found[j].Rest}
			}
		})
	}
	wg.Wait()
	return slices.DeleteFunc(tools, func(t mcp.Tool) bool { return t.Name == "" })
}

func (s *Session) callScript(ctx context.Context, sc script, c Call) ([]byte, error) {
	// A hook, or the person, may have taken long.
	if err := s.stillApproved(ctx, sc); err != nil {
		return nil, err
	}
	who := "The tool " + redact.Quote(sc.name)
	return s.workers.Call(ctx, sc.file, tool.Call{Export: sc.export, Arguments: c.Arguments, Agent: s.role.called(), Recover: c.ByHand, Progress: c.tell,
		Allowed: func() error { return s.stillApproved(ctx, sc) },
		Ask:     func(about string) bool { return s.confirm(ctx, c.Person, who, "go on", about) == nil }})
}

// testScript loads a file afresh, whatever failure is on record.
func (s *Session) testScript(ctx context.Context, sc script) ([]string, error) {
	for _, version := range sc.file.Versions {
		activity.WriteRuntime(s.service.Env, version, activity.Idle, activity.Retry)
	}
	tools, err := s.workers.Tools(ctx, sc.file, true, func() error { return s.stillApproved(ctx, sc) })
	names := []string{}
	for _, t := range tools {
		names = append(names, sc.file.Program.ToolName(t.Name))
	}
	return names, err
}
