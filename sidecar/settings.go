package sidecar

import (
	"context"
	"fmt"
	"strings"

	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/settings"
)

// A SettingsListing is the settings in force.
type SettingsListing struct {
	SchemaVersion int                  `json:"schemaVersion"`
	Path          string               `json:"path"`
	Namespaces    []settings.Namespace `json:"namespaces"`
}

// Markdown spells them as a page.
func (l *SettingsListing) Markdown() string {
	var out strings.Builder
	out.WriteString("# Settings\n\nYours are in " + redact.Quote(l.Path) + ".\n")
	for _, ns := range l.Namespaces {
		var lines []string
		for _, s := range ns.Settings {
			value, _ := Marshal(s.Value) // it came from TOML or JSON
			lines = append(lines, redact.Inert(fmt.Sprintf("%s = %s  (%s)  %s", s.Path, value, s.Layer, s.Doc)))
		}
		block(&out, ns.Name, strings.Join(lines, "\n"))
	}
	return out.String()
}

// DescribeSettings lists the settings, and of a secret only whether it is set.
var DescribeSettings = Action[None, *SettingsListing]{Name: "obf.describeSettings", run: describeSettings}

func describeSettings(ctx context.Context, s *Host, _ None) (*SettingsListing, error) {
	view, err := s.Reload(ctx)
	if err != nil {
		return nil, err
	}
	return &SettingsListing{SchemaVersion, s.Env.Display(settings.UserPath(s.Env)), view.Disk.Settings.Describe(view.Disk.Key())}, nil
}

// SetSetting sets or clears one path in the user's settings.
var SetSetting = Action[settings.Change, *SettingsListing]{Name: "obf.setSetting", changes: true, run: func(ctx context.Context, s *Host, c settings.Change) (*SettingsListing, error) {
	if err := settings.Write(ctx, s.Env, s.Store.Key(), c); err != nil {
		return nil, err
	}
	return describeSettings(ctx, s, None{})
}}
