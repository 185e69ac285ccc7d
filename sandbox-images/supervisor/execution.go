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

	// How much more of its time limit a program gets after each "hurry".
	shareInAHurry = 0.1
)

var errStandbyEnded = errors.New("a process that was started ahead has ended")

// An execution is one candidate, with or without tests, from its files to its ending.
type execution struct {
	*series
	*cast

	// The paths that were unpacked: root's, and the candidate's.
	fixed []string
	own   []string

	began    time.Time
	relays   sync.WaitGroup
	overflow atomic.Bool
	over     chan struct{}
	ending   ending
}

// run returns once every process but the residents is gone and all their output is sent.
// An error is the sandbox's failure, never the candidate's.
func (e *execution) run() (_ *ending, err error) {
	killsBefore, refusalsBefore := memoryKills(cgroupRoot), refusedProcesses(cgroupRoot)

	if err := e.prepare(); err != nil {
		return nil, err
	}

	deadline := time.Duration(e.plan.WallSeconds * float64(time.Second))
	patience := 2*deadline + closingTime
	watchdog := time.AfterFunc(patience, func() { os.Exit(hostLost) })
	defer watchdog.Stop()

	// From here on, whatever befalls the container may be the candidate's doing.
	if !e.hasStarted {
		e.hasStarted = true
		e.host.send(message{Check: e.check, Type: "started"}, nil)
	}
	e.began = fileTime()
	timer := startClock(e.plan.CPUs, e.residents, e.host.blocked, e.waiting != nil)

	if e.cast, err = e.start(e.plan); errors.Is(err, errNotStarted) && e.plan.Candidate.isOwn() {
		return &ending{Candidate: &exit{Code: notExecutable}}, nil
	} else if err != nil {
		return nil, err
	}
	e.relayAll()

	outOfTime := e.watch(timer, deadline, killsBefore, func() { watchdog.Reset(patience) })
	spent := timer.read()
	e.ending.Seconds = e.plan.Laps.slowest(spent.charged(e.plan.CPUs).Seconds())

	isWithinLimit := e.ending.Seconds < e.plan.Seconds
	wasStarved := outOfTime && isWithinLimit && spent.wasHeldUp() && !anyGivesWay("/proc", e.residents)
	wasStarved = wasStarved && e.hurries.Load() == 0

	if outOfTime {
		e.hearLastWords()
	}
	if err := e.killEverything(); err != nil {
		return nil, err
	}

	close(e.over)
	e.relays.Wait()
	closeAll(e.wire)

	e.ending.OutOfProcesses = refusedProcesses(cgroupRoot) > refusalsBefore
	e.ending.FilesRead = anyWasRead(e.own, e.plan.Candidate.User)
	if e.plan.Collect != nil {
		e.collect(*e.plan.Collect)
	}

	switch {
	case memoryKills(cgroupRoot) > killsBefore:
		e.ending.Limit = "memory"
	case e.parent != nil && e.parent.isLost.Load():
		return nil, errParentLost
	case e.overflow.Load():
		e.ending.Limit = "output"
	case outOfTime || e.ending.Seconds > e.plan.Seconds:
		e.ending.Limit, e.ending.Starved = "time", wasStarved
	}

	return &e.ending, nil
}

// prepare does all that can be done before the candidate runs and might get in the way.
func (e *execution) prepare() (err error) {
	if e.notWaiting != nil {
		return e.notWaiting
	}
	if len(reap()) > 0 {
		return errStandbyEnded
	}
	if !e.hasStarted {
		if err := e.install(); err != nil {
			return err
		}
	}

	if e.plan.Input == fromFile {
		e.plan.inputFile, err = e.receiveInput()
	}
	return err
}

// install finds the programs and unpacks their files.
func (e *execution) install() (err error) {
	if err := e.admit(&e.plan); err != nil {
		return err
	}
	if err := e.awaitParent(); err != nil {
		return err
	}

	candidate, tests := e.plan.Candidate, e.plan.Tests
	if e.fixed, err = unpack(e.archive, "fixed", candidate.Folder, root); err != nil {
		return err
	}
	if e.own, err = unpack(e.archive, "candidate", candidate.Folder, candidate.User); err != nil {
		return err
	}
	if tests != nil {
		if _, err := unpack(e.archive, "tests", tests.Folder, tests.User); err != nil {
			return err
		}
	}

	e.archive = nil
	return nil
}

// noteDeaths waits until some process ends or the time comes, and reports whether the time came.
func (e *execution) noteDeaths(until <-chan time.Time) bool {
	select {
	case <-e.childEnded:
		for _, dead := range reap() {
			e.note(dead)
		}

	case dead, isOpen := <-e.forked:
		if isOpen {
			e.note(dead)
		} else {
			e.forked = nil
		}

	case <-until:
		return true
	}

	return false
}

// watch waits until the deciding program ends or a limit is reached. The tests decide,
// if there are any. It reports whether the limit was time.
func (e *execution) watch(timer *clock, deadline time.Duration, killsBefore int64, onLap func()) bool {
	ticker := time.NewTicker(measureEvery)
	defer ticker.Stop()

	allowed, hurries := 1.0, int64(0)

	for e.ending.Tests == nil && (e.tests != nil || e.ending.Candidate == nil) {
		if !e.noteDeaths(ticker.C) {
			continue
		}
		if e.overflow.Load() || e.isStopped.Load() || memoryKills(cgroupRoot) > killsBefore {
			return false
		}

		spent := timer.read()
		share := spent.charged(e.plan.CPUs).Seconds() / e.plan.Seconds

		if share < 1 && e.plan.Laps.next(share*e.plan.Seconds) {
			timer.restart()
			onLap()
			continue
		}
		if now := e.hurries.Load(); now > hurries {
			allowed, hurries = share+shareInAHurry, now
		}

		// A program that was held up and has had half of its time is let finish, which is quicker than trying again.
		isLetFinish := share >= 0.5 && spent.wasHeldUp() && spent.wall < 2*deadline
		if share >= 1 || share >= allowed || (spent.wall >= deadline && !isLetFinish) {
			return true
		}
	}

	return false
}

// hearLastWords lets programs with a report socket write down where they were.
func (e *execution) hearLastWords() {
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
		if e.noteDeaths(patience) {
			return
		}
	}
}

// killEverything signals again until all are gone, since a child that was only just forked is still root's.
func (e *execution) killEverything() error {
	ticker := time.NewTicker(measureEvery)
	defer ticker.Stop()

	for isDue := true; e.forked != nil || !e.isVacant(); isDue = e.noteDeaths(ticker.C) {
		if !isDue {
			continue
		}

		for user := range e.users {
			if err := signalAllOf(user, syscall.SIGKILL); err != nil {
				return err
			}
		}
	}

	return nil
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
