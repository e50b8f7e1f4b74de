package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// eventually waits for a condition. Its limit is only there to end a test that has failed.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}

// A transcript is what a running program has written and the test has not read yet.
type transcript struct {
	lock sync.Mutex
	text string
}

func (r *transcript) Write(p []byte) (int, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.text += string(p)
	return len(p), nil
}

// await reads past some text once it has come, and returns what was before it.
func (r *transcript) await(t *testing.T, text string) (before string) {
	t.Helper()
	found := false
	defer func() {
		if !found {
			t.Log(before)
		}
	}()
	eventually(t, text+" was written", func() bool {
		r.lock.Lock()
		defer r.lock.Unlock()
		var after string
		if before, after, found = strings.Cut(r.text, text); found {
			r.text = after
		}
		return found
	})
	return before
}

// start runs Galley until the test ends, and returns all that it prints.
func (l live) start(args ...string) *transcript {
	command, printed := l.command(args...), &transcript{}
	command.Stdout, command.Stderr = printed, printed
	must(l.T, command.Start())
	l.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	return printed
}

const checkedJSON = `
def compact(data, options, log):
    return json.encode(json.decode(str(data)))
`

func TestWatchSettlesOnTheLastSave(t *testing.T) {
	t.Parallel()
	const name = "data/a.json"
	build := `load(":defs.star", "compact")
file_pass(name = "compact", impl = compact)
assets(name = "json", srcs = ["data/a.json"], pipeline = [":compact"])
` + shipData
	l := newLive(t, build)
	l.write("defs.star", checkedJSON)
	l.write(name, "[ 0 ]")
	printed := l.start("watch")
	settles := func(want string) {
		t.Helper()
		eventually(t, "the output is just "+want, func() bool {
			files, _ := readTree(l.path("cooked/default-development"))
			return string(files[name]) == want && slices.Equal(slices.Sorted(maps.Keys(files)), []string{name, "galley-manifest.json"})
		})
	}
	failsAndKeeps := func(message, want string) {
		t.Helper()
		printed.await(t, "error: ")
		if printed.await(t, message); l.output(name) != want {
			t.Fatalf("during an error the output is %q, want %q", l.output(name), want)
		}
	}
	settles("[0]")

	l.write(name+".tmp", "[ 1 ]")
	must(t, os.Rename(l.path(name+".tmp"), l.path(name)))
	settles("[1]")

	must(t, os.Remove(l.path(name)))
	l.write(name, "[ 2 ]")
	settles("[2]")

	must(t, os.Rename(l.path(name), l.path(name+"~")))
	failsAndKeeps("does not exist", "[2]")
	l.write(name, "[ 3 ]")
	settles("[3]")

	slow, err := os.Create(l.path(name))
	must(t, err)
	_, err = slow.WriteString("[ 4, ")
	must(t, err)
	failsAndKeeps("decode", "[3]")
	_, err = slow.WriteString("5 ]")
	must(t, err)
	must(t, slow.Close())
	settles("[4,5]")

	l.write("BUILD", "nonsense()")
	failsAndKeeps("nonsense", "[4,5]")
	l.write("BUILD", shipData)
	settles("[ 4, 5 ]")
}
