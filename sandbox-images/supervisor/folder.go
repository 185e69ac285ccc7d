package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// All here is done as the candidate's user, so the worst that a trick can reach is what the candidate could print.

const mostFilesListed = 10000

// The host words these for its users.
var (
	errMissing  = errors.New("missing")
	errNotPlain = errors.New("not_plain")
	errTooLarge = errors.New("too_large")
	errNoRoom   = errors.New("no_room")
	errDenied   = errors.New("denied")
)

// list sends the path and the size of each plain file.
func (a *action) list() error {
	folder, count := a.plan.Candidate.Folder, 0

	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		if count++; count > mostFilesListed {
			return errTooLarge
		}

		if info, err := entry.Info(); err == nil {
			a.sendPiece(strings.TrimPrefix(path, folder+"/"), []byte(strconv.FormatInt(info.Size(), 10)))
		}
		return nil
	})
}

// get sends a plain file. A process may be changing it meanwhile, so only what was opened is looked at.
func (a *action) get() error {
	parent, name, err := a.enter(false)
	if err != nil {
		return err
	}
	defer syscall.Close(parent)

	descriptor, err := syscall.Openat(parent, name, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer file.Close()

	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return errNotPlain
	}
	if info.Size() > a.plan.OutputBytes {
		return errTooLarge
	}

	piece, rest := make([]byte, pieceBytes), io.LimitReader(file, info.Size())
	for count, _ := rest.Read(piece); count > 0; count, _ = rest.Read(piece) {
		a.sendPiece(a.plan.Path, piece[:count])
	}
	return nil
}

// put replaces a file all at once, so a full disk leaves the old one. It replaces a link too, and does not follow it.
func (a *action) put() error {
	parent, name, err := a.enter(true)
	if err != nil {
		return err
	}
	defer syscall.Close(parent)

	spare := ".tillgreen-" + a.check
	descriptor, err := syscall.Openat(parent, spare, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, a.plan.Mode&0o755)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(descriptor), spare)
	defer file.Close()
	defer syscall.Unlinkat(parent, spare)

	if _, err := file.Write(a.body); err != nil {
		return err
	}
	return syscall.Renameat(parent, spare, parent, name)
}

// enter opens the folder that the plan's path is in, one name at a time, through no link.
func (a *action) enter(makesFolders bool) (folder int, name string, err error) {
	const flags = syscall.O_RDONLY | syscall.O_DIRECTORY | syscall.O_NOFOLLOW | syscall.O_CLOEXEC

	if !fs.ValidPath(a.plan.Path) {
		return 0, "", errNotPlain
	}
	parts := strings.Split(a.plan.Path, "/")

	folder, err = syscall.Open(a.plan.Candidate.Folder, flags, 0)
	for _, part := range parts[:len(parts)-1] {
		if err != nil {
			break
		}
		if makesFolders {
			_ = syscall.Mkdirat(folder, part, 0o755)
		}

		outer := folder
		folder, err = syscall.Openat(outer, part, flags, 0)
		syscall.Close(outer)
	}

	return folder, parts[len(parts)-1], err
}

func (a *action) sendPiece(path string, piece []byte) {
	a.host.send(message{Check: a.check, Type: "output", Role: "candidate", Channel: "file", Path: path}, piece)
}

// problemOf sorts what can go wrong with a file into the few kinds that the host knows.
func problemOf(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, errTooLarge):
		return errTooLarge.Error()
	case errors.Is(err, syscall.ENOENT):
		return errMissing.Error()
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.ENOMEM):
		return errNoRoom.Error()
	case errors.Is(err, fs.ErrPermission):
		return errDenied.Error()
	}

	return errNotPlain.Error()
}
