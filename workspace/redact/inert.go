// Package redact makes text from a repository safe to show: it masks secrets,
// and disarms what a terminal or an editor would act on.
package redact

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Inert returns s as one line of visible text. Control characters, bidi marks
// and other invisible characters are spelt out, and Markdown links are broken,
// because VS Code turns [text](command:id) in a message into a button.
func Inert(s string) string {
	s = strings.ReplaceAll(s, "](", "] (")
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if hidden(r) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// JSON escapes the invisible characters that JSON lets stand in a string. The value stays the same.
func JSON(text string) string {
	invisible := func(r rune) bool { return r >= 0x7f && hidden(r) }
	if !strings.ContainsFunc(text, invisible) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if !invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	return r < ' ' || r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Quote returns a name from a repository for use in a message: masked, inert,
// of bounded length, and in backticks that it cannot close.
func Quote(s string) string {
	return "`" + strings.ReplaceAll(Inert(Shorten(Secrets(Shorten(s, 4096)), 100)), "`", "'") + "`"
}

// Shorten cuts s to at most n characters, the last of which then is an ellipsis.
func Shorten(s string, n int) string {
	count, cut := 0, 0
	for i := range s {
		if count++; count == n {
			cut = i
		} else if count > n {
			return s[:cut] + "…"
		}
	}
	return s
}

// Lines is Inert for text of several lines, which keeps line ends and tabs.
func Lines(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = Inert(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}
