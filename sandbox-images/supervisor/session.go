package main

import (
	"os"
	"syscall"
	"time"
)

// A session's kernel gets each command on its report socket, and lives on between them.
const byMessages = "kernel"

// A session is what lasts from one command to the next: the kernel, and whatever commands leave running.
// They all write to the same two pipes, so that a process in the background is not killed for printing.
type session struct {
	stdout, stderr pipe
	kernel         *child

	// The kernel has ended, and the host has not yet been told.
	hasLostKernel bool

	// For each channel: stops reading it, and returns the end of what was read.
	between map[string]func() []byte
}

type pipe struct{ ours, theirs *os.File }

// How much is kept of what is printed between commands. It comes with the next one.
const keptBetween = 16 << 10

// readBetween empties the pipes, so that no process has to wait for the next command in order to print.
func (s *session) readBetween() {
	start := func(source *os.File) func() []byte {
		done := make(chan []byte)
		_ = source.SetReadDeadline(time.Time{})

		go func() {
			var kept []byte
			buffer := make([]byte, keptBetween)

			for count, err := source.Read(buffer); err == nil; count, err = source.Read(buffer) {
				kept = append(kept, buffer[:count]...)
				if excess := len(kept) - keptBetween; excess > 0 {
					kept = kept[:copy(kept, kept[excess:])]
				}
			}
			done <- kept
		}()

		return func() []byte {
			_ = source.SetReadDeadline(time.Now())
			return <-done
		}
	}

	s.between = map[string]func() []byte{"stdout": start(s.stdout.ours), "stderr": start(s.stderr.ours)}
}

// prepareSession makes the pipes, and starts the kernel if the plan has one and it is not running.
func (c *container) prepareSession(p plan) error {
	if c.session == nil {
		made := &session{}

		// The user must own the pipes, or opening /dev/stdout would be refused.
		err := asUser(p.Candidate.User, func() (err error) {
			if made.stdout.ours, made.stdout.theirs, err = os.Pipe(); err == nil {
				made.stderr.ours, made.stderr.theirs, err = os.Pipe()
			}
			return err
		})
		if err != nil {
			return err
		}
		c.session = made
	}

	if p.Start != byMessages || c.session.kernel != nil {
		return nil
	}

	kernel, err := c.startInSession(p.Candidate, nil)
	c.session.kernel = kernel
	return err
}

// startInSession starts a program with the session's pipes, and with a file of code on descriptor 4.
func (c *container) startInSession(what program, code *os.File) (*child, error) {
	started, err := newChild("candidate", what, false, nil, code)
	if err != nil {
		return nil, err
	}

	closeAll(started.stdout, started.stderr)
	for number, shared := range map[int]pipe{1: c.session.stdout, 2: c.session.stderr} {
		if err := syscall.Dup3(int(shared.theirs.Fd()), int(started.theirs[number].Fd()), syscall.O_CLOEXEC); err != nil {
			return nil, err
		}
	}

	if err := firstToBeKilled(started.spawn); err != nil {
		closeAll(append(started.theirs[:4:4], started.report)...)
		return nil, err
	}
	return started, nil
}

// reapInSession collects the processes that have ended, and notices if the kernel is among them.
func (c *container) reapInSession() []death {
	deaths := reap()

	for _, dead := range deaths {
		if kernel := c.session.kernel; kernel != nil && dead.pid == kernel.pid {
			closeAll(kernel.report)
			c.session.kernel, c.session.hasLostKernel = nil, true
		}
	}

	return deaths
}

// inSession lists the session's processes, and those of them that are not the kernel.
func (c *container) inSession() (all, others []int) {
	all, _ = processes("/proc", c.residents)

	for _, pid := range all {
		if kernel := c.session.kernel; kernel == nil || pid != kernel.pid {
			others = append(others, pid)
		}
	}
	return all, others
}

// clearSession kills every process, or every one but the kernel.
func (c *container) clearSession(user int, sparesKernel bool) (err error) {
	// No process can fork while all are stopped. One that wakes itself again and again takes the kernel with it.
	const mostRounds = 50

	for round := 0; err == nil; round++ {
		c.reapInSession()
		sparesKernel = sparesKernel && round < mostRounds

		all, others := c.inSession()

		// The kernel's own children wait for it to reap them.
		isClear := len(all) == 0 || (sparesKernel && !anyIsAlive(others))
		if isClear {
			return signalAllOf(user, syscall.SIGCONT)
		}

		if !sparesKernel {
			err = signalAllOf(user, syscall.SIGKILL)
		} else if err = signalAllOf(user, syscall.SIGSTOP); err == nil {
			for _, pid := range others {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		time.Sleep(2 * time.Millisecond)
	}

	return err
}
