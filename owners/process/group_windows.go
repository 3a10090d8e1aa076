package process

import (
	"errors"
	"io"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ReaperArgument is never passed here: a job ends with the process that holds it.
const ReaperArgument = "__reap"

// Channel is the standard input and output, since a child inherits no other descriptor here.
var Channel = []string{"0", "1"}

// Reap has nothing to do on Windows.
func Reap(io.Reader) {}

type group struct{ end func() }

func startGroup(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	g := group{sync.OnceFunc(func() { _ = windows.CloseHandle(job) })} // which ends all in it
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.end()
		return g, err
	}
	var assigned error
	if err = cmd.Process.WithHandle(func(h uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(h)) }); err != nil || assigned != nil {
		g.end()
		return g, errors.Join(err, assigned, cmd.Process.Kill(), cmd.Wait())
	}
	return g, nil
}

// ask leaves it at the end of input, since Windows has no signal for this.
func (group) ask() {}
