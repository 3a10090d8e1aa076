package kit

import (
	"runtime"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/field"
)

// Hook returns the asset of one handler. As on a server, a key that the table
// lacks makes it limited.
func Hook(event string, group, handler *document.Node, fields field.Table) *asset.Asset {
	def := &asset.Hook{
		Matcher:  group.Get("matcher").Str(),
		Type:     handler.Get("type").Str(),
		Timeout:  Duration(handler.Get("timeout"), time.Second),
		Launch:   asset.Launch{Shell: handler.Get("command").Str()},
		Settings: append(fields.Select(handler, field.Behaviour, field.Unsupported), fields.Unknown(handler)...),
	}
	a := &asset.Asset{Kind: asset.KindHook, Name: event, At: Start(handler), Extent: handler.Extent().Span, Def: def}
	a.Unsupport(append(fields.Select(handler, field.Unsupported), fields.Unknown(handler)...)...)
	return a
}

// Start returns where a value with no key of its own is marked: at its command
// if it has one, else at its first key.
func Start(n *document.Node) document.Location {
	if command := n.Get("command"); command != nil {
		return command.KeyAt()
	}
	if members := n.Members(); len(members) > 0 {
		return members[0].KeyAt()
	}
	return n.KeyAt()
}

// Dropped returns the asset for an entry that its agent cannot use.
func Dropped(kind asset.Kind, name string, at document.Location, why string) *asset.Asset {
	a := &asset.Asset{Kind: kind, Name: name, At: at, Extent: at.Span}
	a.Set(asset.Invalid, "invalid", why)
	return a
}

// ServerTool returns the name under which hooks know a server's tool.
func ServerTool(u asset.Use) string {
	return "mcp__" + asset.ToolName(u.Server) + "__" + asset.ToolName(u.Tool)
}

// Members decodes an object of arguments. Anything else has none.
func Members(arguments jsontext.Value) map[string]any {
	members := map[string]any{}
	_ = json.Unmarshal(arguments, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // the tool refuses it too
	return members
}

// Encode is the inverse of Members.
func Encode(members map[string]any) jsontext.Value {
	text, _ := json.Marshal(members, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it came from JSON
	return text
}

// Sh returns the shell of a hook that names none.
func Sh() []string {
	if runtime.GOOS == "windows" {
		return []string{"bash", "-c"}
	}
	return []string{"/bin/sh", "-c"}
}
