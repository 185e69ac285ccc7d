package main

import (
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A clock charges programs for their own time and not for a busy machine's.
type clock struct {
	started   time.Time
	cpus      float64
	cpuBefore time.Duration
	residents map[int]bool

	// What programs that were started ahead had used by then.
	before schedule

	// The last reading of every thread seen, so that those that have ended still count.
	threads map[string]schedule
}

type schedule struct {
	running time.Duration
	waiting time.Duration // ready to run, with no core free
}

func startClock(cpus float64, residents map[int]bool) *clock {
	c := &clock{cpus: cpus, residents: residents, threads: map[string]schedule{}}
	c.before = c.read()
	c.started, c.cpuBefore = time.Now(), othersCPU()

	return c
}

func (c *clock) wall() time.Duration {
	return time.Since(c.started)
}

func (c *clock) charged() time.Duration {
	// Read first: a delay while reading the threads must not be charged without its waits.
	wall := c.wall()
	total := c.read()

	// The cgroup also counts threads that came and went between two readings.
	if cpu := othersCPU() - c.cpuBefore; cpu > total.running {
		total.running = cpu
	}

	return charge(wall, total, c.cpus)
}

func (c *clock) read() schedule {
	readThreads("/proc", c.residents, c.threads)

	total := schedule{running: -c.before.running, waiting: -c.before.waiting}
	for _, thread := range c.threads {
		total.running += thread.running
		total.waiting += thread.waiting
	}

	return total
}

// charge is the larger of CPU time per allowed core, which catches a program that spins,
// and wall time less the time spent waiting for a core, which catches one that sleeps.
func charge(wall time.Duration, total schedule, cpus float64) time.Duration {
	busy := time.Duration(float64(total.running) / cpus)
	if unhindered := wall - total.waiting; unhindered > busy {
		return unhindered
	}

	return busy
}

// othersCPU is the container's CPU time without the supervisor's.
func othersCPU() time.Duration {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own)

	return cpuTime(cgroupRoot) - time.Duration(own.Utime.Nano()+own.Stime.Nano())
}

// readThreads updates the readings of all threads but the residents'.
func readThreads(proc string, residents map[int]bool, threads map[string]schedule) {
	pids, _ := processes(proc, residents)
	for _, pid := range pids {
		tasks := proc + "/" + strconv.Itoa(pid) + "/task"
		tids, _ := names(tasks)

		for _, tid := range tids {
			if fields := strings.Fields(contents(tasks + "/" + tid + "/schedstat")); len(fields) >= 2 {
				threads[tid] = schedule{
					running: time.Duration(integer(fields[0])),
					waiting: time.Duration(integer(fields[1])),
				}
			}
		}
	}
}
