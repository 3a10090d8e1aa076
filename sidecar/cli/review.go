package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

func (a *app) review() *cobra.Command {
	return &cobra.Command{
		Use: "review", Short: "Go through what awaits your decision", Args: cobra.NoArgs,
		Long:    "Go through what awaits your decision, one thing at a time. Without a terminal it only lists them.",
		Example: "  obf-sidecar review",
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := call(cmd, a, sidecar.List, sidecar.ListArgs{})
			if err != nil {
				return err
			}
			seen := map[string]bool{} // mirrors and rivals are one step
			l.Assets = slices.DeleteFunc(l.Assets, func(it sidecar.Asset) bool {
				key := string(it.Kind) + "/" + it.Name
				if it.State == snapshot.NeedsApproval {
					key += it.Version
				}
				done := seen[key]
				seen[key] = done || it.State.Waits()
				return done || !it.State.Waits()
			})
			switch {
			case a.format == "json":
				return a.json(l)
			case len(l.Assets) == 0:
				a.problems(l.Problems)
				a.printf("Nothing awaits a decision.\n")
				return nil
			case !a.interactive():
				a.listing(l)
				return fault.New(fault.ReviewRequired, "There is no terminal to ask on. `obf-sidecar show ID` prints a review, and how to decide.")
			}
			return a.walk(cmd, l.Assets)
		},
	}
}

func (a *app) walk(cmd *cobra.Command, waiting []sidecar.Asset) error {
	decided := 0
	for i, it := range waiting {
		a.printf("\n%s\n", faint(fmt.Sprintf("── %d of %d ──", i+1, len(waiting))))
		done, quit, err := a.step(cmd, it.ID)
		if err != nil {
			a.problems([]string{err.Error()})
		}
		if done {
			decided++
		}
		if quit {
			break
		}
	}
	a.printf("\n%d decided, %d left.\n", decided, len(waiting)-decided)
	return nil
}

// step asks about one asset. A number turns to one of its rivals, so that nothing is chosen unseen.
func (a *app) step(cmd *cobra.Command, id string) (done, quit bool, err error) {
	d, err := call(cmd, a, sidecar.Show, sidecar.ShowArgs{ID: id})
	if err != nil {
		return false, false, err
	}
	a.detail(d)
	yes, prompt := sidecar.Approve, "[a]pprove"
	if d.Asset.State == snapshot.Conflict {
		yes, prompt = sidecar.Choose, "[c]hoose "+d.Agent+"'s"
		for i, rival := range d.Rivals {
			prompt += fmt.Sprintf(", [%d] see %s's", i+1, redact.Inert(rival.Agent))
		}
	}
	for {
		answer, action := a.ask("\n"+bold(prompt+", [r]eject, [s]kip or [q]uit?")+" "), yes
		switch n, _ := strconv.Atoi(answer); {
		case n >= 1 && n <= len(d.Rivals):
			a.printf("\n")
			return a.step(cmd, d.Rivals[n-1].Asset.ID)
		case answer == "s" || answer == "" || answer == "q":
			return false, answer == "q", nil
		case answer == "r":
			action = sidecar.Reject
		case answer != prompt[1:2]:
			continue
		}
		l, err := call(cmd, a, action, sidecar.Decision{Target: targetOf(d), Fence: workspace.Fence{Revision: &d.Revision}})
		if err == nil {
			a.decided(l)
		}
		return err == nil, false, err
	}
}
