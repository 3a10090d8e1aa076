package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Sum up what loads, what is broken and what waits", Args: cobra.NoArgs,
		Example: "  obf-sidecar status --format json",
		RunE:    run(a, sidecar.Status, nil, a.summary),
	}
}

func (a *app) summary(s *sidecar.Summary) {
	a.problems(s.Problems)
	rows := [][]string{{""}}
	for _, kind := range asset.Kinds[:len(asset.Kinds)-1] {
		rows[0] = append(rows[0], kind.Noun()+"s")
	}
	rows[0] = append(rows[0], "")
	for _, agent := range s.Agents {
		row, note := []string{agent.Title}, ""
		for _, kind := range asset.Kinds[:len(asset.Kinds)-1] {
			row = append(row, strconv.Itoa(agent.Loads[string(kind)]))
		}
		if agent.Blocked {
			note = "blocked from starting"
		} else if !agent.Present {
			note = "- not in use here"
		}
		rows = append(rows, append(row, note))
	}
	a.table(rows, "")
	c, onOff := s.Counts, map[bool]string{true: "on", false: "off"}
	a.printf("\n%s %s, %s\n", bold("Problems: "), count(c.Errors, "error"), count(c.Warnings, "warning"))
	a.printf("%s %d to approve, %s\n", bold("Waiting:  "), c.NeedsApproval, count(c.Conflicts, "conflict"))
	a.printf("%s %d approved, %d applied\n", bold("In use:   "), c.States[snapshot.Available], c.States[snapshot.Applied])
	a.printf("%s trust %s, safe mode %s, revision %d", bold("Project:  "), onOff[s.Trusted], onOff[s.SafeMode], s.Revision)
	if s.ReadOnly {
		a.printf(", read-only")
	}
	a.printf("\n")
}

func (a *app) list() *cobra.Command {
	var kinds []string
	for _, kind := range asset.Kinds {
		kinds = append(kinds, string(kind))
	}
	return &cobra.Command{
		Use: "list [KIND]", Short: "List the assets, with what their agent and the sidecar do with each",
		Long:      "List the assets. KIND is one of: " + strings.Join(kinds, ", ") + ".",
		Example:   "  obf-sidecar list mcp\n  obf-sidecar list --format json",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: kinds,
		RunE: run(a, sidecar.List, func(words []string) (sidecar.ListArgs, error) {
			return sidecar.ListArgs{Kind: asset.Kind(strings.Join(words, ""))}, nil
		}, a.listing),
	}
}

func (a *app) listing(l *sidecar.Listing) {
	a.problems(l.Problems)
	if len(l.Assets) == 0 {
		a.printf("No assets.\n")
		return
	}
	rows := [][]string{{"ID", "NAME", "AGENT", "NATIVE", "STATE", "WHERE"}}
	for _, it := range l.Assets {
		if it.Hook != nil {
			it.Name = strings.TrimSpace(it.Name+" "+redact.Shorten(it.Hook.Matcher, 16)) + " (" + it.Hook.Handler + ")"
		} else if it.Updatable {
			it.Runtime += " updatable"
		}
		rows = append(rows, []string{it.ID, redact.Shorten(it.Name, 44), it.Ecosystem, string(it.Native), strings.TrimSuffix(strings.TrimSpace(string(it.State)+" "+it.Runtime), " idle"), fmt.Sprintf("%s:%d", it.Path, it.Line)})
	}
	a.table(rows, "")
	if l.SafeMode {
		a.printf("\n%s\n", yellow("Safe mode is on."))
	}
}

func (a *app) show() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show one asset, with all that an approval of it binds", Args: cobra.ExactArgs(1),
		Example:           "  obf-sidecar show db\n  obf-sidecar show mcp-4f7k2m9q",
		ValidArgsFunction: a.completeAssets,
		RunE: run(a, sidecar.Show, func(words []string) (sidecar.ShowArgs, error) { return sidecar.ShowArgs{ID: words[0]}, nil }, func(d *sidecar.Detail) {
			a.detail(d)
			if len(d.Decisions) > 0 && d.Decisions[0].Command != sidecar.Revoke.Name {
				a.printf("\n%s obf-sidecar %s %s --version %s\n", bold("Next:"), strings.TrimPrefix(d.Decisions[0].Command, "obf."), d.Asset.ID, d.Asset.Version)
			}
		}),
	}
}

func (a *app) detail(d *sidecar.Detail) {
	it := d.Asset
	a.printf("%s  %s\n", bold(it.Kind.Noun()+" "+redact.Inert(it.Name)), faint(it.ID+"  "+it.Version))
	if d.Description != "" {
		a.printf("%s\n", redact.Inert(d.Description))
	}
	a.printf("In %s: %s. In obf-sidecar: %s.\n", d.Agent, tint(string(it.Native), string(it.Native)), tint(string(it.State), string(it.State)))
	for _, r := range it.Reasons {
		a.printf("%s\n", redact.Inert(r.Message))
	}
	section := func(title, text string, diff bool) {
		if text != "" {
			a.printf("\n%s\n", bold(title))
			a.block(text, diff)
		}
	}
	section("Defined in", strings.Join(d.Sources, "\n"), false)
	section("What it does", d.Review, false)
	section("Good to know", strings.Join(d.Notes, "\n"), false)
	section("Changed since you approved it", d.Diff, true)
	for _, rival := range d.Rivals {
		section(fmt.Sprintf("%s defines it otherwise, in %s (%s)", rival.Agent, redact.Inert(rival.Asset.Path), rival.Asset.ID), rival.Diff, true)
	}
	if len(d.Uncovered) > 0 {
		section("Can change without a new approval", strings.Join(d.Uncovered, "\n"), false)
	}
	if it.Risk >= snapshot.Runs {
		a.printf("\n%s\n", faint(sidecar.Caveat))
	}
}

func (a *app) completeAssets(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var options []string
	if l, err := call(cmd, a, sidecar.List, sidecar.ListArgs{}); err == nil {
		for _, it := range l.Assets {
			options = append(options, it.ID+"\t"+redact.Inert(it.Name)+", "+string(it.State))
		}
	}
	return slices.DeleteFunc(options, func(option string) bool { return !strings.HasPrefix(option, prefix) }), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) explain() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "explain [PATH | CODE]", Short: "Show what each agent loads somewhere and why, or what a code means", Args: cobra.MaximumNArgs(1),
		Example: "  obf-sidecar explain\n  obf-sidecar explain packages/api\n  obf-sidecar explain agents-md-hidden",
		RunE: run(a, sidecar.Explain, func(words []string) (sidecar.ExplainArgs, error) {
			return sidecar.ExplainArgs{Path: strings.Join(words, "")}, nil
		},
			func(e *sidecar.Explanation) {
				if e.Manual != nil {
					a.printf("%s", redact.Lines(strings.TrimPrefix(e.Manual.Markdown(""), " ")))
					return
				}
				table := e.Page.Table(all)
				if e.Page.Readers != "" {
					a.printf("%s: %s\n\n", bold(redact.Inert(e.Page.File)), redact.Inert(e.Page.Readers))
				}
				a.printf("%s\n\n", table.Title)
				a.table(table.Rows, "  ")
				a.printf("\n")
				for i, note := range table.Notes {
					a.printf("[%d] %s\n", i+1, note)
				}
				a.printf("%s\n", faint("Tokens are estimated at four bytes each, without the tools of servers."))
			}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "name every definition, also in a long run that fares alike")
	return cmd
}
