package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/redact"
)

func (a *app) models() *cobra.Command {
	return &cobra.Command{
		Use: "models", Short: "List your models, and what the agents of this project ask for", Args: cobra.NoArgs, Example: "  obf-sidecar models",
		RunE: run(a, sidecar.Models, nil, func(l *sidecar.ModelListing) {
			rows := [][]string{{"MODEL", "NAME", "AT", ""}}
			for _, m := range l.Models {
				roles := ""
				if m.ID == l.Primary {
					roles = "primary "
				}
				if m.ID == l.Fast {
					roles += "fast"
				}
				rows = append(rows, []string{m.ID, m.Name, m.Origin, roles})
			}
			if len(l.Models) == 0 {
				a.printf("You have no models. Add one under `[[agents.models]]` in your settings, or take another agent's with `obf-sidecar import config`.\n")
			} else {
				a.table(rows, "")
			}
			rows = [][]string{{"REQUEST", "MADE BY", "GETS"}}
			for _, r := range l.Requests {
				gets := "- nothing yet"
				if r.Model != nil {
					gets = r.Model.ID
				} else if r.Met {
					gets = r.How
				}
				rows = append(rows, []string{r.Request, strconv.Itoa(len(r.Assets)), gets})
			}
			if len(l.Requests) > 0 {
				a.printf("\n")
				a.table(rows, "")
			}
		}),
	}
}

func (a *app) bind() *cobra.Command {
	var args sidecar.BindArgs
	cmd := &cobra.Command{
		Use: "bind REQUEST [MODEL]", Aliases: []string{"bind-model"}, Short: "Say which of your models stands for one that agents ask for, and review them", Args: cobra.RangeArgs(1, 2),
		Long: "Say which of your models stands for one that agents ask for, and review those agents at once.\n" +
			"REQUEST is as `models` lists it, or the id or name of an agent that makes it. MODEL is primary, fast or an id;\n" +
			"without it you get only the review. A command's request for an agent that does not exist is bound to an agent's name.",
		Example: "  obf-sidecar bind small primary\n  obf-sidecar bind reviewer local --everywhere\n  obf-sidecar bind small --clear",
	}
	cmd.Flags().BoolVar(&args.Clear, "clear", false, "undo the binding")
	fence := fenceFlags(cmd, "for all projects")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		action := sidecar.BindModel
		if args.Request, args.Model, args.Fence = words[0], strings.Join(words[1:], ""), fence(); args.Model == "" && !args.Clear {
			action = sidecar.ReviewRequest
		}
		r, err := call(cmd, a, action, args)
		if err != nil {
			return err
		} else if a.format == "json" {
			return a.json(r)
		}
		for _, d := range r.Reviews {
			a.detail(d)
			a.printf("\n")
		}
		a.printf("%s\n", bold(redact.Inert(r.Headline())))
		for _, offer := range r.Decisions {
			d, pinned := sidecar.Decision{Fence: workspace.Fence{Revision: &r.Revision}}, ""
			for _, t := range offer.Args.Assets {
				d.Assets, pinned = append(d.Assets, workspace.Target{ID: t.ID, Version: t.Version}), pinned+" "+t.ID+"@"+t.Version
			}
			if !a.interactive() {
				a.printf("%s obf-sidecar approve%s\n", bold("Next:"), pinned)
			} else if a.ask(bold(offer.Title+"?")+" [y/N] ") == "y" {
				l, err := call(cmd, a, sidecar.Approve, d)
				if err != nil {
					return err
				}
				a.decided(l)
			}
		}
		return nil
	}
	return cmd
}

func (a *app) presets() *cobra.Command {
	return &cobra.Command{
		Use: "presets", Short: "List the presets, which say what a session sees", Args: cobra.NoArgs, Example: "  obf-sidecar presets\n  obf-sidecar gateway --preset minimal",
		RunE: run(a, sidecar.Presets, nil, func(l *sidecar.PresetListing) {
			rows := [][]string{{"PRESET", "HAS", ""}}
			for _, p := range l.Presets {
				rows = append(rows, []string{p.Name, strings.Join(p.Capabilities, " "), cmp.Or(p.Fault, p.Description)})
			}
			a.table(rows, "")
		}),
	}
}
