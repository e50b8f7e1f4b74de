//go:build unix

package process

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/galley/galley/internal/digest"
)

type fixture struct {
	*testing.T
	*Runner
	project string
}

func newFixture(t *testing.T, project string, noLandlock bool) fixture {
	r := NewRunner(Options{Scratch: filepath.Join(project, ".galley", "scratch"), Project: project, NoLandlock: noLandlock})
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return fixture{t, r, project}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	defer holdForks()()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o777)); err != nil {
		t.Fatal(err)
	}
	return path
}

func (f fixture) source(path, text string) Input {
	return Input{Path: path, Source: writeFile(f.T, filepath.Join(f.project, path), text), Digest: digest.Of([]byte(text))}
}

func (f fixture) run(spec Spec) (map[string]string, Outcome, error) {
	files := map[string]string{}
	outcome, err := f.Runner.Run(f.Context(), spec, func(out Output) error {
		data, err := os.ReadFile(out.File)
		if files[out.Path] = string(data); out.Executable {
			files[out.Path] += "(x)"
		}
		return err
	})
	return files, outcome, err
}

func (f fixture) prints(spec Spec, want string) {
	f.Helper()
	if _, outcome, err := f.run(spec); err != nil || string(outcome.Log) != want {
		f.Errorf("%s%q printed %q, %v; want %q", spec.Shell, spec.Argv, outcome.Log, err, want)
	}
}

func (f fixture) fails(spec Spec, want string) {
	f.Helper()
	if files, _, err := f.run(spec); err == nil || !strings.Contains(err.Error(), want) || len(files) > 0 {
		f.Errorf("%s%q gave %v, %v; want an error with %q", spec.Shell, spec.Argv, files, err, want)
	}
}

func TestOutputsAndDepfile(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	generated := Input{Path: "lib/b.h", Write: func(w io.Writer) error { _, err := io.WriteString(w, "B"); return err }}
	files, outcome, err := f.run(Spec{
		Dir: "a", Inputs: []Input{f.source("a/a.c", "A"), generated, f.source("lib/unused.h", "")},
		Shell: `cat a.c ../lib/b.h > o; mkdir d/e; echo 1 > d/e/1; chmod +x d/e/1; echo out; echo err > /dev/stderr
			echo "o: $PWD/a.c ../lib/b.h /usr/include/stdio.h a.c" > dep`,
		Outs: []string{"a/o", "a/d/"}, Depfile: "a/dep",
	})
	if err != nil || !maps.Equal(files, map[string]string{"a/o": "AB", "a/d/e/1": "1\n(x)"}) ||
		string(outcome.Log) != "out\nerr\n" || !slices.Equal(outcome.Deps, []string{"a/a.c", "lib/b.h"}) {
		t.Errorf("got %q, %q, %v", files, outcome, err)
	}
	f.fails(Spec{Shell: "echo 'o: ../../x' > d", Depfile: "d"}, "lists ../../x")
	f.fails(Spec{Shell: "true", Depfile: "d"}, "depfile was not written")
}

func TestBadOuts(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	f.fails(Spec{Shell: "touch a", Outs: []string{"a", "b"}}, "out b was not written")
	f.fails(Spec{Shell: "touch b; ln -s b a", Outs: []string{"a"}}, "symbolic link")
	f.fails(Spec{Shell: "mkdir e; touch e/a; rmdir d; ln -s e d", Outs: []string{"d/a"}}, "symbolic link")
	f.fails(Spec{Shell: "mkfifo d/p", Outs: []string{"d/"}}, "holds p")
	f.fails(Spec{Shell: "mkdir a", Outs: []string{"a"}}, "must end in /")
	f.fails(Spec{Shell: "true", Outs: []string{"../a"}}, "not inside the project")
	f.fails(Spec{Shell: "true", Outs: []string{"d/"}, Inputs: []Input{f.source("d/a", "")}}, "also an out")
}

