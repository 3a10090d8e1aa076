package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"obf-sidecar/sidecar/session"
	"obf-sidecar/workspace/redact"
)

func (a *app) interactive() bool {
	return a.format == "text" && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// typed has the lines of stdin in lower case, and is closed at their end.
var typed = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			lines <- strings.ToLower(strings.TrimSpace(in.Text()))
		}
	}()
	return lines
})

// ask returns the answer in lower case, or "q" at the end of input.
func (a *app) ask(prompt string) string {
	a.printf("%s", prompt)
	if a.Flush() != nil {
		return "q"
	}
	if line, open := <-typed(); open {
		return line
	}
	return "q"
}

// person asks and tells on stderr, so that an answer can go to a pipe. Without a terminal there is nobody.
func (a *app) person() (p session.Person) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return p
	}
	p.Tell = func(text string) { fmt.Fprintln(os.Stderr, faint(text)) }
	if term.IsTerminal(int(os.Stdin.Fd())) {
		p.Confirm = func(ctx context.Context, q *session.Question) bool {
			fmt.Fprintf(os.Stderr, "\n%s\n\n%s [y/N] ", redact.Lines(q.String()), bold("Allow it?"))
			select {
			case line := <-typed():
				return line == "y" || line == "yes"
			case <-ctx.Done():
				return false
			}
		}
	}
	return p
}
