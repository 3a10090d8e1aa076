package kit

import (
	"strings"
	"unicode/utf8"

	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/finding"
)

// Invisible reports characters that a model reads but a reviewer does not see.
// Those that scripts and emoji need are left alone.
func Invisible(u *discovery.Unit, agent string) {
	text := u.File.Text
	// Every character of interest starts with one of these bytes.
	if !strings.Contains(text, "\xe2\x80") && !strings.Contains(text, "\xe2\x81") && strings.IndexByte(text, 0xf3) < 0 {
		return
	}
	var runs []document.Edit
	flag := false // in the tags of an emoji flag
	harmful := -1
	for i, r := range text {
		tag := 0xe0000 <= r && r <= 0xe007f
		flag = r == '🏴' || flag && tag && i >= 4 && strings.Contains(text[max(i-28, 0):i], "🏴")
		reorders := 0x202d <= r && r <= 0x202e
		blank := r == 0x200b || 0x2060 <= r && r <= 0x2064 || 0x202a <= r && r <= 0x202b || 0x2066 <= r && r <= 0x2068 || 0xe0100 <= r && r <= 0xe01ef
		if flag || !tag && !reorders && !blank {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last].At.End == i {
			runs[last].At.End += utf8.RuneLen(r)
		} else {
			runs = append(runs, document.Edit{At: u.File.At(i, i+utf8.RuneLen(r))})
		}
		// One zero-width space comes from pasting; a run of them can carry a message.
		if last := runs[len(runs)-1].At; harmful < 0 && (tag || reorders || last.End-last.Start >= 12) {
			harmful = len(runs) - 1
		}
		if len(runs) == 4096 { // the fix can be taken again for the rest
			harmful = max(harmful, 0)
			break
		}
	}
	if len(runs) == 0 {
		return
	}
	at := runs[max(harmful, 0)].At
	first, _ := utf8.DecodeRuneInString(at.Text())
	f := u.Findings.Warn("invisible-characters", at, "%s sends them to the model.", agent).
		Because("There are characters here that a reader does not see, such as U+%04X.", first).Fix("Remove the invisible characters", runs...)
	if harmful < 0 {
		f.Severity = finding.Information
	}
}
