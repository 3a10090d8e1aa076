package activity

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/go-json-experiment/json"

	"obf-sidecar/workspace/document"
	"obf-sidecar/workspace/place"
	"obf-sidecar/workspace/private"
)

// What a server is doing.
const (
	Idle     = "idle"
	Starting = "starting"
	Running  = "running"
	Failed   = "failed"
)

// A Runtime is the last word of any process on one version of a server. It has a
// file of its own, so that a listing need not read the logs, and pruning them
// forgets no failure.
type Runtime struct {
	State   string `json:"state"`
	PID     int    `json:"pid"`
	Message string `json:"message,omitempty"`
	// Exports is set only in the record that ExportsOf names.
	Exports []string `json:"exports,omitempty"`
}

// ExportsOf names the record of the tools that a script tool's file has beyond those that reading it shows.
func ExportsOf(version string) string { return version + ".exports" }

// WriteExports makes that record, and every process then asks about them.
func WriteExports(env *place.Env, version string, exports []string) error {
	text, err := json.Marshal(Runtime{State: Failed, Exports: exports})
	if err != nil {
		return err
	}
	return private.Write(filepath.Join(RuntimeDir(env), ExportsOf(version)), string(text))
}

// RuntimeDir returns the folder of a project's runtime files.
func RuntimeDir(env *place.Env) string { return filepath.Join(env.StateDir(), "runtime", env.Project) }

// WriteRuntime records what this process is doing with a version. Work goes on if that fails.
func WriteRuntime(env *place.Env, version, state, message string) {
	path := filepath.Join(RuntimeDir(env), version)
	if other := ReadRuntime(env, version); state == Idle && (other.PID == os.Getpid() || other.State == Failed && message == Retry) {
		_ = private.Remove(path)
	} else if text, err := json.Marshal(Runtime{State: state, PID: os.Getpid(), Message: message}); err == nil && state != Idle {
		_ = private.Write(path, string(text))
	}
}

// Retry is the message of Idle that clears a failure that any process has recorded.
const Retry = "retry"

// ReadRuntime returns the record of a version. One of a process that is gone holds only if it is a failure.
func ReadRuntime(env *place.Env, version string) Runtime {
	var r Runtime
	text, _, err := document.Read(filepath.Join(RuntimeDir(env), version), 1<<16)
	if err != nil || json.Unmarshal([]byte(text), &r) != nil || r.State != Failed && !alive(r.PID) {
		return Runtime{State: Idle}
	}
	return r
}

// Runtimes returns the records of a project by version.
func Runtimes(env *place.Env) map[string]Runtime {
	all := map[string]Runtime{}
	entries, _ := os.ReadDir(RuntimeDir(env)) // absent until the first start
	for _, entry := range entries {
		if r := ReadRuntime(env, entry.Name()); r.State != Idle {
			all[entry.Name()] = r
		}
	}
	return all
}

func alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer p.Release() //nolint:errcheck // it is only a handle
	return runtime.GOOS == "windows" || !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
