package native

import (
	"strconv"
	"time"

	"obf-sidecar/adapters/internal/kit"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/own"
)

// addServer spells a server in the sidecar's own file. Extra are members to add as they are.
func addServer(f *document.File, name string, s *asset.Server) (document.Edit, error) {
	sp := kit.ShellSpeller()
	if len(s.Command) > 0 {
		sp.Set(true, "command", sp.Value(s.Command[0]))
		sp.Set(len(s.Command) > 1, "args", sp.List(s.Command[1:]))
	}
	sp.Set(s.Transport != asset.Stdio, "type", document.Quote(string(s.Transport)))
	sp.Set(s.Transport != asset.Stdio, "url", sp.Value(s.URL))
	sp.Set(s.Dir.Parts != nil, "cwd", sp.Value(s.Dir))
	sp.Set(len(s.Env) > 0, "env", sp.Map(s.Env, ": "))
	sp.Set(len(s.Headers) > 0, "headers", sp.Map(s.Headers, ": "))
	sp.Set(s.Allow != nil, "enabled_tools", document.QuoteList(s.Allow))
	sp.Set(len(s.Deny) > 0, "disabled_tools", document.QuoteList(s.Deny))
	for i, patience := range []time.Duration{s.StartTimeout, s.CatalogTimeout, s.CallTimeout} {
		sp.Set(patience > 0, []string{"startup", "catalog", "tool"}[i]+"_timeout_sec", strconv.FormatFloat(patience.Seconds(), 'f', -1, 64))
	}
	for _, n := range s.Extra {
		sp.Set(true, n.Key, n.JSON())
	}
	return sp.AddTo(f, own.ServersKey, name)
}
