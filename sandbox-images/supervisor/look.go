package main

import "syscall"

// A check looks at some thirty small files and folders. Package os would make three times
// the system calls for each, and allocate more than it reads.

// contents reads a file, and gives nothing if it cannot.
func contents(path string) (text string) {
	var buffer [4096]byte

	withOpen(path, 0, func(descriptor int) error {
		for {
			count, err := syscall.Read(descriptor, buffer[:])
			if count <= 0 {
				return err
			}
			text += string(buffer[:count])
		}
	})

	return text
}

// names lists a folder, and reports whether that is all of it.
func names(path string) (found []string, isWhole bool) {
	var buffer [8192]byte

	isWhole = withOpen(path, syscall.O_DIRECTORY, func(descriptor int) error {
		for {
			count, err := syscall.ReadDirent(descriptor, buffer[:])
			if count <= 0 {
				return err
			}
			_, _, found = syscall.ParseDirent(buffer[:count], -1, found)
		}
	})

	return found, isWhole
}

func withOpen(path string, flags int, use func(descriptor int) error) bool {
	descriptor, err := syscall.Open(path, flags|syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(descriptor)

	return use(descriptor) == nil
}
