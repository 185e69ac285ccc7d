package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWipeEmptiesAFolderAndFollowsNoLink(t *testing.T) {
	root := tree(t, map[string]string{"wiped/a/b/c": "", "wiped/.d": "", "kept/e": ""})
	wiped, kept := filepath.Join(root, "wiped"), filepath.Join(root, "kept")

	if err := os.Symlink(kept, filepath.Join(wiped, "link")); err != nil {
		t.Fatal(err)
	}
	wipe(wiped, new(int))

	if !isEmpty(wiped) || isEmpty(kept) {
		t.Errorf("empty: %v and %v, want only the first", isEmpty(wiped), isEmpty(kept))
	}
}

func TestWhatCannotBeLookedAtIsNotClean(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")

	if isEmpty(absent) || hasNoObjects(absent) || hasNoSockets(absent, 0) {
		t.Error("something unreadable counts as clean")
	}
}

func TestSocketsThatOutliveTheirProcess(t *testing.T) {
	for statistics, want := range map[string]bool{
		"sockets: used 2\nTCP: inuse 0 orphan 0 tw 0 alloc 9\n": true,
		"sockets: used 3\nTCP: inuse 0 orphan 0 tw 0 alloc 9\n": false,
		"sockets: used 2\nTCP: inuse 0 orphan 0 tw 1 alloc 9\n": false,
		"sockets: used 2\n": false,
	} {
		root := tree(t, map[string]string{"sockstat": statistics})

		if got := hasNoSockets(filepath.Join(root, "sockstat"), 2); got != want {
			t.Errorf("%q gives %v", statistics, got)
		}
	}
}

func TestReadingGoesOnPastOneBuffer(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	files := map[string]string{"long": long}
	for length := 1; length < 200; length++ {
		files[strings.Repeat("n", length)] = ""
	}

	root := tree(t, files)
	found, isWhole := names(root)

	if contents(filepath.Join(root, "long")) != long || len(found) != len(files) || !isWhole {
		t.Errorf("found %d of %d names, or a part of a file", len(found), len(files))
	}
}
