package cli

import (
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/gateway"
	"obf-sidecar/sidecar/lsp"
	"obf-sidecar/workspace/discovery"
)

func (a *app) serve() *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use: "serve", Short: "Be a language server on stdin and stdout", Args: cobra.NoArgs,
		Example: "  obf-sidecar serve\n  ssh box obf-sidecar serve --read-only",
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := a.env()
			if err != nil {
				return err
			}
			a.format = "text" // stdout is the protocol's
			// It stays up for days, so after the rush of its start, memory counts for more.
			time.AfterFunc(500*time.Millisecond, func() { debug.SetGCPercent(150) })
			return lsp.Serve(cmd.Context(), os.Stdin, os.Stdout, lsp.Options{Parts: a.Parts, Env: env, ReadOnly: readOnly})
		},
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "refuse every decision and change of settings")
	cmd.Flags().Bool("stdio", true, "accepted because some editors add it")
	return cmd
}

func (a *app) gateway() *cobra.Command {
	var options gateway.Options
	cmd := &cobra.Command{
		Use: "gateway", Short: "Serve what you have approved to an agent, as an MCP server on stdin and stdout", Args: cobra.NoArgs,
		Example: "  obf-sidecar connect codex      prints the entry that starts it",
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := a.env()
			caller := options.Caller
			_, client := sidecar.Clients[caller]
			if err != nil {
				return err
			} else if a.host != "" || caller != "" && !client && !slices.ContainsFunc(a.Adapters, func(adapter *discovery.Adapter) bool { return adapter.ID == caller }) {
				return usage("--for takes an agent that connect knows, and a gateway runs on the machine that has the files")
			}
			a.format = "text" // stdout is the protocol's
			return gateway.Serve(cmd.Context(), os.Stdin, os.Stdout, a.Config(env), options)
		},
	}
	sessionFlags(cmd, &options.Options)
	cmd.Flags().StringVar(&options.Agent, "agent", "", "make the primary agent `NAME` the session's own prompt and tool set")
	cmd.Flags().StringVar(&options.Caller, "for", "", "the `AGENT` that calls, which is not served what it has itself")
	return interruptible(cmd)
}

func (a *app) connect() *cobra.Command {
	agents := slices.Sorted(maps.Keys(sidecar.Clients))
	return &cobra.Command{
		Use: "connect " + strings.Join(agents, "|"), Short: "Print the entry that registers the gateway with an agent",
		Example: "  obf-sidecar connect codex >> ~/.codex/config.toml", ValidArgs: agents, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: run(a, sidecar.Connect, func(words []string) (sidecar.ConnectArgs, error) { return sidecar.ConnectArgs{Agent: words[0]}, nil }, func(e *sidecar.Entry) {
			_, _ = os.Stderr.WriteString("Add this to " + e.File + ", and restart the agent. Replace it when you approve a server that needs another variable.\n") // only advice
			a.printf("\n%s", e.Text)
		}),
	}
}
