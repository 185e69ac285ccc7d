package main

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"
)

// A message is two 32-bit big-endian lengths, a JSON header and a body of raw bytes.
// src/sandbox/docker/line.ts is the other end.
//
// From the host: "stand_by" (a plan of what is to come), "run" (the body is a tar), "act" (the body is code
// or a file), "input" (an empty body ends the input), "pong", "hurry", "stop" and "scrub".
// To the host: "started", "output", "want_input", "ping", to close a check "end" or "fault", and "scrubbed".
type message struct {
	Check   string  `json:"check"`
	Type    string  `json:"type"`
	Plan    *plan   `json:"plan,omitempty"`
	Role    string  `json:"role,omitempty"`
	Channel string  `json:"channel,omitempty"`
	Path    string  `json:"path,omitempty"`
	Ending  *ending `json:"ending,omitempty"`
	Reason  string  `json:"reason,omitempty"`

	// The fault is that the image lacks a program, so trying again cannot help.
	Missing bool `json:"missing,omitempty"`

	// This ending is followed by that of the next input.
	More bool `json:"more,omitempty"`

	// The container was scrubbed, and nothing of its programs is left.
	Clean bool `json:"clean,omitempty"`

	// After this scrub other programs will run, so the last ones' successors are not to be started.
	Switching bool `json:"switching,omitempty"`
}

// A plan says what to run and within which limits. The engine enforces the others.
type plan struct {
	Candidate program  `json:"candidate"`
	Tests     *program `json:"tests"`

	// Empty, or one of the ways in container.go.
	Start string `json:"start"`

	// A fork parent will have many children, so it does well to prepare for them.
	ManyForks bool `json:"many_forks"`

	// Empty, or one of the kinds in input.go.
	Input     string `json:"input"`
	inputFile *os.File

	// How many further inputs there are. The candidate is started again for each.
	Repeats int `json:"repeats"`

	// A forked candidate that is repeated gets this file in place of a wire, to keep what it has compiled.
	cache *os.File

	// What to send back of the files that the candidate's processes made.
	Collect *collection `json:"collect"`

	// If set, the limits on time are for each lap.
	Laps *laps `json:"laps"`

	// For "act": "open", "command", "list", "get" or "put", and the file that the last two are about.
	Action string `json:"action"`
	Path   string `json:"path"`
	Mode   uint32 `json:"mode"`

	Seconds     float64 `json:"seconds"`
	WallSeconds float64 `json:"wall_seconds"`
	CPUs        float64 `json:"cpus"`
	OutputBytes int64   `json:"output_bytes"`
}

type program struct {
	Argv   []string `json:"argv"`
	Env    []string `json:"env"`
	User   int      `json:"user"`
	Folder string   `json:"folder"`
	Temp   string   `json:"temp"`

	// How much the program may write to its report socket. With 0 it gets none.
	ReportBytes int64 `json:"report_bytes"`

	path string
}

// A collection is of the new files with a suffix, or else of those at some paths in the candidate's folder.
type collection struct {
	Suffix string   `json:"suffix"`
	Paths  []string `json:"paths"`
	Bytes  int64    `json:"bytes"`
}

type ending struct {
	// "memory", "output", "time", or empty if the programs stayed within their limits.
	Limit     string  `json:"limit"`
	Candidate *exit   `json:"candidate"`
	Tests     *exit   `json:"tests"`
	Seconds   float64 `json:"seconds"`
	Memory    int64   `json:"memory"`

	// Whether anything read one of the candidate's files.
	FilesRead bool `json:"files_read"`

	// Whether a process or thread was refused because of the limit on them.
	OutOfProcesses bool `json:"out_of_processes"`

	// The wall clock stopped programs that were within their limit, and that others had held up.
	Starved bool `json:"starved"`

	// Of an action: why it could not be done, and what a session has lost by it.
	Problem     string `json:"problem,omitempty"`
	KernelLost  bool   `json:"kernel_lost,omitempty"`
	OthersEnded bool   `json:"others_ended,omitempty"`
}

// Signal is 0 unless a signal ended the process.
type exit struct {
	Code   int `json:"code"`
	Signal int `json:"signal"`
}

// Each write wakes three processes on its way to the host, so output waits this long for company.
const gathering = 10 * time.Millisecond

type line struct {
	lock    sync.Mutex
	out     io.Writer
	pending []byte
	due     *time.Timer

	// The waits for the host to take a write, and to answer a ping.
	timing          sync.Mutex
	writing, asking wait
}

// A wait is how long the host has taken so far, and since when it is being waited for now.
type wait struct {
	spent time.Duration
	since time.Time
}

func (w wait) total() time.Duration {
	if w.since.IsZero() {
		return w.spent
	}
	return w.spent + time.Since(w.since)
}

func (l *line) send(header message, body []byte) {
	encoded, err := json.Marshal(header)
	if err != nil {
		panic(err)
	}

	l.lock.Lock()
	defer l.lock.Unlock()

	l.pending = binary.BigEndian.AppendUint32(l.pending, uint32(len(encoded)))
	l.pending = binary.BigEndian.AppendUint32(l.pending, uint32(len(body)))
	l.pending = append(append(l.pending, encoded...), body...)

	if (header.Type != "output" && !header.More) || len(l.pending) >= pieceBytes {
		l.flush()
	} else if l.due == nil {
		l.due = time.AfterFunc(gathering, func() {
			l.lock.Lock()
			defer l.lock.Unlock()

			l.flush()
		})
	}
}

func (l *line) flush() {
	if l.due != nil {
		l.due.Stop()
	}

	l.markWait(&l.writing, time.Now())
	if _, err := l.out.Write(l.pending); err != nil {
		os.Exit(hostLost)
	}
	l.markWait(&l.writing, time.Time{})

	l.pending, l.due = l.pending[:0], nil
}

func (l *line) markWait(w *wait, since time.Time) {
	l.timing.Lock()
	defer l.timing.Unlock()

	*w = wait{w.total(), since}
}

// blocked is how long the host has kept us waiting in all. Meanwhile a program that prints or reads waits too.
func (l *line) blocked() time.Duration {
	l.timing.Lock()
	defer l.timing.Unlock()

	return l.writing.total() + l.asking.total()
}

func receive(in io.Reader) (header message, body []byte, err error) {
	var lengths [8]byte
	if _, err = io.ReadFull(in, lengths[:]); err != nil {
		return header, nil, err
	}

	encoded := make([]byte, binary.BigEndian.Uint32(lengths[0:]))
	if _, err = io.ReadFull(in, encoded); err != nil {
		return header, nil, err
	}

	body = make([]byte, binary.BigEndian.Uint32(lengths[4:]))
	if _, err = io.ReadFull(in, body); err != nil {
		return header, nil, err
	}

	err = json.Unmarshal(encoded, &header)
	return header, body, err
}
