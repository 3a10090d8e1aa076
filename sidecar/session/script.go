package session

import (
	"context"
	"slices"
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
}

func (s *Session) routeScripts(snap *snapshot.Snapshot, variables []string) []script {
	var scripts []script
	files, callerHas := map[*asset.Program]*tool.Route{}, s.callerHas(snap, asset.KindTool)
	for _, it := range s.inUse(snap, asset.KindTool) {
		def := it.Def.(*asset.Code)
		file := files[def.Program]
		if file == nil {
			file = &tool.Route{Program: def.Program, Exports: it.Exports, Variables: variables}
			files[def.Program] = file
			var d asset.Digest
			for _, sibling := range snap.Items {
				if other, ok := sibling.Def.(*asset.Code); ok && other.Program == def.Program {
					file.Written = append(file.Written, snap.Written(sibling))
				}
			}
			d.Strings(slices.Concat(file.Written, variables)...)
			file.Code = d.Sum()
			for _, export := range it.Exports {
				scripts = append(scripts, script{def.Program.ToolName(export), export, "", it, file, callerHas(it)})
			}
		}
		file.Versions, scripts = append(file.Versions, snap.Version(it)), append(scripts, script{it.Name, def.Export, "", it, file, callerHas(it)})
	}
	return scripts
}

// scripts returns those that this session sees, under their public names. One whose name a nearer scope has gets a suffix.
func (s *Session) scripts(snap *snapshot.Snapshot) []script {
	var seen []script
	all := s.routing(snap).scripts
	for _, sc := range all {
		if sc.callers && !s.child || s.rules(sc.item)(asset.Use{Tool: sc.name}) == asset.Deny {
			continue
		}
		public := asset.ToolName(sc.name)
		if len(public) > maxName || s.reserves(public) || slices.ContainsFunc(all, func(other script) bool { return other != sc && folded(asset.ToolName(other.name)) == folded(public) }) {
			public = suffixed(public, sc.item.Path+"\x00"+sc.export)
		}
		sc.public = public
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
