package kit

import (
	"strings"
)

// Wildcard reports whether a name fits a pattern in which * stands for any text.
func Wildcard(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 || !ok {
		return name == pattern
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

// CommandFits is Wildcard for a command, where "git *" also fits a bare git.
func CommandFits(pattern, command string) bool {
	return Wildcard(pattern, command) || Wildcard(strings.TrimSuffix(pattern, " *"), command)
}
