package gateway

import (
	"context"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/shell"
	"obf-sidecar/workspace/snapshot"
)

// promptArguments is how many each prompt declares. Claude Code sends one word for each, and loses the rest.
const promptArguments = 16

func argument(i int) string { return "arg" + strconv.Itoa(i+1) }

// commands is a fingerprint of the list of prompts, for which no file is read.
func (g *gateway) commands(snap *snapshot.Snapshot) string {
	var d asset.Digest
	for _, it := range snap.Items {
		if it.Kind == asset.KindCommand && it.State.Serves() {
			d.Strings(it.Name, it.Description, string(asset.BodyOf(it.Def).Sum[:]))
		}
	}
	sum := d.Sum()
	return string(sum[:])
}

func (g *gateway) prompts(ctx context.Context) (sdk.Result, error) {
	view, err := g.service.Complete(ctx)
	if err != nil {
		return nil, err
	}
	g.changed(promptsChanged, g.commands(view.Disk), true)
	var arguments []*sdk.PromptArgument
	for i := range promptArguments {
		arguments = append(arguments, &sdk.PromptArgument{Name: argument(i)})
	}
	list := &sdk.ListPromptsResult{Prompts: []*sdk.Prompt{}}
	for _, it := range g.session.Prompts(view.Disk) {
		list.Prompts = append(list.Prompts, &sdk.Prompt{Name: it.Name, Description: redact.Inert(redact.Shorten(it.Description, 300)), Arguments: arguments})
	}
	return list, nil
}

// prompt gives a refusal as text, since OpenCode hides an error.
func (g *gateway) prompt(ctx context.Context, params *sdk.GetPromptParams) sdk.Result {
	var words []string
	for i := range promptArguments {
		if word := params.Arguments[argument(i)]; word != "" {
			words = append(words, word)
		}
	}
	text, err := g.session.Prompt(ctx, params.Name, shell.Group(words))
	if err != nil {
		// A name in the refusal must not become a directive either.
		text = "obf-sidecar refuses this command. Tell the user why: " + strings.NewReplacer("`", "'", "@", "(at)").Replace(fault.From(err).Detail)
	}
	return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}
}