func TestNothingCarriesOverBetweenRuns(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	a, b := f.source("d/a", "A"), f.source("d/b", "B")
	f.prints(Spec{Inputs: []Input{a, b, f.source("e/c", "C")}, Shell: `cp -p d/b d/a; mkdir -p x/y; touch x/y/z "$HOME/h" "$TMPDIR/t"; chmod 500 x/y`}, "")
	f.prints(Spec{Inputs: []Input{a, b}, Shell: `find . | sort; find "$HOME" "$TMPDIR" -type f; cat d/*`}, ".\n./d\n./d/a\n./d/b\nAB")
	f.prints(Spec{Inputs: []Input{b}, Shell: `ls d`}, "b\n")
	writeFile(t, a.Source, "edited")
	if _, _, err := f.run(Spec{Inputs: []Input{a}, Shell: "true"}); !errors.As(err, new(*ChangedError)) {
		t.Errorf("a changed input gave %v", err)
	}
}

func TestSmallRunThatOutgrowsMemoryMovesToDisk(t *testing.T) {
	if !memoryHasRoom() {
		t.Skip("this system has no folder in memory")
	}
	f := newFixture(t, t.TempDir(), false)
	in := f.source("in", "small")
	in.Size = 5
	f.prints(Spec{Inputs: []Input{in}, Outs: []string{"out"}, Shell: `cp in out; pwd | grep -c ^/dev/shm/galley`}, "1\n")
	f.prints(Spec{Inputs: []Input{in}, Outs: []string{"out"}, Shell: `case $PWD in /dev/shm/galley*) exec cp in /dev/full;; esac; cp in out`}, "")
}

