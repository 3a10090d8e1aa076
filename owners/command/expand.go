package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"obf-sidecar/owners/process"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// The limits of one expansion.
const (
	maxFiles     = 8
	maxFile      = 64 << 10
	maxAllFiles  = 128 << 10
	maxOutput    = 1 << 20
	shellTimeout = 30 * time.Second
)

// A Plan is exactly what an expansion would run.
type Plan struct {
	Dir      string
	Shell    []string // the program, and its flags before the command
	Commands []string
	// Varies says that the arguments have changed a command, so the approval does not cover it.
	Varies bool
}

// An Expansion is a prompt with its arguments filled in, and its commands not yet run.
type Expansion struct {
	Plan
	def *asset.Command
	env *place.Env
	// texts surround the commands. Only the template is ever searched for
	// directives and files, never what is put into it.
	texts []string
	Files []string
}

// Expand reads a command's template, and fills in the arguments.
func Expand(env *place.Env, def *asset.Command, arguments string) (*Expansion, error) {
	template, err := def.Body.Text()
	if err != nil {
		return nil, fault.New(fault.StaleVersion, "The command has changed just now.")
	}
	e := &Expansion{def: def, env: env, Plan: Plan{Dir: env.Cwd}}
	fill, used := def.Syntax.Filler(def, template, arguments)
	done := 0
	for _, d := range append(def.Syntax.Directives(template), asset.Directive{Span: document.Span{Start: len(template), End: len(template)}}) {
		text := template[done:d.Start]
		if err := e.findFiles(text); err != nil {
			return nil, err
		}
		if e.texts, done = append(e.texts, fill(text, true)), d.End; d.Command != "" {
			filled := fill(d.Command, false)
			e.Commands, e.Varies = append(e.Commands, filled), e.Varies || filled != d.Command
		}
	}
	if arguments = strings.TrimSpace(arguments); !used() && arguments != "" {
		e.texts[len(e.texts)-1] += "\n\n" + def.Syntax.Appendix + arguments
	}
	if len(e.Commands) > 0 {
		e.Shell, err = shellOf(def)
	}
	return e, err
}

var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:^|[^\\w`])@([^\\s`,]+)") })

// Mentions returns the @words of a text that an agent may take for files.
func Mentions(text string) []string {
	var words []string
	for _, m := range mention().FindAllStringSubmatch(text, 256) {
		words = append(words, strings.TrimRight(m[1], ".:;?!)*"))
	}
	return words
}

func (e *Expansion) findFiles(text string) error {
	base := e.env.Cwd
	if e.def.Syntax.FilesFromRoot {
		base = e.env.Root
	}
	for _, word := range Mentions(text) {
		path := e.env.Expand(base, word)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if path = place.Real(path); !e.env.InProject(path) {
			return fault.New(fault.Unsupported, "The command attaches %s, which lies outside the project.", redact.Quote(word))
		}
		if !slices.Contains(e.Files, path) {
			e.Files = append(e.Files, path)
		}
	}
	return nil
}

func shellOf(def *asset.Command) ([]string, error) {
	return process.Shell(document.Group(def.Settings).Get("shell").Str() == "powershell")
}

// Run returns the prompt. It attaches all the files or none, and only then runs the plan.
func (e *Expansion) Run(ctx context.Context, allowed func() error) (string, error) {
	attached, err := e.attach()
	if err != nil {
		return "", err
	}
	env := e.env.Baseline()
	for name, value := range e.def.Vars {
		env = append(env, name+"="+value)
	}
	var out strings.Builder
	for i, line := range e.Commands {
		if err := allowed(); err != nil {
			return "", err
		}
		r, err := process.Run(ctx, process.Spec{Dir: e.Dir, Words: append(slices.Clone(e.Shell), line), Env: env}, "", shellTimeout, maxOutput)
		if r.Status != 0 && e.def.Syntax.Strict {
			err = errors.New("it failed with " + r.Exit)
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		} else if err != nil {
			return "", fault.New(fault.Failed, "Shell command %d of %d did not succeed: %v.", i+1, len(e.Commands), err)
		}
		out.WriteString(e.texts[i] + strings.TrimRight(strings.ToValidUTF8(r.Stdout, "\uFFFD"), "\r\n"))
	}
	return out.String() + e.texts[len(e.texts)-1] + attached, nil
}

func (e *Expansion) attach() (string, error) {
	if len(e.Files) > maxFiles {
		return "", fault.New(fault.Unsupported, "The command attaches more than the limit of %d files.", maxFiles)
	}
	var out strings.Builder
	total := 0
	for _, path := range e.Files {
		text, _, err := document.Read(path, maxFile)
		if total += len(text); err == nil && !utf8.ValidString(text) {
			err = errors.New("it is not UTF-8 text")
		} else if err == nil && total > maxAllFiles {
			err = fmt.Errorf("with it the files pass the limit of %s", document.ByteCount(maxAllFiles))
		}
		if err != nil {
			return "", fault.New(fault.Unsupported, "%s cannot be attached: %s.", redact.Quote(e.env.Display(path)), document.Cause(err))
		}
		fmt.Fprintf(&out, "\n\n<file path=%s>\n%s\n</file>", document.Quote(e.env.Display(path)), strings.TrimRight(strings.TrimPrefix(text, document.BOM), "\r\n"))
	}
	return out.String(), nil
}
