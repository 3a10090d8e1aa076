package kit

import (
	"time"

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
