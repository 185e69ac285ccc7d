package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// How long a kernel has to answer once it is interrupted. If it does, it keeps its variables.
const timeToUnwind = time.Second

// A command is a message for a session's kernel, or a program. It ends with the kernel's line in reply, or with the program.
type command struct {
	*action

	target   *child
	answered chan struct{}

	relays   sync.WaitGroup
	overflow atomic.Bool
}

func (c *command) run() (err error) {
	killsBefore := memoryKills(cgroupRoot)

	deadline := time.Duration(c.plan.WallSeconds * float64(time.Second))
	watchdog := time.AfterFunc(2*deadline+closingTime, func() { os.Exit(hostLost) })
	defer watchdog.Stop()

	if err := c.prepareSession(plan{Candidate: c.plan.Candidate}); err != nil {
		return err
	}
	for channel, finish := range c.session.between {
		if printed := finish(); len(printed) > 0 {
			c.host.send(message{Check: c.check, Type: "output", Role: "candidate", Channel: channel}, printed)
		}
	}
	defer c.session.readBetween()
	c.reapInSession()

	// The end of this command's own processes would be no news.
	_, earlier := c.inSession()
	hadOthers := anyIsAlive(earlier)

	timer := startClock(c.plan.CPUs, c.residents, c.host.blocked, true)

	// What was left running may have used up the processes, or else the kernel's threads have.
	var refusalsBefore int64
	start := func() error {
		refusalsBefore = refusedProcesses(cgroupRoot)
		return c.start()
	}

	err = start()
	for _, sparesKernel := range []bool{true, false} {
		if errors.Is(err, errNotStarted) {
			c.ending.OthersEnded = hadOthers
			if err = c.clearSession(c.plan.Candidate.User, sparesKernel); err == nil {
				err = start()
			}
		}
	}
	if errors.Is(err, errNotStarted) {
		c.ending.Candidate = &exit{Code: notExecutable}
		return nil
	} else if err != nil {
		return err
	}

	sources := c.relayAll()
	isOver := c.watch(timer, deadline, killsBefore)
	c.ending.Seconds = timer.read().charged(c.plan.CPUs).Seconds()
	c.ending.OutOfProcesses = refusedProcesses(cgroupRoot) > refusalsBefore

	if isOver {
		c.finishRelays(sources)
	}

	switch {
	case memoryKills(cgroupRoot) > killsBefore:
		c.ending.Limit = "memory"
	case c.overflow.Load():
		c.ending.Limit = "output"
	case !isOver:
		c.ending.Limit = "time"
	}

	if c.ending.Limit != "" || c.ending.OutOfProcesses {
		c.ending.OthersEnded = hadOthers
		if err := c.cutShort(isOver); err != nil {
			return err
		}

		// What they had still to say is not the next command's.
		c.finishRelays(sources)
		for _, source := range sources {
			drain(source, func([]byte) bool { return true })
		}
	}

	if kernel := c.session.kernel; kernel == c.target {
		c.ending.Memory = peakMemory(kernel.pid)
	}
	c.ending.KernelLost, c.session.hasLostKernel = c.session.hasLostKernel, false
	return nil
}

func (c *command) start() (err error) {
	// Node makes its output non-blocking, and all share that setting.
	for _, shared := range []pipe{c.session.stdout, c.session.stderr} {
		_ = syscall.SetNonblock(int(shared.theirs.Fd()), false)
	}

	if c.plan.Start == byMessages {
		if err := c.prepareSession(c.plan); err != nil {
			return err
		}

		c.target, c.answered = c.session.kernel, make(chan struct{})
		drain(c.target.report, func([]byte) bool { return true })

		// It may not be listening, so this must not wait.
		go func(socket *os.File, code []byte) { _, _ = fmt.Fprintf(socket, "%d\n%s", len(code), code) }(c.target.report, c.body)
		return nil
	}

	var code *os.File
	if err := asUser(c.plan.Candidate.User, func() (err error) { code, err = fileInMemory("code"); return err }); err != nil {
		return err
	}
	defer code.Close()

	if _, err := code.WriteAt(c.body, 0); err != nil {
		return err
	}
	c.target, err = c.startInSession(c.plan.Candidate, code)
	return err
}

