package cli

import (
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"obf-sidecar/sidecar"
	"obf-sidecar/sidecar/gateway"
	"obf-sidecar/workspace/activity"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
)

func (a *app) gateway() *cobra.Command {
	var caller string
	cmd := &cobra.Command{
		Use: "gateway", Short: "Serve what you have approved to an agent, as an MCP server on stdin and stdout", Args: cobra.NoArgs,
		Example: "  obf-sidecar connect codex      prints the entry that starts it",
		RunE: func(cmd *cobra.Command, _ []string) error {
			env, err := a.env()
			_, client := sidecar.Clients[caller]
			if err != nil {
				return err
			} else if a.host != "" || caller != "" && !client && !slices.ContainsFunc(a.Adapters, func(adapter *discovery.Adapter) bool { return adapter.ID == caller }) {
				return usage("--for takes an agent that connect knows, and a gateway runs on the machine that has the files")
			}
			a.format = "text" // stdout is the protocol's
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return gateway.Serve(ctx, os.Stdin, os.Stdout, a.Config(env), caller)
		},
	}
	cmd.Flags().StringVar(&caller, "for", "", "the `AGENT` that calls, which is not served what it has itself")
	return cmd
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

// verbatim prints text from a repository or a server: as it is for a program, and inert on a terminal.
func (a *app) verbatim(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		text = redact.Lines(text)
	}
	a.printf("%s\n", text)
}

func (a *app) run() *cobra.Command {
	var args sidecar.RunArgs
	cmd := &cobra.Command{
		Use: "run NAME [ARGUMENT...]", Short: "Print the prompt of a command, with its arguments, files and shell output", Args: cobra.MinimumNArgs(1),
		Example: "  obf-sidecar run fix-issue 123 | codex exec -\n  obf-sidecar run lint -- --fix",
		RunE: func(cmd *cobra.Command, words []string) error {
			if args.ID, args.Arguments = words[0], strings.Join(words[1:], " "); len(words) > 2 {
				args.Arguments = shell.Group(words[1:])
			}
			prompt, err := call(cmd, a, sidecar.Run, args)
			if err == nil && prompt.Plan != nil && a.interactive() && a.ask(prompt.Plan.String()+"\n"+bold("Run it?")+" [y/N] ") == "y" {
				args.Plan = prompt.Plan.Digest
				prompt, err = call(cmd, a, sidecar.Run, args)
			}
			if err != nil {
				return err
			} else if prompt.Plan != nil {
				return fault.New(fault.ReviewRequired, "The arguments change what runs in the shell: %s. To confirm that, add --plan %s.", strings.Join(prompt.Plan.Commands, "; "), prompt.Plan.Digest)
			}
			return a.answer(prompt, func() { a.verbatim(prompt.Text) })
		},
	}
	cmd.Flags().StringVar(&args.Plan, "plan", "", "confirm the shell commands that have this `DIGEST`")
	return cmd
}

func (a *app) call() *cobra.Command {
	return &cobra.Command{
		Use: "call TOOL [JSON]", Short: "Call a tool by the name that the gateway gives it", Args: cobra.RangeArgs(1, 2),
		Example: "  obf-sidecar call db__query '{\"sql\": \"select 1\"}'\n  obf-sidecar call skill",
		RunE: func(cmd *cobra.Command, words []string) error {
			args := sidecar.CallArgs{Tool: words[0], Arguments: jsontext.Value(strings.Join(words[1:], ""))}
			if len(words) > 1 && (!args.Arguments.IsValid() || args.Arguments.Kind() != '{') {
				return usage("the arguments are one JSON object")
			}
			answer, err := call(cmd, a, sidecar.Call, args)
			if err != nil {
				return err
			}
			var result struct {
				IsError bool
				Content []struct{ Type, Text string }
			}
			_ = json.Unmarshal(answer.Result, &result, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true)) // of another shape, it is printed whole
			err = a.answer(answer, func() {
				if len(result.Content) == 0 || slices.ContainsFunc(result.Content, func(c struct{ Type, Text string }) bool { return c.Type != "text" }) {
					a.verbatim(string(answer.Result))
					return
				}
				for _, c := range result.Content {
					a.verbatim(c.Text)
				}
			})
			if err == nil && result.IsError {
				return errFindings
			}
			return err
		},
	}
}

func (a *app) testServer() *cobra.Command {
	return &cobra.Command{
		Use: "test-server ID", Aliases: []string{"retry"}, Short: "Start an approved server and list its tools, or try a failed one again", Args: cobra.ExactArgs(1),
		Example: "  obf-sidecar test-server db", ValidArgsFunction: a.completeAssets,
		RunE: run(a, sidecar.TestServer, func(words []string) (sidecar.ShowArgs, error) { return sidecar.ShowArgs{ID: words[0]}, nil }, func(c *sidecar.Catalog) { a.printf("%s\n", c) }),
	}
}

func (a *app) activity() *cobra.Command {
	var follow bool
	var args sidecar.ActivityArgs
	cmd := &cobra.Command{
		Use: "activity", Short: "Show what the gateways and commands of this project have done", Args: cobra.NoArgs, Example: "  obf-sidecar activity --follow",
		RunE: func(cmd *cobra.Command, _ []string) error {
			for shown := map[string]activity.Node{}; ; time.Sleep(250 * time.Millisecond) {
				page, err := call(cmd, a, sidecar.Activity, args)
				if err != nil {
					return err
				}
				page.Nodes = slices.DeleteFunc(page.Nodes, func(n activity.Node) bool { return shown[n.Key] == n })
				if len(page.Nodes) > 0 || !follow {
					err = a.answer(page, func() {
						for _, n := range page.Nodes {
							a.printf("%s\n", sidecar.Line(n))
						}
					})
				}
				for _, n := range page.Nodes {
					shown[n.Key] = n
				}
				if err != nil || !follow || a.Flush() != nil {
					return err
				}
			}
		},
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "go on, and print each change")
	cmd.Flags().IntVar(&args.Limit, "limit", 200, "show the newest `N`")
	cmd.Flags().StringVar(&args.Before, "before", "", "show those before the node with this `KEY`")
	return cmd
}
