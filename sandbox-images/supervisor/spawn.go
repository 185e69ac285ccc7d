package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// A child is a started program, and the supervisor's ends of its descriptors.
type child struct {
	pid    int
	stdin  *os.File // nil if it reads /dev/null
	stdout *os.File
	stderr *os.File
	report *os.File // nil if it has none
}

var (
	errNoProgram  = errors.New("no program")
	errNotStarted = errors.New("could not start")
)

// isOwn tells whether a program is among the candidate's files, and so is whatever a compiler made of them.
func (p *program) isOwn() bool {
	return strings.HasPrefix(p.Argv[0], "./")
}

// locate finds a program in the image.
func (p *program) locate() error {
	if p.User <= 0 || len(p.Argv) == 0 {
		return errors.New("a program needs a command and a user other than root")
	}
	if p.isOwn() {
		p.path = p.Argv[0]
		return nil
	}

	path, err := exec.LookPath(p.Argv[0])
	if err != nil {
		return fmt.Errorf("%w called %s", errNoProgram, p.Argv[0])
	}

	p.path = path
	return nil
}

// environment is the image's, with the plan's on top. The host adds none of its own.
func environment(image, planned []string) []string {
	isPlanned := map[string]bool{"HOSTNAME": true}
	for _, variable := range planned {
		name, _, _ := strings.Cut(variable, "=")
		isPlanned[name] = true
	}

	var merged []string
	for _, variable := range image {
		if name, _, _ := strings.Cut(variable, "="); !isPlanned[name] {
			merged = append(merged, variable)
		}
	}

	return append(merged, planned...)
}

// spawn starts a program as its user, with no capabilities and only these descriptors:
//
//	0 a pipe if withInput, else /dev/null    3 its report socket, if it has one
//	1 and 2 pipes                            4 the wire to the other program, if there is one
//
// Everything else that the supervisor has open is close-on-exec.
func spawn(what program, withInput bool, wire *os.File) (*child, error) {
	started := &child{}
	theirs := []*os.File{nil, nil, nil, nil, wire}

	// The user must own the pipes, or opening /dev/stdout would be refused.
	err := asUser(what.User, func() (err error) {
		if withInput {
			theirs[0], started.stdin, err = os.Pipe()
		} else {
			theirs[0], err = os.Open(os.DevNull)
		}
		if err == nil {
			started.stdout, theirs[1], err = os.Pipe()
		}
		if err == nil {
			started.stderr, theirs[2], err = os.Pipe()
		}
		if err == nil && what.ReportBytes > 0 {
			started.report, theirs[3], err = reportSocket()
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	process, err := os.StartProcess(what.path, what.Argv, &os.ProcAttr{
		Dir:   what.Folder,
		Env:   environment(os.Environ(), what.Env),
		Files: theirs,
		Sys: &syscall.SysProcAttr{
			Setsid:     true,
			Credential: &syscall.Credential{Uid: uint32(what.User), Gid: uint32(what.User)},
		},
	})
	if err != nil {
		return nil, fmt.Errorf("%w %s: %v", errNotStarted, what.Argv[0], err)
	}

	// The wire is the caller's to close.
	closeAll(theirs[:4]...)

	started.pid = process.Pid
	return started, process.Release()
}

// firstToBeKilled makes the process that start creates the kernel's first choice when
// memory runs out. The score is inherited, so there is no moment at which it lacks it.
func firstToBeKilled(start func() (*child, error)) (*child, error) {
	const path = "/proc/self/oom_score_adj"

	own, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, []byte("1000"), 0); err != nil {
		return nil, err
	}

	started, err := start()
	if restoring := os.WriteFile(path, own, 0); restoring != nil {
		return nil, restoring
	}

	return started, err
}

func socketPair() ([2]int, error) {
	return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

// Our end does not block, so that reading it takes no thread.
func reportSocket() (ours, theirs *os.File, err error) {
	pair, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	if err := syscall.SetNonblock(pair[0], true); err != nil {
		return nil, nil, err
	}

	return os.NewFile(uintptr(pair[0]), "report"), os.NewFile(uintptr(pair[1]), "report"), nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}
