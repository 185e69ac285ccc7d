package main

import (
	"os"
	"sync/atomic"
)

// relayAll passes on what a program writes. Its stdout and stderr share one allowance.
func (e *execution) relayAll(role string, from *child, what program) {
	var output, report atomic.Int64
	output.Store(e.plan.OutputBytes)
	report.Store(what.ReportBytes)

	e.relay(role, "stdout", from.stdout, &output)
	e.relay(role, "stderr", from.stderr, &output)
	if from.report != nil {
		e.relay(role, "report", from.report, &report)
	}
}

// relay copies bytes to the host, unread, until the source ends or the allowance is spent.
func (e *execution) relay(role, channel string, source *os.File, allowance *atomic.Int64) {
	e.relays.Add(1)

	go func() {
		defer e.relays.Done()
		defer source.Close()

		buffer := make([]byte, 32*1024)
		for {
			count, err := source.Read(buffer)

			allowed := int64(count)
			left := allowance.Add(-allowed)
			if left < 0 {
				allowed += left
			}

			if allowed > 0 {
				e.host.send(message{Check: e.check, Type: "output", Role: role, Channel: channel}, buffer[:allowed])
			}

			if left < 0 {
				e.overflow.Store(true)

				// Closing the pipe now would fill the program's last output with complaints.
				<-e.over
				return
			}
			if err != nil {
				return
			}
		}
	}()
}

// feed asks the host for input a piece at a time, so that none piles up in the container.
func (e *execution) feed(stdin *os.File) {
	defer e.relays.Done()
	defer stdin.Close()

	for {
		e.host.send(message{Check: e.check, Type: "want_input"}, nil)

		select {
		case piece := <-e.input:
			if len(piece) == 0 {
				return
			}
			if _, err := stdin.Write(piece); err != nil {
				return
			}

		case <-e.over:
			return
		}
	}
}
