package kit

import (
	"strings"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
)

// Template finds the shell commands of a prompt whose arguments count from $1.
func Template(text string) *asset.Command {
	def := &asset.Command{First: 1}
	for rest := text; ; {
		_, after, found := strings.Cut(rest, "!`")
		command, _, closed := strings.Cut(after, "`")
		if !found || !closed {
			break
		}
		if rest = after; command != "" {
			def.Shell, rest = append(def.Shell, strings.Clone(strings.TrimSpace(document.Normalize(command)))), after[len(command)+1:]
		}
	}
	for _, after := range strings.Split(text, "$")[1:] {
		def.Positional = def.Positional || after != "" && '0' <= after[0] && after[0] <= '9'
	}
	return def
}
