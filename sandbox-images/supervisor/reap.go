package main

import (
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// A user that no process runs as.
const nobody = 61000

type death struct {
	pid    int
	exit   exit
	memory int64 // the most that it ever had resident, in bytes
}

func deathOf(pid int, status syscall.WaitStatus, kibibytes int64) death {
	dead := death{pid: pid, exit: exit{Code: status.ExitStatus()}, memory: kibibytes * 1024}
	if status.Signaled() {
		dead.exit = exit{Code: 128 + int(status.Signal()), Signal: int(status.Signal())}
	}

	return dead
}

// reap collects our children that have ended, orphans too. It never waits.
func reap() (deaths []death) {
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage

		pid, err := syscall.Wait4(-1, &status, syscall.WALL|syscall.WNOHANG, &usage)
		if err == syscall.EINTR {
			continue
		}
		if err != nil || pid == 0 {
			return deaths
		}

		// A child that asked to be traced reports its stops here too.
		if status.Exited() || status.Signaled() {
			deaths = append(deaths, deathOf(pid, status, int64(usage.Maxrss)))
		}
	}
}

// signalAllOf relies on the kernel: no fork can slip past a signal to all processes.
//
// The signal is sent as the user, which spares root's fork parent. This thread's real id is
// nobody's meanwhile, since with root's it would reach that parent, and with the user's the
// user could signal back.
func signalAllOf(user int, signal syscall.Signal) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, nobody, uintptr(user), root); errno != 0 {
		return errno
	}
	_ = syscall.Kill(-1, signal)

	if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, root, root, root); errno != 0 {
		return errno
	}
	return nil
}

// processes lists every process but the residents, and those that wait to be reaped too.
func processes(proc string, residents map[int]bool) (pids []int, isWhole bool) {
	found, isWhole := names(proc)

	for _, name := range found {
		if pid, err := strconv.Atoi(name); err == nil && !residents[pid] {
			pids = append(pids, pid)
		}
	}

	return pids, isWhole
}

func anyIsAlive(pids []int) bool {
	for _, pid := range pids {
		status := contents("/proc/" + strconv.Itoa(pid) + "/status")

		// A process whose first thread has ended looks like a zombie, while its others go on.
		if status != "" && (!strings.Contains(status, "\nState:\tZ") || !strings.Contains(status, "\nThreads:\t1\n")) {
			return true
		}
	}

	return false
}

func peakMemory(pid int) int64 {
	_, rest, _ := strings.Cut(contents("/proc/"+strconv.Itoa(pid)+"/status"), "\nVmHWM:")
	kibibytes, _, _ := strings.Cut(rest, "kB")

	return 1024 * integer(kibibytes)
}
