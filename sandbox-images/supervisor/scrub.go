package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Past this many files, a new container is the quicker way.
const mostFilesWiped = 5000

// The call that removes each kind of System V object.
var systemV = map[string]uintptr{
	"/proc/sysvipc/shm": syscall.SYS_SHMCTL,
	"/proc/sysvipc/msg": syscall.SYS_MSGCTL,
	"/proc/sysvipc/sem": syscall.SYS_SEMCTL,
}

// scrub wipes what the programs left, and then looks again. It reports whether nothing of
// theirs is there. Whatever cannot be looked at counts as being there.
func (c *container) scrub() bool {
	// With no process left, nothing can be put back behind us.
	if !c.isVacant() || (c.parent != nil && c.parent.isLost.Load()) {
		return false
	}

	for folder := range c.writable {
		if !c.wiped(func() bool { return isEmpty(folder) }, func() { wipe(folder, new(int)) }) {
			return false
		}
	}

	for list, call := range systemV {
		if !c.wiped(func() bool { return hasNoObjects(list) }, func() { removeObjects(list, call) }) {
			return false
		}
	}

	ours := c.enginesSockets
	if c.parent != nil {
		ours += 2
	}
	return hasNoSockets("/proc/net/sockstat", ours)
}

// wiped has each user remove what is theirs, since this root cannot, and then root.
func (c *container) wiped(isGone func() bool, remove func()) bool {
	if isGone() {
		return true
	}

	for user := range c.users {
		_ = asUser(user, func() error {
			remove()
			return nil
		})

		if isGone() {
			return true
		}
	}
	remove()

	return isGone()
}

func isEmpty(path string) bool {
	found, isWhole := names(path)
	return isWhole && len(found) == 0
}

// wipe empties a folder as far as this user may. It follows no link.
func wipe(folder string, seen *int) {
	found, _ := names(folder)

	for _, name := range found {
		if *seen++; *seen > mostFilesWiped {
			return
		}

		path := folder + "/" + name
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			if info.Mode()&0o700 != 0o700 {
				_ = os.Chmod(path, 0o700)
			}
			wipe(path, seen)
		}
		_ = os.Remove(path)
	}
}

// openToAll finds the folders that anybody can write to, such as /dev/shm and /dev/mqueue.
// Engines differ in which they add.
func openToAll(mounts string) map[string]bool {
	found := map[string]bool{}

	for _, row := range strings.Split(contents(mounts), "\n") {
		fields := strings.Fields(row)
		if len(fields) < 4 || !strings.HasPrefix(fields[3], "rw") || fields[2] == "proc" || strings.HasPrefix(fields[1], "/sys") {
			continue
		}

		_ = filepath.WalkDir(fields[1], func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				if info, err := entry.Info(); err == nil && info.Mode()&0o002 != 0 {
					found[path] = true
				}
			}
			return nil
		})
	}

	return found
}

// A list of System V objects has a heading, and a row for each with its id in the second column.
func hasNoObjects(list string) bool {
	return strings.Count(contents(list), "\n") == 1
}

func removeObjects(list string, call uintptr) {
	const remove = 0 // IPC_RMID, whether it is the second argument or the third

	for index, row := range strings.Split(contents(list), "\n") {
		if fields := strings.Fields(row); index > 0 && len(fields) > 1 {
			_, _, _ = syscall.Syscall(call, uintptr(integer(fields[1])), remove, remove)
		}
	}
}

// heldFromOutside counts the netlink sockets that an engine keeps in a network that it has set up.
// The kernel's own have the port 0, and are in no statistics.
func heldFromOutside(list string) (count int64) {
	for index, row := range strings.Split(contents(list), "\n") {
		if fields := strings.Fields(row); index > 0 && len(fields) > 2 && fields[2] != "0" {
			count++
		}
	}

	return count
}

// hasNoSockets notices what outlives its process and cannot be removed: a port in TIME_WAIT,
// and a socket that was sent to itself, along with every file that was sent with it.
func hasNoSockets(statistics string, ours int64) bool {
	fields := strings.Fields(contents(statistics))

	counts := map[string]int64{}
	for index := 0; index+1 < len(fields); index++ {
		if fields[index] == "used" || fields[index] == "tw" {
			counts[fields[index]] = integer(fields[index+1])
		}
	}

	return len(counts) == 2 && counts["used"] == ours && counts["tw"] == 0
}
