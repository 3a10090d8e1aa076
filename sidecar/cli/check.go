package cli

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

func (a *app) check() *cobra.Command {
	var args sidecar.CheckArgs
	var strict, all bool
	cmd := &cobra.Command{
		Use: "check [DIR]", Short: "Report what is broken in the agents' files", Args: cobra.MaximumNArgs(1),
		Long:        "Report what is broken in the agents' files. The exit status is 1 if there is an error.\nBesides text and json, --format takes sarif and github.",
		Example:     "  obf-sidecar check --strict --format github\n  obf-sidecar check --diff | git apply",
		Annotations: map[string]string{"formats": "sarif github"},
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) == 1 && a.dir != "" {
				a.dir = place.Join(a.dir, words[0])
			} else if len(words) == 1 {
				a.dir = words[0]
			}
			args.Grave = !all && a.format != "json"
			report, err := call(cmd, a, sidecar.Check, args)
			if err != nil {
				return err
			}
			switch {
			case a.format == "json":
				err = a.json(report)
			case a.format == "sarif":
				err = a.json(sarif(a.Adapters, report))
			case a.format == "github":
				a.annotations(report)
			case args.Diff:
				a.patch(report)
			default:
				a.report(report)
			}
			if err == nil && slices.ContainsFunc(report.Diagnostics, func(d sidecar.Diagnostic) bool { return d.Severity == "error" || strict && d.Severity == "warning" }) {
				return errFindings
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 on a warning too")
	cmd.Flags().BoolVar(&args.User, "user", false, "check the files outside the project too, such as those in your home")
	cmd.Flags().BoolVar(&all, "all", false, "show information and hints too")
	cmd.Flags().BoolVar(&args.Diff, "diff", false, "print the fixes as a patch, from the project's root")
	return cmd
}

func (a *app) report(r *sidecar.Report) {
	counts, fixes := map[string]int{}, 0
	for _, d := range r.Diagnostics {
		counts[d.Severity]++
		fixes += min(len(d.Fixes), 1)
		a.diagnostic(d)
	}
	parts := []string{count(counts["error"], "error"), count(counts["warning"], "warning")}
	if notes := counts["information"] + counts["hint"]; notes > 0 {
		parts = append(parts, count(notes, "note"))
	}
	switch {
	case counts["error"] > 0:
		a.printf("%s\n", red(strings.Join(parts, ", ")+"."))
	case len(r.Diagnostics) > 0:
		a.printf("%s\n", yellow(strings.Join(parts, ", ")+"."))
	case len(r.Agents) == 0:
		a.printf("No problems. There is no sign of an agent here or in your home.\n")
	default:
		a.printf("%s\n", green("No problems for "+redact.Inert(strings.Join(r.Agents, ", "))+"."))
	}
	if len(r.Diagnostics) > 0 {
		next := "`obf-sidecar explain " + redact.Inert(r.Diagnostics[0].Code) + "` tells more"
		if fixes > 0 {
			next += ", and `check --diff` prints the fixes"
		}
		a.printf("%s\n", faint(next+"."))
	}
	if r.Elsewhere > 0 {
		a.printf("%s\n", faint("Your own files have "+count(r.Elsewhere, "problem")+"; `check --user` shows them."))
	}
	if r.Waiting > 0 {
		a.printf("%s\n", faint("Awaiting your decision: "+count(r.Waiting, "thing")+"; see `obf-sidecar review`."))
	}
}

func (a *app) diagnostic(d sidecar.Diagnostic) {
	a.printf("%s %s %s %s\n", bold(fmt.Sprintf("%s:%d:%d:", redact.Inert(d.Path), d.Line, d.Column)), tint(d.Severity, d.Severity+":"), redact.Inert(d.Message), faint("["+d.Code+"]"))
	gutter := strings.Repeat(" ", len(strconv.Itoa(d.Line))+3)
	if e := d.Excerpt; e != nil {
		a.printf("  %s %s\n", faint(strconv.Itoa(d.Line)+" |"), redact.Inert(e.Before+e.Text+e.After))
		a.printf("%s%s %s%s\n", gutter, faint("|"), strings.Repeat(" ", cells(e.Before)), tint(d.Severity, strings.Repeat("^", max(cells(e.Text), 1))))
	}
	for _, r := range d.Related {
		a.printf("%s%s %s:%d: %s\n", gutter, faint("see"), redact.Inert(r.Path), r.Line, redact.Inert(r.Message))
	}
	for _, fix := range d.Fixes {
		a.printf("%s%s %s\n", gutter, green("fix"), redact.Inert(fix))
	}
	a.printf("\n")
}

func (a *app) patch(r *sidecar.Report) {
	// A terminal would act on the control characters that a patch has to keep.
	if term.IsTerminal(int(os.Stdout.Fd())) {
		r.Patch = redact.Lines(r.Patch)
	}
	a.printf("%s", r.Patch)
	if r.LeftOut > 0 {
		fmt.Fprintf(os.Stderr, "Left out: %d of the fixes, which move a file, overlap another or would print a secret. An editor offers them.\n", r.LeftOut)
	}
}
