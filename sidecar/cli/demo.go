package cli

import (
	_ "embed"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/txtar"

	"obf-sidecar/sidecar"
	"obf-sidecar/workspace/shell"
)

//go:embed demo.txtar
var sample []byte

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Unpack a sample project and home into a temporary folder, and check them", Args: cobra.NoArgs,
		Example: "  obf-sidecar demo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := txtar.FS(txtar.Parse(sample))
			if err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "obf-sidecar-demo-")
			if err != nil {
				return err
			}
			if err := os.CopyFS(dir, files); err != nil {
				return err
			}
			a.dir, a.home, a.host = filepath.Join(dir, "project"), filepath.Join(dir, "home"), ""
			report, err := call(cmd, a, sidecar.Check, sidecar.CheckArgs{Grave: true})
			if err != nil {
				return err
			}
			return a.answer(struct {
				*sidecar.Report
				Project string `json:"project"`
				Home    string `json:"home"`
			}{report, a.dir, a.home}, func() {
				a.printf("A sample project for three agents is in %s. This is what `check` finds there:\n\n", a.dir)
				a.report(report)
				program := shell.Join(os.Args[:1])
				if strings.Contains(program, "go-build") {
					program = "go run ./cmd/obf-sidecar"
				}
				a.printf("\n%s\n  demo() { %s %s \"$@\"; }\n", bold("Try next. None of this touches your own files:"), program, shell.Join([]string{"--home", a.home, "-C", a.dir}))
				a.printf("  demo explain         # what each agent loads, and why\n  demo check --diff    # the fixes, as a patch\n  demo review          # approve or reject what would run\n")
			})
		},
	}
}
