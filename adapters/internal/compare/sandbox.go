//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"obf-sidecar/workspace/place"
)

// scratchVariable names an empty folder, and marks the process inside the sandbox.
const scratchVariable = "OBF_COMPARE_SCRATCH"

func inSandbox() bool { return os.Getenv(scratchVariable) != "" && os.Getpid() == 1 }

// enterSandbox runs this program again in namespaces of its own, which end with it.
func enterSandbox() int {
	scratch, err := os.MkdirTemp("", "obf-compare-")
	if err != nil {
		log.Print(err)
		return 2
	}
	defer os.RemoveAll(scratch)
	child := exec.Command("/proc/self/exe", os.Args[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.Env = []string{"PATH=" + os.Getenv("PATH"), scratchVariable + "=" + scratch}
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if err := child.Run(); child.ProcessState == nil {
		log.Printf("the sandbox needs user namespaces: %v", err)
		return 2
	}
	return child.ProcessState.ExitCode()
}

// confine makes every mount read-only and unable to run programs, and then opens what the agents need.
func confine(env *place.Env, asked []agent) error {
	scratch := os.Getenv(scratchVariable)
	runnable := []string{"/lib", "/lib64", "/usr/lib"} // libraries are mapped as programs are
	for _, program := range append(programs(asked), "git") {
		if path, err := exec.LookPath(program); err == nil {
			runnable = append(runnable, path)
		}
	}
	const sealed = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOEXEC
	err := errors.Join(
		raiseLoopback(),
		unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: sealed, Propagation: unix.MS_PRIVATE}),
		unix.Mount("proc", "/proc", "proc", unix.MS_NOEXEC|unix.MS_NOSUID|unix.MS_NODEV, ""),
		unix.Mount("tmpfs", scratch, "tmpfs", unix.MS_NOEXEC, ""),
		os.Mkdir(filepath.Join(scratch, "home"), 0o700),
	)
	for i, dir := range []string{env.Home, env.Main, env.Root} {
		if covered := i > 0 && place.Within(env.Home, dir) || i > 1 && place.Within(env.Main, dir); err != nil || covered || place.Within(scratch, dir) {
			continue
		}
		// The options are a list with no escapes, so the folders get plain names.
		layer := filepath.Join(scratch, fmt.Sprint("layer", i))
		err = errors.Join(os.MkdirAll(layer+"/upper", 0o700), os.Mkdir(layer+"/work", 0o700), os.Symlink(dir, layer+"/lower"), os.Chdir(layer),
			unix.Mount("overlay", dir, "overlay", unix.MS_NOEXEC, "lowerdir=lower,upperdir=upper,workdir=work,userxattr"))
	}
	for _, path := range runnable {
		if _, absent := os.Stat(path); err == nil && absent == nil {
			path = place.Real(path)
			err = errors.Join(unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, ""),
				unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_NOEXEC}))
		}
	}
	return err
}

func programs(asked []agent) []string {
	var names []string
	for _, a := range asked {
		names = append(names, a.program)
	}
	return names
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(fd))
}

// hide lays an empty folder over one that exists.
func hide(dir string) error {
	if _, err := os.Stat(dir); os.IsNotExist(err) {
		return nil
	}
	return unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOEXEC, "")
}
