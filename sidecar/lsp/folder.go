package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/finding"
)

// A folder is a workspace folder with its service.
type folder struct {
	uri     uri.URI
	config  workspace.Config
	service *workspace.Service
	stop    context.CancelFunc
	palette *sidecar.Palette // nil for a headless client

	// Guarded by server.mu.
	view     *workspace.View
	findings map[string]finding.List
	status   string
}

// addFolder starts a service, unless the folder is not one on this machine.
func (s *server) addFolder(u uri.URI) *folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.folders, func(f *folder) bool { return f.uri == u }); i >= 0 {
		return s.folders[i]
	}
	env, err := s.Env.In(u.FsPath())
	if !u.IsFile() || err != nil {
		s.foreign = append(s.foreign, u)
		return nil
	}
	f := &folder{uri: u, config: s.Config(env)}
	if f.config.ReadOnly = s.ReadOnly; !s.options.Headless {
		f.config.Notices, f.palette = true, &sidecar.Palette{}
		f.config.Glance = func(g *workspace.Glance) { s.glance(f, g) }
		f.config.Publish = func(view *workspace.View) { s.publish(f, view) }
	}
	var ctx context.Context
	ctx, f.stop = context.WithCancel(s.ctx)
	f.service = workspace.Start(ctx, f.config)
	if !s.options.Headless {
		go workspace.FollowActivity(ctx, env, func(nodes []activity.Node) {
			<-s.ready
			s.notify("obf/activity", map[string]any{"folder": u, "nodes": nodes})
		})
	}
	for _, d := range s.docs {
		f.service.Edit(d.Real, d.Text)
	}
	s.folders = append(s.folders, f)
	return f
}

func (s *server) DidChangeWorkspaceFolders(_ context.Context, params *protocol.DidChangeWorkspaceFoldersParams) error {
	for _, removed := range params.Event.Removed {
		s.mu.Lock()
		if i := slices.IndexFunc(s.folders, func(f *folder) bool { return f.uri == removed.URI }); i >= 0 {
			s.folders[i].stop()
			go s.folders[i].palette.Close()
			s.folders = slices.Delete(s.folders, i, i+1)
		}
		s.foreign = slices.DeleteFunc(s.foreign, func(u uri.URI) bool { return u == removed.URI })
		s.mu.Unlock()
	}
	for _, added := range params.Event.Added {
		if s.addFolder(added.URI) == nil {
			s.sendUnsupported(added.URI)
		}
	}
	s.sendDiagnostics()
	return nil
}
