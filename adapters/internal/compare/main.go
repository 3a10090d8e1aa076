//go:build linux

// Compare asks the real agents on PATH what they load in a folder, and prints
// where the adapters say otherwise. It exits 1 if they differ.
//
//	go run ./adapters/internal/compare [-home DIR] [-agent ID] [FOLDER [NAME=VALUE...]]
//
// The agents run in a sandbox with no network, in which writes are thrown away
// and no program but the agents and git can be started.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"time"

	"obf-sidecar/adapters/claudecode"
	"obf-sidecar/adapters/codex"
	"obf-sidecar/adapters/opencode"
	"obf-sidecar/workspace"
	"obf-sidecar/workspace/asset"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
)

// An agent is a real program, and how to question it.
type agent struct {
	adapter *discovery.Adapter
	program string
	ask     func(*session) error
	// untold are the kinds that it does not list.
	untold []asset.Kind
}

var agents = []agent{
	{claudecode.Adapter, "claude", askClaude, nil},
	{codex.Adapter, "codex", askCodex, nil},
	{opencode.Adapter, "opencode", askOpenCode, []asset.Kind{asset.KindTool, asset.KindHook, asset.KindReference}},
}

// errRefused says that an agent does not start with these files.
var errRefused = errors.New("it does not start")

func main() {
	log.SetFlags(0)
	home := flag.String("home", "", "the home `folder`; by default an empty one")
	only := flag.String("agent", "", "ask only the agent with this `id`")
	flag.Parse()
	if !inSandbox() {
		os.Exit(enterSandbox())
	}
	dir, vars := ".", []string(nil)
	if flag.NArg() > 0 {
		dir, vars = flag.Arg(0), flag.Args()[1:]
	}
	asked := slices.DeleteFunc(agents, func(a agent) bool {
		_, err := exec.LookPath(a.program)
		return err != nil || *only != "" && *only != a.adapter.ID
	})
	if len(asked) == 0 {
		log.Fatal("no such agent is on PATH")
	}
	if *home == "" {
		*home = os.Getenv(scratchVariable) + "/home"
	}
	environ := append([]string{"HOME=" + place.Real(*home), "PATH=" + os.Getenv("PATH")}, vars...)
	env, err := place.New(dir, environ)
	if err != nil {
		log.Fatal(err)
	}
	if err := confine(env, asked); err != nil {
		log.Fatalf("cannot set up the sandbox: %v", err)
	}
	// Ours come first, because the agents write into the folders that they read.
	ours := map[string]map[string]bool{}
	for _, a := range asked {
		ours[a.program] = expected(env, a)
	}
	differs := false
	for _, a := range asked {
		differs = !compare(env, environ, a, ours[a.program]) || differs
	}
	if differs {
		os.Exit(1)
	}
}

func expected(env *place.Env, a agent) map[string]bool {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	view, err := workspace.Start(ctx, workspace.Config{Env: env, Adapters: []*discovery.Adapter{a.adapter}}).Complete(ctx)
	if err != nil {
		panic(err) // only if ctx ends
	}
	s := &session{env: env, loads: map[string]bool{}}
	for _, it := range view.Disk.Items {
		if it.Native == asset.Loads && it.Kind == asset.KindInstruction {
			s.add(it.Kind, it.At.File.Real)
		} else if it.Native == asset.Loads && !slices.Contains(a.untold, it.Kind) {
			s.add(it.Kind, it.Name)
		}
	}
	if view.Disk.Providers[0].Blocker != nil {
		return map[string]bool{errRefused.Error(): true}
	}
	return s.loads
}

// compare prints the differences, and reports whether there were none.
func compare(env *place.Env, environ []string, a agent, ours map[string]bool) bool {
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	defer stop()
	s, err := newSession(ctx, env, environ)
	if err == nil {
		err = a.ask(s)
	}
	if errors.Is(err, errRefused) {
		s.loads = map[string]bool{errRefused.Error(): true}
	} else if err != nil {
		fmt.Printf("%s could not be asked: %v\n", a.adapter.Title, err)
		return false
	}
	if maps.Equal(ours, s.loads) {
		fmt.Printf("%s agrees (%d)\n", a.adapter.Title, len(ours))
		return true
	}
	fmt.Printf("%s differs\n", a.adapter.Title)
	for _, side := range []struct {
		name        string
		has, others map[string]bool
	}{{"only " + a.adapter.Title, s.loads, ours}, {"only obf-sidecar", ours, s.loads}} {
		for _, line := range slices.Sorted(maps.Keys(side.has)) {
			if !side.others[line] {
				fmt.Printf("  %s: %s\n", side.name, redact.Inert(line))
			}
		}
	}
	if err != nil {
		fmt.Printf("  %s\n", redact.Inert(redact.Secrets(err.Error())))
	}
	return false
}
