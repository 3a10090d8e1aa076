package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/imports"
)

func (a *app) imports() *cobra.Command {
	root := &cobra.Command{
		Use: "import", Short: "Copy servers, hooks or configuration into the sidecar's own files", Args: cobra.NoArgs,
		Example: "  obf-sidecar import mcp\n  obf-sidecar import mcp --apply --candidate db\n  obf-sidecar import enable db\n  obf-sidecar import undo mcp db",
		RunE:    run(a, sidecar.Imports, nil, a.copies),
	}
	root.AddCommand(a.importOf(imports.Servers, "servers"), a.importOf(imports.Hooks, "command hooks, with their scripts"), a.importOf(imports.Config, "instructions, skills, plain commands and models"),
		&cobra.Command{Use: "list", Short: "List what has been imported", Args: cobra.NoArgs, RunE: root.RunE},
		&cobra.Command{Use: "reset", Short: "Remove the imported hooks whose copy is damaged", Args: cobra.NoArgs, RunE: run(a, sidecar.ResetHooks, nil, a.copies)},
		&cobra.Command{Use: "undo [mcp|hooks|config] [ID...]", Short: "Remove copies, or all of a kind, but for those that you have edited", Args: cobra.MinimumNArgs(1),
			RunE: run(a, sidecar.UndoImport, func(words []string) (sidecar.CopyArgs, error) {
				if kind := imports.Kind(words[0]); slices.Contains(imports.Kinds, kind) {
					return sidecar.CopyArgs{Kind: kind, IDs: words[1:]}, nil
				}
				return sidecar.CopyArgs{IDs: words}, nil
			}, a.copies)})
	for _, verb := range []string{"enable", "disable"} {
		root.AddCommand(&cobra.Command{Use: verb + " ID...", Short: strings.ToUpper(verb[:1]) + verb[1:] + " an imported server, or source of hooks", Args: cobra.MinimumNArgs(1),
			RunE: run(a, sidecar.SetImportEnabled, func(words []string) (sidecar.CopyArgs, error) {
				return sidecar.CopyArgs{IDs: words, Enabled: new(verb == "enable")}, nil
			}, func(l *sidecar.Copies) {
				if a.copies(l); verb == "enable" && l.Copies[0].Kind == imports.Servers {
					a.printf("%s obf-sidecar review\n", bold("Next:"))
				}
			})})
	}
	return root
}

func (a *app) importOf(kind imports.Kind, what string) *cobra.Command {
	args := sidecar.ImportArgs{Request: imports.Request{Kind: kind}}
	cmd := &cobra.Command{Use: string(kind), Short: "Preview or apply the import of " + what, Args: cobra.NoArgs}
	flags := cmd.Flags()
	flags.BoolVar(&args.Apply, "apply", false, "write it; without this it is only shown")
	flags.StringArrayVar(&args.Candidates, "candidate", nil, "take only this `ID`; can be given several times")
	flags.StringVar(&args.Fingerprint, "fingerprint", "", "write nothing unless the plan is still the one that had this `FINGERPRINT`")
	switch kind {
	case imports.Servers:
		flags.StringVar(&args.NativeID, "native-id", "", "the `NAME` of the one candidate's copy")
	case imports.Config:
		flags.StringVar((*string)(&args.Scope), "scope", "", "the `SCOPE`, user or project; by default each field keeps its own")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := call(cmd, a, sidecar.Import, args)
		if err != nil {
			return err
		}
		if err := a.answer(p, func() { a.plan(p, args.Request) }); err != nil || p.Outcome != imports.Stale {
			return err
		}
		return errFindings
	}
	return cmd
}

func (a *app) plan(p *sidecar.ImportPlan, req imports.Request) {
	for _, c := range p.Candidates {
		if p.Outcome == imports.Applied && !c.Selected || req.Candidates != nil && !c.Selected && p.Outcome != imports.Stale && len(p.Selected()) > 0 {
			continue
		}
		if a.printf("%s\n", sidecar.Describe(c)); c.Disposition != imports.Imported && p.Outcome != imports.Applied && c.Review != "" {
			a.block(c.Review, false)
		}
	}
	a.printf("%s\n", bold(p.Headline))
	next := "obf-sidecar import " + string(p.Kind) + " --apply --fingerprint " + p.Fingerprint
	switch {
	case len(p.Selected()) == 0:
	case p.Outcome == imports.Applied && p.Kind == imports.Servers:
		a.printf("%s obf-sidecar import enable %s\n", bold("Next:"), strings.Join(p.Selected(), " "))
	case p.Outcome != imports.Applied:
		if req.Candidates != nil || p.Outcome == imports.Stale {
			next += " --candidate " + strings.Join(p.Selected(), " --candidate ")
		}
		if req.NativeID != "" {
			next += " --native-id " + req.NativeID
		} else if req.Scope == asset.User || req.Scope == asset.Project {
			next += " --scope " + string(req.Scope)
		}
		a.printf("%s %s\n", bold("Next:"), next)
	}
}

func (a *app) copies(l *sidecar.Copies) {
	rows := [][]string{{"ID", "KIND", "NAME", "STATE", "WHERE"}}
	for _, c := range l.Copies {
		state := c.Switch()
		for i, is := range []bool{c.Edited, c.Updatable, c.Damaged} {
			if is {
				state += ", " + []string{"edited", "updatable", "damaged"}[i]
			}
		}
		rows = append(rows, []string{c.ID, string(c.Kind), c.Name, cmp.Or(c.Outcome, state), c.Path})
	}
	if len(l.Copies) == 0 {
		a.printf("There is none.\n")
		return
	}
	a.table(rows, "")
}
