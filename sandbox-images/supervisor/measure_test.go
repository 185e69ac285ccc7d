package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func tree(t *testing.T, files map[string]string) string {
	root := t.TempDir()

	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	return root
}

func TestBothCgroupVersionsAreRead(t *testing.T) {
	versions := map[string]map[string]string{
		"1": {
			"memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 3\n",
			"cpuacct/cpuacct.usage":     "1500000000\n",
		},
		"2": {
			"memory.events": "low 0\nhigh 0\nmax 41\noom 5\noom_kill 3\noom_group_kill 0\n",
			"cpu.stat":      "usage_usec 1500000\nuser_usec 1000000\nsystem_usec 500000\n",
		},
	}

	for version, files := range versions {
		root := tree(t, files)

		if kills := memoryKills(root); kills != 3 {
			t.Errorf("version %s: %d memory kills, want 3", version, kills)
		}
		if used := cpuTime(root); used != 1500*time.Millisecond {
			t.Errorf("version %s: %v of CPU, want 1.5s", version, used)
		}
	}
}

func TestAnEngineThatShowsNoCgroupGivesNoKillsAndNoTime(t *testing.T) {
	root := tree(t, map[string]string{"cgroup.procs": ""})

	if memoryKills(root) != 0 || cpuTime(root) != 0 {
		t.Errorf("%d memory kills and %v of CPU, want none", memoryKills(root), cpuTime(root))
	}
}

func TestThreadsThatEndedStillCountAndTheSupervisorDoesNot(t *testing.T) {
	threads := map[string]schedule{"5": {running: 1, waiting: 2}}

	readThreads(tree(t, map[string]string{
		"1/task/1/schedstat":    "900 900 1\n",
		"7/task/7/schedstat":    "10 20 1\n",
		"7/task/8/schedstat":    "30 40 1\n",
		"self/task/1/schedstat": "900 900 1\n",
	}), map[int]bool{1: true}, threads)

	if len(threads) != 3 || threads["5"].waiting != 2 || threads["8"] != (schedule{30, 40}) {
		t.Errorf("got %v", threads)
	}
}

func TestCharge(t *testing.T) {
	cases := []struct {
		name  string
		wall  time.Duration
		total schedule
		cpus  float64
		want  time.Duration
	}{
		{"a sleeper pays for wall time", 200, schedule{1, 0}, 1, 200},
		{"a crowded machine is free", 400, schedule{100, 300}, 1, 100},
		{"threads cannot hide behind their own waiting", 100, schedule{100, 700}, 1, 100},
		{"two allowed cores halve the CPU time", 100, schedule{200, 50}, 2, 100},
	}

	for _, c := range cases {
		if got := charge(c.wall, c.total, c.cpus); got != c.want {
			t.Errorf("%s: charged %d, want %d", c.name, got, c.want)
		}
	}
}
