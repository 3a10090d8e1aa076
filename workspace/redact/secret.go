package redact

import (
	"slices"
	"strings"
)

// Mask stands for a secret. Its length says nothing about the secret's.
const Mask = "••••"

// A Match is a range of bytes that may be a secret.
type Match struct {
	Start, End int
	// Sure is set where the text has the shape of a credential, and not only
	// the place of one. Masking takes any match; a warning needs a sure one.
	Sure bool
}

// Secrets masks everything in s that may be a secret.
func Secrets(s string) string { return Apply(s, Find(s)) }

// Apply masks the matches in s. They may overlap and be in any order.
func Apply(s string, matches []Match) string {
	if len(matches) == 0 {
		return s
	}
	slices.SortFunc(matches, func(a, b Match) int { return a.Start - b.Start })
	var out strings.Builder
	done := 0
	for i, m := range matches {
		if i == 0 || m.Start > done {
			out.WriteString(s[done:m.Start] + Mask)
		}
		done = max(done, m.End)
	}
	return out.String() + s[done:]
}

// Find returns the possible secrets in s, in order: known token shapes, long
// random words, values that follow a secret-like name, and URL credentials.
func Find(s string) []Match {
	var found []Match
	for i := 0; i < len(s); {
		if !wordByte(s[i]) {
			i++
			continue
		}
		start := i
		for i < len(s) && wordByte(s[i]) {
			i++
		}
		var m Match
		switch word := s[start:i]; {
		case len(word) >= 16 && token(word):
			m = Match{start, i, !placeholder(word)}
		case strings.HasPrefix(s[i:], "://"):
			m = userInfo(s, i+len("://"))
		case len(word) >= 24 && random(word):
			m = Match{start, i, false}
		case word == "Bearer" || word == "Basic" || SecretName(word) || start > 0 && (s[start-1] == '?' || s[start-1] == '&'):
			m = valueAfter(s, word, i)
		}
		if m.End > m.Start {
			found, i = append(found, m), m.End
		}
	}
	return found
}

// Words masks the secrets in a command line, where a flag's value is the next word.
func Words(words []string) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = Secrets(word)
		if i > 0 && SecretFlag(words[i-1]) && !reference(word) && !strings.HasPrefix(word, "-") {
			out[i] = Mask
		}
	}
	return out
}

// SecretFlag reports whether word is a flag like --api-key, without its value.
func SecretFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ") && SecretName(word)
}

// SecretName reports whether a variable, header or flag is named like one that
// holds a secret.
func SecretName(name string) bool {
	for _, end := range [...]string{"token", "secret", "password", "passwd", "passphrase", "key", "credential", "credentials", "authorization", "cookie"} {
		if len(name) >= len(end) && strings.EqualFold(name[len(name)-len(end):], end) {
			return true
		}
	}
	last := name[strings.LastIndexAny(name, "_-")+1:]
	return slices.ContainsFunc([]string{"pat", "pass", "auth", "pw"}, func(end string) bool { return strings.EqualFold(last, end) })
}

// Credential reports whether a value under a secret-like name looks real: not
// a reference, a path, a placeholder or a plain word.
func Credential(value string) bool {
	return len(value) >= 16 && !reference(value) && !placeholder(value) && !strings.ContainsAny(value, " <>()") &&
		!strings.ContainsAny(value[:1], "/.~") && !strings.Contains(value, "://") && changes(value) >= 4
}

func wordByte(c byte) bool { return class(c) != 0 || c == '_' || c == '-' }

func class(c byte) byte {
	switch {
	case 'a' <= c && c <= 'z':
		return 'a'
	case 'A' <= c && c <= 'Z':
		return 'A'
	case '0' <= c && c <= '9':
		return '0'
	}
	return 0
}

// changes counts the steps between letters and digits, which names seldom take.
func changes(word string) int {
	n := 0
	for i := 1; i < len(word); i++ {
		if a, b := class(word[i-1]), class(word[i]); a != 0 && b != 0 && (a == '0') != (b == '0') {
			n++
		}
	}
	return n
}

func random(word string) bool { return changes(word) >= 6 }

