package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const pieceBytes = 32 * 1024

// collect sends the host each plain file that is wanted, unread, and an empty
// piece after it. No other process is left, so none can swap a file for a link meanwhile.
func (e *execution) collect(wanted collection) {
	isOld := map[string]bool{}
	for _, path := range append(e.fixed, e.own...) {
		isOld[path] = true
	}

	isWanted := func(path string) bool { return strings.HasSuffix(path, wanted.Suffix) && !isOld[path] }
	if wanted.Paths != nil {
		isNamed := map[string]bool{}
		for _, path := range wanted.Paths {
			isNamed[filepath.Join(e.plan.Candidate.Folder, path)] = true
		}
		isWanted = func(path string) bool { return isNamed[path] }
	}

	room := wanted.Bytes
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !isWanted(path) {
			return nil
		}

		// An earlier execution may have left it, or it may have been copied from the image.
		info, err := entry.Info()
		if err != nil || (wanted.Paths == nil && info.ModTime().Before(e.began)) {
			return nil
		}

		// Each file costs at least a piece, which bounds their number.
		if info.Size()+pieceBytes <= room {
			room -= info.Size() + pieceBytes
			e.sendFile(path)
		}
		return nil
	}

	_ = asUser(e.plan.Candidate.User, func() error {
		for _, folder := range []string{e.plan.Candidate.Folder, e.plan.Candidate.Temp} {
			_ = filepath.WalkDir(folder, visit)
		}
		return nil
	})
}

// fileTime reads the clock that stamps files, which is a little behind the usual one.
func fileTime() time.Time {
	const coarseRealTime = 5

	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, coarseRealTime, uintptr(unsafe.Pointer(&now)), 0)

	return time.Unix(now.Unix())
}

func (e *execution) sendFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()

	header := message{Check: e.check, Type: "output", Role: "candidate", Channel: "file"}
	header.Path = strings.TrimPrefix(path, e.plan.Candidate.Folder+"/")

	piece := make([]byte, pieceBytes)
	for {
		count, _ := file.Read(piece)
		e.host.send(header, piece[:count])

		if count == 0 {
			return
		}
	}
}
