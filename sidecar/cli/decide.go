package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

type deciding = sidecar.Action[sidecar.Decision, *sidecar.Listing]

// fenceFlags adds the flags that limit a write, and returns how to read them.
func fenceFlags(cmd *cobra.Command, everywhere string) func() workspace.Fence {
	revision, fence := cmd.Flags().Uint64("revision", 0, "write nothing if this was decided elsewhere after revision `N`"), workspace.Fence{}
	if everywhere != "" {
		cmd.Flags().BoolVar(&fence.Everywhere, "everywhere", false, everywhere)
	}
	return func() workspace.Fence {
		if cmd.Flags().Changed("revision") {
			fence.Revision = revision
		}
		return fence
	}
}

func (a *app) decisions() []*cobra.Command {
	const everywhere = "for one of your own assets: decide for all trusted projects"
	choose := a.decision("choose", "Choose among assets of one name, and approve the one chosen", sidecar.Choose, "")
	choose.Example += "\n  obf-sidecar choose --prefer opencode command"
	prefer, byID := choose.Flags().String("prefer", "", "settle every conflict of the kind that is named for `ECOSYSTEM`"), choose.RunE
	choose.RunE = func(cmd *cobra.Command, words []string) error {
		if *prefer != "" {
			var err error
			if words, err = a.preferred(cmd, *prefer, words); err != nil {
				return err
			}
		}
		return byID(cmd, words)
	}
	return []*cobra.Command{
		a.decision("approve", "Let the sidecar use exactly this version", sidecar.Approve, everywhere),
		a.decision("reject", "Refuse this version", sidecar.Reject, everywhere),
		choose,
		a.decision("revoke", "Forget every decision on an asset", sidecar.Revoke, ""),
	}
}

func (a *app) decision(verb, short string, action deciding, everywhere string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " ID...", Short: short, Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeAssets, Example: "  obf-sidecar " + verb + " db"}
	var versions []string
	if action.Name != sidecar.Revoke.Name {
		cmd.Long = short + ".\nWithout --version it shows the review and asks, which needs a terminal. Several assets must be of one kind."
		cmd.Example += "\n  obf-sidecar " + verb + " db --version v1-9f2c41d07be3a518"
		cmd.Flags().StringArrayVar(&versions, "version", nil, "the `VERSION` that you reviewed; once for each ID, or write ID@VERSION")
	}
	fence := fenceFlags(cmd, everywhere)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		if versions != nil && len(versions) != len(words) {
			return usage("give --version once for each ID")
		}
		d := sidecar.Decision{Fence: fence()}
		for i, word := range words {
			target := workspace.Target{ID: word}
			if id, version, pinned := strings.Cut(word, "@v1-"); versions != nil {
				target.Version = versions[i]
			} else if pinned {
				target = workspace.Target{ID: id, Version: "v1-" + version}
			} else if action.Name != sidecar.Revoke.Name {
				if err := a.confirm(cmd, verb, &target, &d.Fence); err != nil {
					return err
				}
			}
			d.Assets = append(d.Assets, target)
		}
		l, err := call(cmd, a, action, d)
		if err != nil {
			return err
		}
		return a.answer(l, func() { a.decided(l) })
	}
	return cmd
}

// preferred returns one agent's side of the conflicts of a kind. What needs no review comes with its version.
func (a *app) preferred(cmd *cobra.Command, ecosystem string, words []string) ([]string, error) {
	if len(words) != 1 {
		return nil, usage("with --prefer, name one kind")
	}
	l, err := call(cmd, a, sidecar.List, sidecar.ListArgs{Kind: asset.Kind(words[0])})
	if err != nil {
		return nil, err
	}
	var ids, names []string
	for _, it := range l.Assets {
		if it.State != snapshot.Conflict || it.Ecosystem != ecosystem || slices.Contains(names, it.Name) {
			continue
		}
		if ids, names = append(ids, it.ID), append(names, it.Name); it.Risk < snapshot.Runs {
			ids[len(ids)-1] += "@" + it.Version
		}
	}
	if ids == nil {
		return nil, fault.New(fault.NotFound, "%s has no %s in conflict.", redact.Quote(ecosystem), words[0])
	}
	return ids, nil
}

func (a *app) decided(l *sidecar.Listing) {
	for _, it := range l.Assets {
		a.printf("The %s %s is now %s.", it.Kind.Noun(), redact.Quote(it.Name), tint(string(it.State), string(it.State)))
		if len(it.Reasons) > 0 {
			a.printf(" %s", redact.Inert(it.Reasons[0].Message))
		}
		a.printf("\n")
	}
	if len(l.Assets) == 0 {
		a.printf("Done.\n")
	}
}

// confirm shows a review and asks. It binds the decision to what it showed.
func (a *app) confirm(cmd *cobra.Command, verb string, target *workspace.Target, fence *workspace.Fence) error {
	d, err := call(cmd, a, sidecar.Show, sidecar.ShowArgs{ID: target.ID})
	if err != nil {
		return err
	}
	if a.format == "text" {
		a.detail(d)
	}
	if !a.interactive() {
		return fault.New(fault.ReviewRequired, "There is no terminal to ask on. Once you have read the review, run `obf-sidecar %s %s --version %s`.", verb, d.Asset.ID, d.Asset.Version)
	}
	if answer := a.ask("\n" + bold(strings.ToUpper(verb[:1])+verb[1:]+" it?") + " [y/N] "); answer != "y" && answer != "yes" {
		a.printf("Nothing is written.\n")
		return errFindings
	}
	*target = targetOf(d)
	if fence.Revision == nil {
		fence.Revision = &d.Revision
	}
	return nil
}

func targetOf(d *sidecar.Detail) workspace.Target {
	target := workspace.Target{ID: d.Asset.ID, Version: d.Asset.Version}
	if len(d.Decisions) > 0 {
		target.Participants = d.Decisions[0].Args.Participants
	}
	return target
}