func TestScratchHoldsNoLinkToTheSystem(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	f.prints(Spec{Shell: "mine | cat", Tools: map[string]string{"mine": "/usr/bin/true"}}, "")
	err := filepath.WalkDir(f.project, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type()&os.ModeSymlink != 0 {
			t.Errorf("%s is a link", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestFoldersThatWereCleanedAwayAreMadeAgain(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	f.prints(Spec{Shell: "seq 1"}, "1\n")
	for _, folder := range []func() string{func() string { return f.options.Scratch }, func() string { return f.outside.dir }} {
		if err := os.RemoveAll(folder()); err != nil {
			t.Fatal(err)
		}
		f.Refresh()
		f.prints(Spec{Shell: "seq 1"}, "1\n")
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("LEAK", "1")
	t.Setenv("LICENCE", "2")
	f := newFixture(t, t.TempDir(), false)
	f.prints(Spec{Shell: `echo "$LEAK,$LICENCE,$MINE,$LC_ALL,$PYTHONHASHSEED"`, PassEnv: []string{"LICENCE"}, Env: map[string]string{"MINE": "3"}}, ",2,3,C.UTF-8,0\n")
}

func TestAwkwardNamesStayNames(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	var vars Vars
	var inputs []Input
	for _, name := range []string{"-n", "a b", `it's "x"`, "$(echo x)", "`echo x`", "*", "a\nb", `b\`, "žaba", "~", "plain"} {
		vars.In, inputs = append(vars.In, name), append(inputs, f.source(name, "."))
	}
	for _, cmd := range []string{`cat $in`, `cat "$in"`, `cat '$in'`, `printf %s "$$(cat $in)"`, "printf %s \"`cat $in`\"", `: \" "'"; (cat $in)`} {
		_, text, err := Expand(nil, cmd, vars)
		if err != nil {
			t.Fatal(err)
		}
		f.prints(Spec{Shell: text, Inputs: inputs}, strings.Repeat(".", len(inputs)))
	}
	f.prints(Spec{Shell: strings.Repeat(": padding\n", 20000) + "echo long"}, "long\n")
}

func TestTools(t *testing.T) {
	prefix := t.TempDir()
	writeFile(t, filepath.Join(prefix, "share", "data"), "data")
	tool := writeFile(t, filepath.Join(prefix, "bin", "mytool"), "#!/bin/sh\ncat \"$(dirname \"$0\")/../share/data\"")
	t.Setenv("PATH", filepath.Dir(tool)+":"+os.Getenv("PATH"))
	f := newFixture(t, t.TempDir(), false)
	tools := map[string]string{"mytool": tool}
	f.prints(Spec{Shell: "mytool", Tools: tools}, "data")
	f.prints(Spec{Argv: []string{"mytool"}, Tools: tools}, "data")
	f.fails(Spec{Shell: "mytool"}, `add "mytool" to tools`)
	f.fails(Spec{Shell: `echo "cc: cannot execute 'mytool': No such file or directory"; false`}, `add "mytool" to tools`)

	script := f.source("tools/gen", "#!/usr/bin/env mytool\n")
	f.fails(Spec{Dir: "a", Argv: []string{"../tools/gen"}, Inputs: []Input{script}}, "chmod +x")
	script.Executable = true
	f.prints(Spec{Dir: "a", Argv: []string{"../tools/gen"}, Inputs: []Input{script}}, "data")

	f.source("env/pyvenv.cfg", "")
	f.source("env/lib/module", "module")
	inProject := f.source("env/bin/tool", "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/module\"").Source
	f.prints(Spec{Argv: []string{"tool"}, Program: inProject}, "module")
}

func TestForgottenInputFailsWithAHint(t *testing.T) {
	for _, noLandlock := range []bool{false, true} {
		f := newFixture(t, t.TempDir(), noLandlock)
		f.source("lib/common.h", "")
		f.fails(Spec{Dir: "a", Shell: "cat ../lib/common.h"}, `add "//lib/common.h" to srcs or may_read`)
	}
}

func TestSandbox(t *testing.T) {
	if !Sandboxed() {
		t.Skip("this system has no Landlock")
	}
	// The project and the store lie in a folder that the tool may read, as they would under /opt or /usr/src.
	prefix := t.TempDir()
	tool := writeFile(t, filepath.Join(prefix, "bin", "tool"), "#!/bin/sh\n")
	data, blob := writeFile(t, filepath.Join(prefix, "src", "data"), "data"), writeFile(t, filepath.Join(prefix, "store", "blob"), "blob")
	f := newFixture(t, filepath.Join(prefix, "src", "game"), false)
	f.options.Hidden = []string{filepath.Dir(blob)}
	in, secret := f.source("in", "in"), f.source("secret", "secret")
	spec := func(cmd string) Spec {
		return Spec{Shell: cmd, Tools: map[string]string{"tool": tool}, Inputs: []Input{in}}
	}
	f.prints(spec("echo changed > in; mv in $TMPDIR; cat "+data), "data")
	f.fails(spec("cat "+secret.Source), `add "//secret"`)
	for _, cmd := range []string{"cat ../../../../../secret", "ls " + f.project, "cat " + blob, "echo > " + blob, "echo > " + in.Source, "rm " + in.Source, "echo > " + data} {
		f.fails(spec(cmd), "Permission denied")
	}
	if text, err := os.ReadFile(in.Source); string(text) != "in" {
		t.Errorf("the source holds %q, %v", text, err)
	}
}

func TestTimeoutAndCancel(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	f.fails(Spec{Shell: "sleep 600 | cat", Timeout: 50 * time.Millisecond}, "timed out after 50ms")
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := f.Runner.Run(ctx, Spec{Shell: "trap '' INT TERM; yes"}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestLogIsBounded(t *testing.T) {
	_, outcome, err := newFixture(t, t.TempDir(), false).run(Spec{Shell: "seq 300000"})
	log := string(outcome.Log)
	if err != nil || len(log) > 2*logHalf+100 || !strings.HasPrefix(log, "1\n2\n") || !strings.HasSuffix(log, "\n300000\n") || !strings.Contains(log, "left out") {
		t.Errorf("%d bytes of log, %v", len(log), err)
	}
}

func TestFreshScriptsRunInParallel(t *testing.T) {
	f := newFixture(t, t.TempDir(), false)
	script := f.source("run.sh", "#!/bin/sh\necho $1")
	script.Executable, script.Digest = true, digest.Digest{}
	var all sync.WaitGroup
	for _, word := range strings.Fields("a b c d") {
		all.Go(func() {
			for range 20 {
				f.prints(Spec{Shell: "./run.sh " + word, Inputs: []Input{script}}, word+"\n")
			}
		})
	}
	all.Wait()
}
