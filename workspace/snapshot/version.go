package snapshot

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"

	"obf-sidecar/workspace/asset"
)

// Version returns the public name of what an item does. The prefix numbers the scheme.
func (s *Snapshot) Version(it *Item) string {
	return s.version(it.Digest(), slices.Concat(it.Model.identity(), it.Exports))
}

// Written is the version of the text alone, whatever it is bound to or turns out to export.
func (s *Snapshot) Written(it *Item) string { return s.version(it.Digest(), nil) }

func (s *Snapshot) version(sum asset.Sum, more []string) string {
	if len(more) > 0 {
		var d asset.Digest
		d.Strings(append(more, string(sum[:]))...)
		sum = d.Sum()
	}
	return "v1-" + s.tag(string(sum[:]), 8)
}

func (s *Snapshot) tag(text string, bytes int) string {
	mac, kept := s.macs.Get().(hash.Hash)
	if !kept {
		mac = hmac.New(sha256.New, s.Key())
	}
	defer s.macs.Put(mac)
	mac.Reset()
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:bytes])
}
