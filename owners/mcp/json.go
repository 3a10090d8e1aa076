package mcp

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace/document"
)

// Lenient takes JSON as JavaScript does, since it is only passed on.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Object spells a JSON object from keys and their JSON values, and leaves out those with none.
func Object(pairs ...string) []byte {
	size := 2
	for _, text := range pairs {
		size += len(text) + 2
	}
	out := append(make([]byte, 0, size), '{')
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, document.Quote(pairs[i])...), ':'), pairs[i+1]...)
	}
	return append(out, '}')
}
