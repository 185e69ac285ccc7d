package main

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	measureEvery = 20 * time.Millisecond

	// How long programs that ran out of time get to say where they were.
	lastWords = 250 * time.Millisecond

	// How long after its deadline an execution may still be talking to a slow host.
	closingTime = 30 * time.Second

	// What a shell reports for a program that cannot be started.
	notExecutable = 126
)

// An execution is one candidate, with or without tests, from its files to its ending.
type execution struct {
	host    *line
	check   string
	plan    plan
	archive []byte
	input   chan []byte

	// The paths that were unpacked: root's, and the candidate's.
	fixed []string
	own   []string

	candidate *child
	tests     *child
	wire      *os.File // the candidate's end
	relays    sync.WaitGroup
	overflow  atomic.Bool
	over      chan struct{}
	ending    ending
}

func newExecution(host *line, check string, what plan, archive []byte) *execution {
	return &execution{
		host:    host,
		check:   check,
		plan:    what,
		archive: archive,
		input:   make(chan []byte, 1),
		over:    make(chan struct{}),
	}
}

// run returns once every process but the supervisor is gone and all their output is sent.
// An error is the sandbox's failure, never the candidate's.
func (e *execution) run() (*ending, error) {
	deadline := time.Duration(e.plan.WallSeconds * float64(time.Second))
	watchdog := time.AfterFunc(deadline+closingTime, func() { os.Exit(1) })
	defer watchdog.Stop()

	killsBefore := memoryKills(cgroupRoot)

	if err := e.prepare(); err != nil {
		return nil, err
	}

	// From here on, whatever befalls the container may be the candidate's doing.
	e.host.send(message{Check: e.check, Type: "started"}, nil)
	timer := startClock(e.plan.CPUs)

	if err := e.startCandidate(); errors.Is(err, errNotStarted) && e.plan.Candidate.isOwn() {
		return &ending{Candidate: &exit{Code: notExecutable}}, nil
	} else if err != nil {
		return nil, err
	}

	reaped := reap()
	outOfTime := e.watch(reaped, timer, deadline, killsBefore)
	e.ending.Seconds = timer.charged().Seconds()

	if outOfTime {
		e.hearLastWords(reaped)
	}
	e.killEverything(reaped)

	close(e.over)
	e.relays.Wait()
	closeAll(e.wire)

	e.ending.FilesRead = anyWasRead(e.own, e.plan.Candidate.User)
	if e.plan.Collect != nil {
		e.collect(*e.plan.Collect)
	}

	switch {
	case memoryKills(cgroupRoot) > killsBefore:
		e.ending.Limit = "memory"
	case e.overflow.Load():
		e.ending.Limit = "output"
	case outOfTime || e.ending.Seconds > e.plan.Seconds:
		e.ending.Limit = "time"
	}

	return &e.ending, nil
}

// prepare does all that can be done before the candidate runs and might get in the way.
func (e *execution) prepare() (err error) {
	candidate := &e.plan.Candidate
	if err := candidate.locate(); err != nil {
		return err
	}

	if err := grant(*candidate); err != nil {
		return err
	}
	if e.fixed, err = unpack(e.archive, "fixed", candidate.Folder, root); err != nil {
		return err
	}
	if e.own, err = unpack(e.archive, "candidate", candidate.Folder, candidate.User); err != nil {
		return err
	}

	if e.plan.Tests != nil {
		if err := e.startTests(*e.plan.Tests); err != nil {
			return err
		}
	}

	e.archive = nil
	return nil
}

func (e *execution) startCandidate() (err error) {
	e.candidate, err = firstToBeKilled(func() (*child, error) {
		return spawn(e.plan.Candidate, e.plan.Input, e.wire)
	})
	if err != nil {
		return err
	}

	e.relayAll("candidate", e.candidate, e.plan.Candidate)
	if e.plan.Input {
		e.relays.Add(1)
		go e.feed(e.candidate.stdin)
	}

	return nil
}

func (e *execution) startTests(tests program) error {
	if err := tests.locate(); err != nil {
		return err
	}
	if err := grant(tests); err != nil {
		return err
	}
	if _, err := unpack(e.archive, "tests", tests.Folder, tests.User); err != nil {
		return err
	}

	pair, err := socketPair()
	if err != nil {
		return err
	}

	e.wire = os.NewFile(uintptr(pair[0]), "wire")
	theirs := os.NewFile(uintptr(pair[1]), "wire")
	defer theirs.Close()

	if e.tests, err = spawn(tests, false, theirs); err != nil {
		return err
	}

	e.relayAll("tests", e.tests, tests)
	return nil
}

// watch waits until the deciding program ends or a limit is reached. The tests decide,
// if there are any. It reports whether the limit was time.
func (e *execution) watch(reaped <-chan death, timer *clock, deadline time.Duration, killsBefore int64) bool {
	ticker := time.NewTicker(measureEvery)
	defer ticker.Stop()

	for {
		select {
		case dead := <-reaped:
			e.note(dead)
			if e.ending.Tests != nil || (e.tests == nil && e.ending.Candidate != nil) {
				return false
			}

		case <-ticker.C:
			if e.overflow.Load() || memoryKills(cgroupRoot) > killsBefore {
				return false
			}
			if timer.charged().Seconds() >= e.plan.Seconds || timer.wall() >= deadline {
				return true
			}
		}
	}
}

// hearLastWords lets programs with a report socket write down where they were.
func (e *execution) hearLastWords(reaped <-chan death) {
	if e.candidate.report == nil {
		return
	}

	if e.tests != nil {
		_ = syscall.Kill(e.tests.pid, syscall.SIGUSR2)
	}
	if e.ending.Candidate == nil {
		_ = syscall.Kill(e.candidate.pid, syscall.SIGUSR2)
	}

	patience := time.After(lastWords)
	for e.ending.Candidate == nil || (e.tests != nil && e.ending.Tests == nil) {
		select {
		case dead := <-reaped:
			e.note(dead)
		case <-patience:
			return
		}
	}
}

// killEverything relies on the kernel: no fork can slip past a signal to all processes.
func (e *execution) killEverything(reaped <-chan death) {
	_ = syscall.Kill(-1, syscall.SIGKILL)

	for dead := range reaped {
		e.note(dead)
	}
}

func (e *execution) note(dead death) {
	if dead.memory > e.ending.Memory {
		e.ending.Memory = dead.memory
	}

	switch {
	case dead.pid == e.candidate.pid && e.ending.Candidate == nil:
		e.ending.Candidate = &dead.exit

		// A process that it left behind must not keep the tests waiting, or answer for it.
		if e.wire != nil {
			_ = syscall.Shutdown(int(e.wire.Fd()), syscall.SHUT_RDWR)
		}

	case e.tests != nil && dead.pid == e.tests.pid && e.ending.Tests == nil:
		e.ending.Tests = &dead.exit
	}
}
