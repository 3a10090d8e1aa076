package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"
)

// abilities are what a client can take. Editors leave much unsaid that they can
// do, so most are withheld only from one that lists what it has without them.
type abilities struct {
	hoverKind, completionKind protocol.MarkupKind
	create, rename            bool // of files, in an edit
	disabledActions           bool
	lensRefresh               bool
}

func abilitiesOf(c protocol.ClientCapabilities) abilities {
	a := abilities{hoverKind: protocol.MarkupKindMarkdown, completionKind: protocol.MarkupKindMarkdown, create: true, rename: true}
	kindAmong := func(formats []protocol.MarkupKind) protocol.MarkupKind {
		if len(formats) > 0 && !slices.Contains(formats, protocol.MarkupKindMarkdown) {
			return protocol.MarkupKindPlainText
		}
		return protocol.MarkupKindMarkdown
	}
	if t := c.TextDocument; t != nil {
		if t.Hover != nil {
			a.hoverKind = kindAmong(t.Hover.ContentFormat)
		}
		if t.Completion != nil && t.Completion.CompletionItem != nil {
			a.completionKind = kindAmong(t.Completion.CompletionItem.DocumentationFormat)
		}
		a.disabledActions = t.CodeAction != nil && isSet(t.CodeAction.DisabledSupport)
	}
	if w := c.Workspace; w != nil {
		if e := w.WorkspaceEdit; e != nil {
			a.create = slices.Contains(e.ResourceOperations, protocol.ResourceOperationKindCreate)
			a.rename = slices.Contains(e.ResourceOperations, protocol.ResourceOperationKindRename)
		}
		a.lensRefresh = w.CodeLens != nil && isSet(w.CodeLens.RefreshSupport)
	}
	return a
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// markup spells our Markdown as a kind. Of its marks only those for bold would be in the way.
func markup(kind protocol.MarkupKind, text string) *protocol.MarkupContent {
	if kind == protocol.MarkupKindPlainText {
		text = strings.NewReplacer(": **", ": ", "**.", ".").Replace(text)
	}
	return &protocol.MarkupContent{Kind: kind, Value: text}
}
