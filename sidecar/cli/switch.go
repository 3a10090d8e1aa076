package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/redact"
)

func onOrOff(use, short string) *cobra.Command {
	return &cobra.Command{Use: use + " on|off", Short: short, Example: "  obf-sidecar " + use + " on",
		Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), ValidArgs: []string{"on", "off"}}
}

func (a *app) safeMode() *cobra.Command {
	cmd := onOrOff("safe-mode", "Make the sidecar start nothing in this project, in any process")
	cmd.RunE = run(a, sidecar.SetSafeMode, func(words []string) (sidecar.Switch, error) {
		return sidecar.Switch{Enabled: new(words[0] == "on")}, nil
	},
		func(s *sidecar.Summary) {
			if s.SafeMode {
				a.printf("Safe mode is on: obf-sidecar starts nothing in this project. It does not stop the agents themselves.\n")
			} else {
				a.printf("Safe mode is off.\n")
			}
		})
	return cmd
}

func (a *app) trust() *cobra.Command {
	cmd := onOrOff("trust", "Use this project's instructions, skills and plain commands, or nothing of it")
	fence, wanted := fenceFlags(cmd, ""), false
	cmd.RunE = run(a, sidecar.Trust, func(words []string) (sidecar.Switch, error) {
		wanted = words[0] == "on"
		return sidecar.Switch{Enabled: &wanted, Fence: fence()}, nil
	}, func(s *sidecar.Summary) {
		switch {
		case s.Trusted:
			a.printf("This project is trusted. What runs still needs your approval.\n")
		case wanted:
			a.printf("Your trust is recorded, but an agent's own configuration marks this project untrusted, and that wins.\n")
		default:
			a.printf("This project is not trusted, and obf-sidecar uses nothing of it.\n")
		}
	})
	return cmd
}

func (a *app) source() *cobra.Command {
	root := &cobra.Command{Use: "source", Short: "List the files and folders that are read, or switch one",
		Example: "  obf-sidecar source list\n  obf-sidecar source disable .claude/commands\n  obf-sidecar source disable db --everywhere", Args: cobra.NoArgs, RunE: run(a, sidecar.Sources, nil, a.sources)}
	root.AddCommand(&cobra.Command{Use: "list", Short: "List the sources", Args: cobra.NoArgs, RunE: root.RunE})
	for _, mode := range [][2]string{{"enable", "Use a source or asset"}, {"disable", "Stop using a source or asset"}, {"ask", "Use even its text only once it is approved"},
		{"updates", "Run new code of your own script tools unasked, once they are approved"}} {
		cmd := &cobra.Command{Use: mode[0] + " ID...", Short: mode[1], Long: mode[1] + ". ID is the id or path of a source, or the id or name of an asset.", Args: cobra.MinimumNArgs(1)}
		fence := fenceFlags(cmd, "in all projects")
		cmd.RunE = run(a, sidecar.SetSourceEnabled, func(words []string) (sidecar.Switch, error) {
			return sidecar.Switch{IDs: words, Enabled: new(mode[0] != "disable"), Ask: mode[0] == "ask", Updates: mode[0] == "updates", Fence: fence()}, nil
		}, a.sources)
		root.AddCommand(cmd)
	}
	return root
}

func (a *app) sources(l *sidecar.SourceListing) {
	rows := [][]string{{"ID", "AGENT", "SCOPE", "MODE", "IN USE", "PATH"}}
	for _, s := range l.Sources {
		rows = append(rows, []string{s.ID, s.Ecosystem, string(s.Scope), s.Mode, strconv.Itoa(s.InUse) + " of " + strconv.Itoa(s.Assets), s.Path})
	}
	a.table(rows, "")
}

func (a *app) resetStore() *cobra.Command {
	return &cobra.Command{Use: "reset-store", Short: "Set a damaged decision store aside, and start an empty one", Args: cobra.NoArgs, Example: "  obf-sidecar reset-store",
		RunE: run(a, sidecar.ResetStore, nil, func(r *sidecar.Reset) {
			a.printf("The store is empty now. The old one is kept as %s.\n", redact.Inert(r.KeptAs))
		})}
}
