package main

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"sync"
)

// A message is two 32-bit big-endian lengths, a JSON header and a body of raw bytes.
// src/sandbox/line.ts is the other end.
//
// From the host: "run" (the body is a tar) and "input" (an empty body ends the input).
// To the host: "started", "output", "want_input", and to close a check "end" or "fault".
type message struct {
	Check   string  `json:"check"`
	Type    string  `json:"type"`
	Plan    *plan   `json:"plan,omitempty"`
	Role    string  `json:"role,omitempty"`
	Channel string  `json:"channel,omitempty"`
	Ending  *ending `json:"ending,omitempty"`
	Reason  string  `json:"reason,omitempty"`

	// The fault is that the image lacks a program, so trying again cannot help.
	Missing bool `json:"missing,omitempty"`
}

// A plan says what to run and within which limits. The engine enforces the others.
type plan struct {
	Candidate program  `json:"candidate"`
	Tests     *program `json:"tests"`

	// Whether the host feeds the candidate's standard input. Otherwise it is /dev/null.
	Input bool `json:"input"`

	// What to send back of the files that the candidate's processes made.
	Collect *collection `json:"collect"`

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

type collection struct {
	Suffix string `json:"suffix"`
	Bytes  int64  `json:"bytes"`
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
}

// Signal is 0 unless a signal ended the process.
type exit struct {
	Code   int `json:"code"`
	Signal int `json:"signal"`
}

type line struct {
	lock sync.Mutex
	out  io.Writer
}

func (l *line) send(header message, body []byte) {
	encoded, err := json.Marshal(header)
	if err != nil {
		panic(err)
	}

	frame := make([]byte, 8, 8+len(encoded)+len(body))
	binary.BigEndian.PutUint32(frame[0:], uint32(len(encoded)))
	binary.BigEndian.PutUint32(frame[4:], uint32(len(body)))
	frame = append(append(frame, encoded...), body...)

	l.lock.Lock()
	defer l.lock.Unlock()

	if _, err := l.out.Write(frame); err != nil {
		os.Exit(1)
	}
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
