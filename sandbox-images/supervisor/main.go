// The supervisor is PID 1 of every sandbox. It alone holds the line to the host.
//
// It starts a candidate, and perhaps its tests, under two unprivileged users, measures
// them, and passes on what they write without ever parsing it. It knows no language.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Enough threads for every goroutine that can be inside a blocking system call at once.
const reservedThreads = 8

// The exit code when the host has stopped listening. src/sandbox/container.ts knows it.
const hostLost = 75

func main() {
	// Each execution ends by killing every other process that it can see.
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "the supervisor runs only as PID 1 of a container")
		os.Exit(2)
	}

	runtime.GOMAXPROCS(1)
	reserveThreads()

	host := &line{out: pollable(syscall.Stdout)}
	jobs := make(chan func(), 2)
	go listen(newContainer(host), jobs)

	for job := range jobs {
		job()
	}
}

// listen reads the host's messages. When the line closes, for whatever reason, PID 1
// exits and takes the container with it, so a dead worker leaves nothing running.
func listen(c *container, jobs chan<- func()) {
	var current *series
	var acting *action
	in := bufio.NewReader(pollable(syscall.Stdin))

	for {
		header, body, err := receive(in)
		if err == io.EOF {
			os.Exit(0)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "unreadable message from the host:", err)
			os.Exit(1)
		}

		switch {
		case header.Type == "stand_by" && header.Plan != nil:
			jobs <- func() { c.standBy(*header.Plan) }

		case header.Type == "run" && header.Plan != nil:
			current = newSeries(c, header.Check, *header.Plan, body)
			jobs <- current.runAndReport

		case header.Type == "act" && header.Plan != nil:
			acting = &action{container: c, check: header.Check, plan: *header.Plan, body: body}
			jobs <- acting.doAndReport

		case header.Type == "stop" && acting != nil && header.Check == acting.check:
			acting.isStopped.Store(true)

		case header.Type == "scrub":
			jobs <- func() { c.scrubAndReport(header.Check, header.Switching) }

		case header.Type == "hurry" && current != nil && header.Check == current.check:
			current.hurries.Add(1)

		case header.Type == "stop" && current != nil && header.Check == current.check:
			current.isStopped.Store(true)

		case header.Type == "pong":
			c.host.markWait(&c.host.asking, time.Time{})

		// A stream comes a piece for each request, and a file has room or is being waited for, so this never blocks for long.
		case header.Type == "input" && current != nil && header.Check == current.check:
			current.input <- body
		}
	}
}

// pollable opens a descriptor so that waiting for it takes no thread, and wakes no other.
func pollable(descriptor int) *os.File {
	_ = syscall.SetNonblock(descriptor, true)

	return os.NewFile(uintptr(descriptor), "host")
}

// reserveThreads makes the Go runtime create its threads now. It keeps idle ones, and
// would abort if it needed a new one after a candidate had used up the process limit.
func reserveThreads() {
	var started, released sync.WaitGroup
	started.Add(reservedThreads)
	released.Add(1)

	for i := 0; i < reservedThreads; i++ {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()

			started.Done()
			released.Wait()
		}()
	}

	started.Wait()
	released.Done()
}
