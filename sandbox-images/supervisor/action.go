package main

import (
	"errors"
	"os"
	"runtime/debug"
	"sync/atomic"
)

// An action is what one "act" message asks for. Unlike an execution, it leaves processes and files as they are.
type action struct {
	*container

	check string
	plan  plan
	body  []byte

	isStopped atomic.Bool
	ending    ending
}

func (a *action) doAndReport() {
	err := a.do()
	if err != nil && !errors.Is(err, errNoProgram) {
		a.host.send(message{Check: a.check, Type: "fault", Reason: err.Error()}, nil)
		os.Exit(1)
	}

	if err != nil {
		a.ending.Problem = "no_program"
	}
	a.host.send(message{Check: a.check, Type: "end", Ending: &a.ending}, nil)

	// What this process holds counts against the container's memory.
	if len(a.body) > 1<<20 {
		a.body = nil
		debug.FreeOSMemory()
	}
}

func (a *action) do() error {
	if err := a.admit(&a.plan); err != nil {
		return err
	}

	if onFiles := map[string]func() error{"list": a.list, "get": a.get, "put": a.put}[a.plan.Action]; onFiles != nil {
		a.ending.Problem = problemOf(asUser(a.plan.Candidate.User, onFiles))
		return nil
	}

	if a.plan.Action == "open" {
		return a.prepareSession(a.plan)
	}
	return (&command{action: a}).run()
}