// watch reports whether the command ended by itself.
func (c *command) watch(timer *clock, deadline time.Duration, killsBefore int64) bool {
	ticker := time.NewTicker(measureEvery)
	defer ticker.Stop()

	for !c.endsBefore(ticker.C) {
		spent := timer.read()
		isLate := spent.charged(c.plan.CPUs).Seconds() >= c.plan.Seconds || spent.wall >= deadline

		if isLate || c.overflow.Load() || c.isStopped.Load() || memoryKills(cgroupRoot) > killsBefore {
			return false
		}
	}

	return true
}

func (c *command) endsBefore(until <-chan time.Time) bool {
	for {
		select {
		case <-c.answered:
			return true

		case <-until:
			return false

		case <-c.childEnded:
			for _, dead := range c.reapInSession() {
				if dead.pid == c.target.pid {
					c.ending.Candidate, c.ending.Memory = &dead.exit, dead.memory
					return true
				}
			}
		}
	}
}

// cutShort ends every process but the kernel, and that too if it is busy and cannot be interrupted.
func (c *command) cutShort(isOver bool) error {
	sparesKernel := true

	if !isOver && c.answered != nil {
		_ = syscall.Kill(c.target.pid, syscall.SIGINT)
		sparesKernel = c.endsBefore(time.After(timeToUnwind))
	}

	if !isOver && c.answered == nil {
		_ = syscall.Kill(c.target.pid, syscall.SIGKILL)
		c.endsBefore(time.After(timeToUnwind))
	}

	return c.clearSession(c.plan.Candidate.User, sparesKernel)
}

// relayAll passes output on until finishRelays, and returns where that comes from.
func (c *command) relayAll() (sources []*os.File) {
	var output, report atomic.Int64
	output.Store(c.plan.OutputBytes)
	report.Store(c.plan.Candidate.ReportBytes)

	c.relay("stdout", c.session.stdout.ours, &output)
	c.relay("stderr", c.session.stderr.ours, &output)
	sources = []*os.File{c.session.stdout.ours, c.session.stderr.ours}

	if c.answered != nil {
		c.relay("report", c.target.report, &report)
		sources = append(sources, c.target.report)
	}
	return sources
}

// relay goes on reading past the allowance, so that an interrupted kernel is not stuck in a write.
func (c *command) relay(channel string, source *os.File, allowance *atomic.Int64) {
	var answer sync.Once

	pass := func(piece []byte) bool {
		left := allowance.Add(-int64(len(piece)))
		if allowed := int64(len(piece)) + min64(left, 0); allowed > 0 {
			c.host.send(message{Check: c.check, Type: "output", Role: "candidate", Channel: channel}, piece[:allowed])
		}

		if left < 0 {
			c.overflow.Store(true)
		}
		if channel == "report" && bytes.IndexByte(piece, '\n') >= 0 {
			answer.Do(func() { close(c.answered) })
		}
		return left >= 0
	}

	_ = source.SetReadDeadline(time.Time{})
	c.relays.Add(1)

	go func() {
		defer c.relays.Done()

		buffer := make([]byte, pieceBytes)
		for count, err := source.Read(buffer); err == nil; count, err = source.Read(buffer) {
			pass(buffer[:count])
		}
		drain(source, pass)
	}()
}

func (c *command) finishRelays(sources []*os.File) {
	for _, source := range sources {
		_ = source.SetReadDeadline(time.Now())
	}
	c.relays.Wait()
}

// drain reads what is in a pipe or a socket now. It never waits, and stops at what the largest can hold.
func drain(source *os.File, use func([]byte) bool) {
	const largestBuffer = 1 << 20

	raw, err := source.SyscallConn()
	if err != nil {
		return
	}

	_ = raw.Control(func(descriptor uintptr) {
		buffer := make([]byte, pieceBytes)

		for total := 0; total <= largestBuffer; {
			count, _ := syscall.Read(int(descriptor), buffer)
			if count <= 0 || !use(buffer[:count]) {
				return
			}
			total += count
		}
	})
}

func min64(a, b int64) int64 {
	if a < b {
		return a
	}

	return b
}
