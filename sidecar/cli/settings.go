package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/settings"
)

func (a *app) settings() *cobra.Command {
	only := ""
	show := func(l *sidecar.SettingsListing) {
		rows := [][]string{{"SETTING", "VALUE", "FROM"}}
		for _, ns := range l.Namespaces {
			if only != "" && !strings.HasPrefix(only+".", ns.Name+".") {
				continue
			}
			rows = append(rows, []string{ns.Name + ", at revision " + ns.Revision})
			for _, s := range ns.Settings {
				value, _ := sidecar.Marshal(s.Value) // it came from TOML or JSON
				rows = append(rows, []string{s.Path, strings.Replace(string(value), "null", "-", 1), s.Layer})
			}
		}
		a.table(rows, "  ")
	}
	root := &cobra.Command{Use: "settings", Short: "Show or change your settings", Args: cobra.NoArgs, RunE: run(a, sidecar.DescribeSettings, nil, show),
		Example: "  obf-sidecar settings describe\n  obf-sidecar settings set policy.kinds.mcp discover-only\n  obf-sidecar settings clear policy.kinds.mcp"}
	root.AddCommand(&cobra.Command{Use: "describe", Short: "Show every setting, and where its value comes from", Args: cobra.NoArgs, RunE: root.RunE})
	for _, cmd := range []*cobra.Command{
		{Use: "set PATH VALUE", Short: "Set one value in your file, and keep the rest of it", Args: cobra.ExactArgs(2)},
		{Use: "clear PATH", Short: "Remove one value from your file, which brings back the base", Args: cobra.ExactArgs(1)},
	} {
		revision := cmd.Flags().String("revision", "", "write nothing unless the namespace still has this `REVISION`")
		cmd.RunE = run(a, sidecar.SetSetting, func(words []string) (settings.Change, error) {
			change := settings.Change{Path: words[0], Revision: *revision}
			if only = words[0]; len(words) == 2 {
				change.Value = &words[1]
			}
			return change, nil
		}, show)
		root.AddCommand(cmd)
	}
	return root
}
