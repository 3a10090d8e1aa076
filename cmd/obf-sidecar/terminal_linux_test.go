package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// onTerminal runs the program on a pseudo-terminal. Steps are pairs: text to wait for, and the answer to type then.
func (w *world) onTerminal(args []string, steps ...string) string {
	w.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	w.must(err)
	keyboard := os.NewFile(uintptr(fd), "ptmx")
	defer keyboard.Close()
	w.must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	w.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	w.must(err)
	cmd := w.command(binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	w.must(cmd.Start())
	w.must(terminal.Close())
	w.must(keyboard.SetReadDeadline(time.Now().Add(15 * time.Second)))
	var screen strings.Builder
	for in, seen := bufio.NewReader(keyboard), 0; ; {
		c, err := in.ReadByte()
		if err != nil {
			break
		}
		if screen.WriteByte(c); len(steps) > 0 && strings.Contains(screen.String()[seen:], steps[0]) {
			_, err = keyboard.WriteString(steps[1] + "\n")
			w.must(err)
			steps, seen = steps[2:], screen.Len()
		}
	}
	if len(steps) > 0 {
		w.must(cmd.Process.Kill())
		w.Errorf("it never said %q:\n%s", steps[0], &screen)
	}
	_ = cmd.Wait() // a refusal exits 1
	return screen.String()
}

func TestReviewOnATerminal(t *testing.T) {
	w := newWorld(t, threeMirrors+`
-- ws/.claude/agents/helper.md --
---
name: helper
description: Helps.
---
Be helpful.
-- ws/.claude/commands/look.md --
See !`+"`ls`"+`.
-- ws/.claude/commands/test.md --
One way.
-- ws/.opencode/commands/test.md --
Another way.
`)
	model := w.endpoint()
	screen := w.onTerminal([]string{"review"}, "[q]uit?", "what", "[q]uit?", "r", "[1] see OpenCode's", "1", "[c]hoose OpenCode's", "c", "[q]uit?", "s", "[q]uit?", "a")
	for _, want := range []string{"4 of 4", "Be helpful.", "+Another way.", "Command:  db v1", "3 decided, 1 left", "\x1b[1m"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in:\n%s", want, screen)
		}
	}
	for name, want := range map[string]string{"look": "disabled", "opencode:test": "applied", "helper": "needs-approval", "codex:db": "available"} {
		w.wantState(name, want)
	}
	w.onTerminal([]string{"approve", "helper"}, "[y/N]", "")
	w.wantState("helper", "needs-approval")
	w.onTerminal([]string{"approve", "helper"}, "[y/N]", "y")
	w.wantState("helper", "available")

	for _, host := range []string{"", binary + " serve"} {
		model.play(calls("shell", `{"command":"touch refused"}`, "shell", `{"command":"echo x >> allowed"}`), says("The answer."))
		w.has(w.onTerminal([]string{"--host", host, "run", "--agent", "helper", "Go."}, "[y/N]", "", "[y/N]", "y"), "touch refused", "The answer.")
	}
	if w.exists("ws/refused") || w.read("ws/allowed") != "x\nx\n" {
		t.Error("the answers were not followed")
	}
}
