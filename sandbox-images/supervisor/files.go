package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const root = 0

// A file's time of last access until something reads it.
var neverRead = time.Unix(1, 0)

// grant opens a program's folders to its group and nobody else. They stay root's, so the
// program can neither lock them nor remove root's files from them.
func grant(to program) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// This root can give a file only to a group that it is in.
	if err := setEffective(syscall.SYS_SETRESGID, to.User); err != nil {
		return err
	}
	defer setEffective(syscall.SYS_SETRESGID, root)

	for _, folder := range []string{to.Folder, to.Temp} {
		if err := os.Chown(folder, -1, to.User); err != nil {
			return err
		}
		if err := os.Chmod(folder, os.ModeSticky|0o770); err != nil {
			return err
		}
	}

	return nil
}

// unpack writes the archive's files under "<prefix>/" into a folder, as a user, and returns their paths.
func unpack(archive []byte, prefix, folder string, user int) (paths []string, err error) {
	err = asUser(user, func() error {
		reader := tar.NewReader(bytes.NewReader(archive))

		for {
			header, err := reader.Next()
			if err == io.EOF {
				return nil
			}
			if err != nil {
				return err
			}

			if !strings.HasPrefix(header.Name, prefix+"/") {
				continue
			}

			path := filepath.Join(folder, strings.TrimPrefix(header.Name, prefix+"/"))
			if header.Typeflag != tar.TypeReg || !strings.HasPrefix(path, folder+"/") {
				return fmt.Errorf("%q is not a plain file inside %s", header.Name, folder)
			}

			if err := writeFile(path, reader, os.FileMode(header.Mode)&0o755); err != nil {
				return err
			}
			if user == root {
				if err := share(filepath.Dir(path), folder); err != nil {
					return err
				}
			}

			paths = append(paths, path)
		}
	})

	return paths, err
}

func writeFile(path string, content io.Reader, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer file.Close()

	if _, err := io.Copy(file, content); err != nil {
		return err
	}

	return os.Chtimes(path, neverRead, time.Now())
}

// share lets the candidate add files to root's folders inside its own, but not remove or rename root's.
func share(inner, outer string) error {
	for folder := inner; folder != outer; folder = filepath.Dir(folder) {
		if err := os.Chmod(folder, os.ModeSticky|0o777); err != nil {
			return err
		}
	}

	return nil
}

// anyWasRead takes a file that has gone for one that was used.
func anyWasRead(paths []string, user int) (read bool) {
	_ = asUser(user, func() error {
		for _, path := range paths {
			var status syscall.Stat_t
			read = read || syscall.Lstat(path, &status) != nil || status.Atim.Sec != neverRead.Unix()
		}
		return nil
	})

	return read
}

// asUser does its work with the file permissions of another user, who owns what it
// creates. This root can neither change a file's owner nor enter a private folder.
func asUser(user int, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := setEffective(syscall.SYS_SETRESGID, user); err != nil {
		return err
	}
	defer setEffective(syscall.SYS_SETRESGID, root)

	if err := setEffective(syscall.SYS_SETRESUID, user); err != nil {
		return err
	}
	defer setEffective(syscall.SYS_SETRESUID, root)

	return work()
}

// setEffective changes one id of this thread alone. The real and saved ids stay root's, so
// the user's processes still cannot signal or trace it.
func setEffective(call uintptr, id int) error {
	const unchanged = ^uintptr(0)

	if _, _, errno := syscall.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}

	return nil
}
