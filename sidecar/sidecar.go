// Package sidecar is the table of typed actions that every protocol serves, and
// the public forms of their results. What leaves this package is safe to show.
package sidecar

import (
	"context"
	"runtime/debug"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"obf-sidecar/workspace"
	"obf-sidecar/workspace/discovery"
	"obf-sidecar/workspace/fault"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/redact"
	"obf-sidecar/workspace/snapshot"
)

// SchemaVersion numbers the shapes of results. Fields may be added within one.
const SchemaVersion = 1

// Parts are what a build of the sidecar is made of.
type Parts struct {
	Adapters []*discovery.Adapter
	Owners   []*snapshot.Owner
}

// Config returns the configuration of a service for one folder.
func (p Parts) Config(env *place.Env) workspace.Config {
	return workspace.Config{Env: env, Adapters: p.Adapters, Owners: p.Owners}
}

// version is set by the linker when the packages are built.
var version string

// Version returns the version of this build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// An Action is something that a client can ask for.
type Action[A, R any] struct {
	Name    string
	changes bool
	strict  bool // it refuses a field that it does not know
	run     func(context.Context, *Host, A) (R, error)
}

// Run carries the action out.
func (a Action[A, R]) Run(ctx context.Context, s *Host, args A) (R, error) {
	if a.changes && s.ReadOnly {
		var none R
		return none, errReadOnly()
	}
	return a.run(ctx, s, args)
}

func errReadOnly() error {
	return fault.New(fault.ReadOnly, "This sidecar was started with --read-only, and neither changes nor runs anything.")
}

// A Command is an action whose arguments come as JSON.
type Command interface {
	Command() string
	Changes() bool
	Serve(ctx context.Context, s *Host, args []byte) (any, error)
}

// Command implements Command.
func (a Action[A, R]) Command() string { return a.Name }

// Changes implements Command.
func (a Action[A, R]) Changes() bool { return a.changes }

// Serve implements Command.
func (a Action[A, R]) Serve(ctx context.Context, s *Host, text []byte) (any, error) {
	var args A
	if err := json.Unmarshal(text, &args, json.RejectUnknownMembers(a.strict)); len(text) > 0 && err != nil {
		return nil, fault.New(fault.InvalidRequest, "The argument of %s is not the object that it takes: %s", a.Name, redact.Secrets(err.Error()))
	}
	return a.Run(ctx, s, args)
}

// Commands lists every action.
var Commands = []Command{
	Status, ShowMenu, Reveal, List, Show, Review, Check, Explain, Sources, Refresh,
	Approve, Reject, Revoke, Choose, Trust, SetSourceEnabled, SetSafeMode, ResetStore,
	DescribeSettings, SetSetting,
	Import, Imports, UndoImport, SetImportEnabled, ResetHooks,
	Models, BindModel, ReviewRequest, Presets, SetPreset,
	Run, Call, Search, OpenCitation, TestServer, Activity, Connect,
}

// changes is filled late, since one of the actions reads it.
var changes = map[string]bool{}

func init() {
	for _, c := range Commands {
		changes[c.Command()] = c.Changes()
	}
}

// Changes reports whether the action of that name writes or runs anything.
func Changes(name string) bool { return changes[name] }

// Marshal encodes a result. Names from a disk need not be UTF-8.
func Marshal(v any, options ...json.Options) ([]byte, error) {
	return json.Marshal(v, append(options, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))...)
}

// None is the argument of an action that takes none.
type None struct{}
