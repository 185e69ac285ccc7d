package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// A child is a program, and the supervisor's ends of its descriptors.
type child struct {
	role   string
	what   program
	pid    int
	stdin  *os.File // nil if it reads /dev/null
	stdout *os.File
	stderr *os.File
	report *os.File // nil if it has none

	// Its own ends, by the numbers that it will have them under.
	theirs []*os.File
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

// newChild opens a program's descriptors. It will have only these:
//
//	0 a pipe, the input file or /dev/null    3 its report socket, if it has one
//	1 and 2 pipes                            4 the wire to the other program, if there is one
//
// Everything else that the supervisor has open is close-on-exec.
func newChild(role string, what program, isFed bool, input, wire *os.File) (*child, error) {
	theirs := []*os.File{input, nil, nil, nil, wire}
	c := &child{role: role, what: what, theirs: theirs}

	// The user must own the pipes, or opening /dev/stdout would be refused.
	return c, asUser(what.User, func() (err error) {
		if isFed {
			theirs[0], c.stdin, err = os.Pipe()
		} else if input == nil {
			theirs[0], err = os.Open(os.DevNull)
		}
		if err == nil {
			c.stdout, theirs[1], err = os.Pipe()
		}
		if err == nil {
			c.stderr, theirs[2], err = os.Pipe()
		}
		if err == nil && what.ReportBytes > 0 {
			var ours int
			if ours, theirs[3], err = socketTo(syscall.SOCK_STREAM); err == nil {
				c.report = os.NewFile(uintptr(ours), "report")
			}
		}
		return err
	})
}

// spawn starts the program as its user, with no capabilities.
func (c *child) spawn() error {
	what := c.what

	process, err := os.StartProcess(what.path, what.Argv, &os.ProcAttr{
		Dir:   what.Folder,
		Env:   environment(os.Environ(), what.Env),
		Files: c.theirs,
		Sys: &syscall.SysProcAttr{
			Setsid:     true,
			Credential: &syscall.Credential{Uid: uint32(what.User), Gid: uint32(what.User)},
		},
	})
	if err != nil {
		return fmt.Errorf("%w %s: %v", errNotStarted, what.Argv[0], err)
	}

	c.started(process.Pid)
	return process.Release()
}

func (c *child) started(pid int) {
	c.pid = pid

	// The wire is the caller's to close.
	closeAll(c.theirs[:4]...)
}

// firstToBeKilled makes the process that start creates the kernel's first choice when
// memory runs out. The score is inherited, so there is no moment at which it lacks it.
func firstToBeKilled(start func() error) error {
	const path = "/proc/self/oom_score_adj"

	own, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte("1000"), 0); err != nil {
		return err
	}

	err = start()
	if restoring := os.WriteFile(path, own, 0); restoring != nil {
		return restoring
	}

	return err
}

func socketPair(kind int) ([2]int, error) {
	return syscall.Socketpair(syscall.AF_UNIX, kind|syscall.SOCK_CLOEXEC, 0)
}

// Our end does not block, so that reading it takes no thread.
func socketTo(kind int) (ours int, theirs *os.File, err error) {
	pair, err := socketPair(kind)
	if err != nil {
		return 0, nil, err
	}

	return pair[0], os.NewFile(uintptr(pair[1]), "socket"), syscall.SetNonblock(pair[0], true)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}
