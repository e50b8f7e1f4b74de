package watch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(time.Now().String()), 0o666))
}

// watching makes a small tree the working folder, and returns its watcher with nothing to report.
func watching(t *testing.T) *Watcher {
	root := filepath.Join(t.TempDir(), "above", "root")
	write(t, root+"/a/file")
	t.Chdir(root)
	write(t, "out/file")
	w := New(Options{Root: root, Private: func(name string) bool { return name == ".git" }, Muted: []string{"out"}})
	t.Cleanup(w.Close)
	expectAll(t, w)
	w.Saved()
	return w
}

func expect(t *testing.T, w *Watcher, want ...string) {
	t.Helper()
	got := w.Changes()
	if got == nil || !slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), want) {
		t.Fatalf("the changes are %#v, want %q", got, want)
	}
}

func expectAll(t *testing.T, w *Watcher) {
	t.Helper()
	if got := w.Changes(); got != nil {
		t.Fatalf("the changes are %q, want anything", got)
	}
}

func TestFilesAndFoldersAreNamed(t *testing.T) {
	w := watching(t)
	expect(t, w)
	write(t, "a/file")
	expect(t, w, "a/file")
	must(t, os.Chmod("a/file", 0o700))
	expect(t, w, "a/file")
	must(t, os.Rename("a/file", "moved"))
	expect(t, w, ".", "a/.", "a/file", "moved")
	write(t, "a/.hidden/deep/file")
	if got := w.Changes(); !slices.Contains(got, "a/.hidden/") || !slices.Contains(got, "a/.") {
		t.Fatalf("a new folder gave %q", got)
	}
	write(t, "a/.hidden/deep/file")
	expect(t, w, "a/.hidden/deep/file")
}

func TestAWriteThroughAMemoryMapIsSeen(t *testing.T) {
	w := watching(t)
	fd, err := unix.Open("a/file", unix.O_RDWR, 0)
	must(t, err)
	data, err := unix.Mmap(fd, 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	data[0] = '!'
	must(t, unix.Munmap(data))
	must(t, unix.Close(fd))
	expect(t, w, "a/file")
}

func TestMovedFoldersAreWatchedAtTheirNewPlace(t *testing.T) {
	w := watching(t)
	must(t, os.Rename("a", "b"))
	expectAll(t, w)
	write(t, "b/file")
	expect(t, w, "b/file")

	root := w.options.Root
	must(t, os.Rename(filepath.Dir(root), filepath.Dir(root)+"-old"))
	write(t, root+"/c/file")
	expectAll(t, w)
	write(t, root+"/c/file")
	write(t, "b/file")
	expect(t, w, "c/file")
}

func TestWhatEventsCannotName(t *testing.T) {
	w := watching(t)
	must(t, os.Symlink("a", "link"))
	expectAll(t, w)
	expectAll(t, w)
	if err := w.Doubt(); err == nil || !strings.Contains(err.Error(), "link is a symbolic link") {
		t.Fatalf("the doubt is %v", err)
	}
	must(t, os.Remove("link"))
	expectAll(t, w)

	must(t, os.Link("a/file", "twin"))
	write(t, ".git/HEAD")
	write(t, "raw/file")
	w.Ignore([]string{"raw/**"})
	expectAll(t, w)
	w.Saved()
	write(t, ".git/HEAD")
	write(t, "raw/file")
	write(t, "out/file")
	expect(t, w, ".git/", "a/file", "out/file", "raw/", "twin")
	if w.Saved() {
		t.Fatal("a private, ignored or muted file counted as a save")
	}
}

func TestOverflow(t *testing.T) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	room, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	w := watching(t)
	w.lock.Lock() // which keeps the queue from being read
	for i := range room + 2 {
		must(t, os.Chmod([]string{"a/file", "out/file"}[i%2], 0o600))
	}
	write(t, "unannounced/file")
	w.lock.Unlock()
	expectAll(t, w)
	write(t, "unannounced/file")
	expect(t, w, "unannounced/file")
}

func TestWithNoWatchesLeftItPolls(t *testing.T) {
	addWatch = func(fd int, path string, mask uint32) (int, error) {
		if filepath.Base(path) == "late" {
			return 0, unix.ENOSPC
		}
		return unix.InotifyAddWatch(fd, path, mask)
	}
	t.Cleanup(func() { addWatch = unix.InotifyAddWatch })
	w := watching(t)
	write(t, "late/file")
	expectAll(t, w)
	expectAll(t, w)
	if err := fmt.Sprint(w.Doubt()); !strings.Contains(err, "max_user_watches") {
		t.Fatalf("the doubt is %s", err)
	}
	w.Saved()
	if write(t, "out/file"); w.Saved() {
		t.Fatal("a muted file counted as a save")
	}
	write(t, "late/other")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, w.Wait(ctx))
	if !w.Saved() || w.Saved() {
		t.Fatal("the save was not reported exactly once")
	}
}