func token(word string) bool {
	for _, prefix := range [...]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xapp-",
		"sk-ant-", "sk-proj-", "sk_live_", "sk_test_", "rk_live_", "AKIA", "AIza", "ctx7sk-", "sntrys_", "sntryu_", "lin_api_"} {
		if strings.HasPrefix(word, prefix) {
			return true
		}
	}
	// These also start ordinary names, such as npm_config_registry.
	for _, prefix := range [...]string{"sk-", "npm_", "hf_", "sbp_", "ntn_", "figd_", "tvly-", "pplx-", "eyJ"} {
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			return len(rest) >= 20 && (changes(rest) >= 3 || !strings.ContainsAny(rest, "_-"))
		}
	}
	return false
}

func placeholder(value string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc([]string{"xxxx", "your", "example", "changeme", "placeholder", "replace", "dummy", "_here", "-here", "...", "***"},
		func(mark string) bool { return strings.Contains(value, mark) })
}

// reference reports whether value is, as a whole, the name of a variable or
// file in some agent's syntax. A default value could be a secret.
func reference(value string) bool {
	name := strings.TrimSuffix(value, "}")
	for _, prefix := range [...]string{"${env:", "${input:", "{env:", "{file:", "${", "$"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			rest = strings.TrimSuffix(rest, ":-")
			return !strings.ContainsFunc(rest, func(r rune) bool { return r > 0x7f || !wordByte(byte(r)) && !strings.ContainsRune("./~", r) })
		}
	}
	return false
}

// userInfo matches the password of the URL whose authority starts at offset,
// or its user if it has no password.
func userInfo(s string, offset int) Match {
	authority := s[offset:]
	if n := strings.IndexAny(authority, "/ \t\r\n\"'`"); n >= 0 {
		authority = authority[:n]
	}
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return Match{}
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	switch host := authority[at+1:]; {
	case reference(authority[:at]) || reference(password) || authority[:at] == "git":
		return Match{}
	case password == "":
		return Match{offset, offset + at, Credential(user)}
	default:
		local := !strings.Contains(host, ".") || strings.HasPrefix(host, "127.")
		plain := password == user || SecretName(password) || placeholder(password) || strings.ContainsAny(password, "<[{$")
		return Match{offset + len(user) + 1, offset + at, !plain && (!local || changes(password) >= 2)}
	}
}

// valueAfter matches the value that follows name, which ends at offset, in
// NAME=v, "name": "v", --name v, "--name", "v" and Bearer v.
func valueAfter(s, name string, offset int) Match {
	rest := strings.TrimLeft(s[offset:], "\"'\\ \t")
	scheme := name == "Bearer" || name == "Basic"
	switch {
	case strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":"):
		rest = strings.TrimPrefix(rest[1:], "-")
	case strings.HasPrefix(name, "-"):
		rest = strings.TrimPrefix(rest, ",")
	case !scheme:
		return Match{}
	}
	rest = strings.TrimLeft(rest, "\"'\\ \t")
	ends := " \t\r\n\"'`&,;\\"
	if quote := s[len(s)-len(rest)-1]; quote == '"' || quote == '\'' {
		ends = "\r\n" + string(quote)
	}
	for _, prefix := range [...]string{"Bearer ", "Basic ", "Token ", "token "} {
		rest = strings.TrimPrefix(rest, prefix)
	}
	n := 0
	for n < len(rest) && (!strings.ContainsRune(ends, rune(rest[n])) || rest[n] == '"' && n > 0 && rest[n-1] == '\\') {
		n++
	}
	value, start := rest[:n], len(s)-len(rest)
	// Masking must not hide a command from the person who approves it.
	if reference(value) || strings.Contains(value, "$(") || strings.Contains(value, "`") || strings.HasPrefix(value, "--") || strings.Trim(value, "{}[]") == "" {
		return Match{}
	}
	return Match{start, start + n, (scheme || SecretName(name)) && Credential(value)}
}

// SecretTable reports whether any value in the table under a key may be a secret, whatever its name.
func SecretTable(key string) bool {
	return slices.Contains([]string{"env", "environment", "headers", "http_headers", "set"}, key)
}
