package sidecar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"obf-sidecar/codeactions"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/field"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// MenuArgs name a menu. ID is the asset, request or source that it is about.
type MenuArgs struct {
	Topic string `json:"topic,omitempty"`
	ID    string `json:"id,omitempty"`
}

// A Menu is a picker as data, so that no editor has to know what can be done when.
type Menu struct {
	SchemaVersion int    `json:"schemaVersion"`
	Title         string `json:"title"`
	// Empty is what to say if there are no choices.
	Empty   string  `json:"empty"`
	Choices []Offer `json:"choices"`
}

// Topics are the menus that need no id.
var Topics = []string{"project", "waiting", "conflicts", "approved", "assets", "run", "tools", "imports", "models", "presets", "sources", "connect", "settings"}

// ShowMenu returns one.
var ShowMenu = Action[MenuArgs, *Menu]{Name: "obf.menu", run: func(ctx context.Context, s *Host, args MenuArgs) (*Menu, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	m := &Menu{SchemaVersion: SchemaVersion}
	actions, err := m.fill(s, view.Disk, args)
	m.Choices = offers(slices.DeleteFunc(actions, func(a codeactions.Action) bool { return s.ReadOnly && changes[a.Intent.Command] }))
	return m, err
}}

func (m *Menu) fill(s *Host, snap *snapshot.Snapshot, args MenuArgs) (actions []codeactions.Action, err error) {
	add := func(detail string, action codeactions.Action) {
		action.Detail = detail
		actions = append(actions, action)
	}
	switch args.Topic {
	case "", "project":
		m.Title, actions = "obf-sidecar", codeactions.Project(snap)
	case "waiting":
		m.Title, m.Empty, actions = "Awaiting approval", "Nothing awaits approval.", codeactions.Waiting(snap)
	case "conflicts":
		m.Title, m.Empty, actions = "Conflicts", "There is no conflict.", codeactions.Conflicts(snap)
	case "approved":
		m.Title, m.Empty, actions = "Approvals", "Nothing is approved here.", codeactions.Approved(snap)
	case "assets":
		m.Title, m.Empty, actions = "Assets", "No agent has a file here.", codeactions.Assets(snap)
	case "asset":
		it, err := snap.Find(args.ID)
		if err != nil {
			return nil, err
		}
		m.Title, actions = "The "+it.Kind.Noun()+" "+redact.Quote(it.Name), codeactions.OfAsset(snap, it)
	case "run":
		m.Title, m.Empty = "Run", "No command or agent is in use here. A project's need its trust, and some an approval."
		actions = codeactions.Usable(snap, asset.KindCommand, asset.KindAgent)
	case "tools":
		m.Title, actions = "Tools", codeactions.Usable(snap, asset.KindServer, asset.KindTool)
		add("", codeactions.Plain("Call a tool…", "obf.call", codeactions.Args{},
			codeactions.Input{Name: "tool", Prompt: "The tool, as in SERVER__TOOL"}, codeactions.Input{Name: "arguments", Prompt: "Its arguments, as a JSON object", Optional: true}))
	case "imports":
		m.Title, actions = "Imports", append(codeactions.Previews(asset.ImportServers, asset.ImportHooks, asset.ImportConfig), codeactions.Copies(snap)...)
		for _, model := range snap.Settings.Agents.Models {
			if model.Imported != "" {
				add("", codeactions.Plain("Undo the import of the model "+redact.Quote(model.ID), "obf.undoImport", codeactions.Args{ID: "model/" + model.ID}))
			}
		}
	case "models":
		m.Title, m.Empty = "What agents ask for", "No agent or command here asks for a model."
		for _, r := range requests(snap) {
			add(r.How, codeactions.Topic(r.Summary, "request", r.Assets[0]))
		}
	case "request":
		it, err := snap.Find(args.ID)
		if err != nil {
			return nil, err
		}
		r := requestOf(snap, it.Request())
		m.Title, m.Empty, actions = r.Summary, r.Headline()+" Models are named in your settings, or imported with the configuration.", codeactions.Bind(snap, r.Request)
	case "presets":
		// A session that has made a call keeps its preset, so each choice begins another.
		m.Title = "The preset is " + redact.Quote(s.Palette.Preset()) + ". A switch ends what this editor is running"
		for _, p := range snap.Settings.Presets {
			add(strings.TrimSpace(p.Description+" "+p.Fault), codeactions.Plain("Switch to "+redact.Quote(p.Name), "obf.setPreset", codeactions.Args{Preset: p.Name, NewSession: true}))
		}
	case "sources":
		m.Title, m.Empty = "Sources", "No agent has a file here."
		for _, source := range sources(snap).Sources {
			add(fmt.Sprintf("%s · %s · %d of %d in use", source.Mode, source.Ecosystem, source.InUse, source.Assets), codeactions.Topic(redact.Quote(source.Path), "source", source.ID))
		}
	case "source":
		m.Title, m.Empty = "The source", "There is no such source any more."
		for _, source := range sources(snap).Sources {
			if source.ID == args.ID {
				m.Title, actions = "The source "+redact.Quote(source.Path)+" is "+source.Mode, codeactions.Switches(snap, source.ID, source.Mode)
			}
		}
	case "connect":
		m.Title = "Show the gateway's entry for"
		for _, name := range slices.Sorted(maps.Keys(Clients)) {
			add(Clients[name].file, codeactions.Plain(name, "obf.connect", codeactions.Args{Agent: name}))
		}
	case "settings":
		path := codeactions.Input{Name: "path", Prompt: "The setting, as in search.max_matches"}
		m.Title, actions = "Settings", []codeactions.Action{
			codeactions.Plain("Show the settings", "obf.describeSettings", codeactions.Args{}),
			codeactions.Plain("Change a setting…", "obf.setSetting", codeactions.Args{}, path, codeactions.Input{Name: "value", Prompt: "Its value"}),
			codeactions.Plain("Clear a setting…", "obf.setSetting", codeactions.Args{}, path),
		}
	default:
		return nil, fault.New(fault.InvalidRequest, "The topic %s is none of %s.", redact.Quote(args.Topic), field.Alternatives(Topics))
	}
	return actions, nil
}

func offers(actions []codeactions.Action) (all []Offer) {
	for _, a := range actions {
		all = append(all, Offer{Title: a.Title, Detail: a.Detail, Inputs: a.Inputs, Intent: *a.Intent})
	}
	return all
}

// Page spells the menu for an editor without a picker. It has the choices that need no typing.
func (m *Menu) Page() (string, []Offer) {
	choices := slices.DeleteFunc(slices.Clone(m.Choices), func(o Offer) bool {
		return slices.ContainsFunc(o.Inputs, func(in codeactions.Input) bool { return !in.Optional })
	})
	var out, list strings.Builder
	for _, o := range choices {
		list.WriteString(strings.TrimSpace(o.Title+"   "+o.Detail) + "\n")
	}
	out.WriteString("# " + m.Title + "\n\nTo choose, open the code actions anywhere on this page.\n")
	block(&out, "Choices", list.String())
	return out.String(), choices
}

// Reveal finds the definition of an asset, which an editor then shows.
var Reveal = Action[ShowArgs, *Opening]{Name: "obf.reveal", run: func(ctx context.Context, s *Host, args ShowArgs) (*Opening, error) {
	view, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	it, err := view.Disk.Find(args.ID)
	if err != nil {
		return nil, err
	}
	o := &Opening{SchemaVersion: SchemaVersion, File: it.At.File.Path}
	o.Path, o.Line = it.Path, it.At.Line()
	return o, nil
}}
