// Package mcp owns MCP servers. It knows no ecosystem.
package mcp

import (
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/snapshot"
)

// Owner judges and describes servers.
var Owner = &snapshot.Owner{Kind: asset.KindServer, Rivalry: snapshot.Chosen, Assess: assess, Describe: describe}

func assess(a *asset.Asset) snapshot.Assessment {
	def, out := a.Def.(*asset.Server), snapshot.Assessment{Risk: snapshot.Runs}
	if words := def.Words(); slices.Contains(words, "gateway") && slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(filepath.Base(w), Name) }) {
		return snapshot.Assessment{Note: asset.Reason{Code: "own-gateway", Message: "This is the gateway's own entry."}}
	}
	// No variable may change what an approval named.
	for _, v := range append(slices.Clip(def.Command), def.Dir, def.URL) {
		if !v.IsLiteral() {
			out.Limits = append(out.Limits, asset.Feature{Name: "a variable in the command or address", At: v.Node.Location})
			return out
		}
	}
	if def.Transport != asset.Stdio && !Confidential(def.URL.String()) {
		out.Limits = append(out.Limits, asset.Feature{Name: "an address that is neither HTTPS nor on this machine", At: def.URL.Node.Location})
	}
	return out
}

// Confidential reports whether nobody else can read what is sent to the address.
func Confidential(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()))
}

func describe(a *asset.Asset, r *snapshot.Review) {
	def := a.Def.(*asset.Server)
	if def.Transport == asset.Stdio {
		r.Command(def.Words())
		r.Uncovered = append(r.Uncovered, "programs and packages that are installed, or fetched at start", "the files that a covered script imports or reads")
	} else {
		r.Add("Address", def.URL.String())
		r.Uncovered = append(r.Uncovered, "what the server at that address does")
	}
	if dir := def.Dir.String(); dir != "" {
		r.Add("Folder", dir)
	}
	r.Variables("Variable", def.Env)
	r.Variables("Header", def.Headers)
	if def.Allow != nil {
		r.Add("Only tools", strings.Join(def.Allow, ", "))
	}
	if def.Deny != nil {
		r.Add("Without tools", strings.Join(def.Deny, ", "))
	}
	r.Settings(def.Extra)
}
