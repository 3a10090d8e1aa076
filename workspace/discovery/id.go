package discovery

import (
	"encoding/base32"
	"encoding/binary"
	"hash/fnv"
	"strconv"

	"obf-sidecar/workspace/asset"
)

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID names an asset by what does not change when it is edited, nor between
// worktrees. It need not resist forgery, since an approval also binds the version.
func newID(a *asset.Asset, repeat int) string {
	matcher := ""
	if hook, ok := a.Def.(*asset.Hook); ok {
		matcher = hook.Matcher
	}
	return ShortID(string(a.Kind), a.Ecosystem, string(a.Scope), a.Path, matcher, strconv.Itoa(repeat), a.Name)
}

// SourceID names the source of an asset.
func SourceID(a *asset.Asset) string { return ShortID("source", a.Ecosystem, a.Source) }

// ShortID returns an id that is short enough to type.
func ShortID(prefix string, parts ...string) string {
	var buf [256]byte
	text := buf[:0]
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	h := fnv.New64a()
	h.Write(text)
	// The multiplication spreads a late difference over the high bits too.
	var sum [8]byte
	binary.BigEndian.PutUint64(sum[:], h.Sum64()*0x9e3779b97f4a7c15)
	return string(idEncoding.AppendEncode(append(append(buf[:0], prefix...), '-'), sum[:5]))
}
