package sidecar

import (
	"context"

	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/settings"
)

// A PresetListing is the presets, with the one that commands have here.
type PresetListing struct {
	SchemaVersion int                `json:"schemaVersion"`
	Current       string             `json:"current"`
	Presets       []*settings.Preset `json:"presets"`
}

// Presets lists them.
var Presets = Action[None, *PresetListing]{Name: "obf.presets", run: presets}

func presets(ctx context.Context, s *Host, _ None) (*PresetListing, error) {
	view, err := s.Reload(ctx)
	if err != nil {
		return nil, err
	}
	return &PresetListing{SchemaVersion, s.Palette.Preset(), view.Disk.Settings.Presets}, nil
}

// PresetArgs name a preset. NewSession ends the editor's session, and begins one that has it.
type PresetArgs struct {
	Preset     string `json:"preset"`
	NewSession bool   `json:"newSession,omitzero"`
}

// SetPreset switches the preset of the editor's session.
var SetPreset = Action[PresetArgs, *PresetListing]{Name: "obf.setPreset", changes: true, run: func(ctx context.Context, s *Host, args PresetArgs) (*PresetListing, error) {
	if s.Palette == nil || args.Preset == "" {
		return nil, fault.New(fault.InvalidRequest, "obf.setPreset takes a `preset`, and needs an editor's session. Elsewhere, each command takes one.")
	}
	view, err := s.Reload(ctx)
	if err != nil {
		return nil, err
	}
	fresh := ""
	if args.NewSession {
		fresh = args.Preset
	}
	current, err := s.Palette.open(s.Service, fresh)
	if err == nil {
		err = current.Switch(view.Disk.Settings, args.Preset)
	}
	if err != nil {
		return nil, err
	}
	return presets(ctx, s, None{})
}}
