//go:build unix

package remote

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/proto"

	"github.com/galley/galley/cache/remote/remotetest"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/process"
)

func input(path string, data []byte) process.Input {
	return process.Input{Path: path, Digest: digest.Of(data), Write: func(w io.Writer) error { _, err := w.Write(data); return err }}
}

func jobOf(t *testing.T, spec process.Spec) Job {
	job := Job{Spec: spec, Programs: map[string]digest.Digest{}}
	_, programs := spec.Installed()
	for _, path := range programs {
		data, err := os.ReadFile(path)
		must(t, err)
		job.Programs[path] = digest.Of(data)
	}
	return job
}

func forFarms(t *testing.T, test func(*testing.T, *remotetest.Server)) {
	for _, program := range []string{remotetest.BuildBox, remotetest.Justbuild} {
		t.Run(program, func(t *testing.T) {
			server, _ := start(t, program)
			test(t, server)
		})
	}
}

func TestFarmGivesWhatALocalRunGives(t *testing.T) {
	tool := input("tools/it's $a tool", []byte("#!/usr/bin/env bash\necho \"$LC_ALL $MINE $LEAK $1\""))
	tool.Executable = true
	spec := process.Spec{
		Dir: "a b", Tools: map[string]string{"tool": tool.Path}, Env: map[string]string{"MINE": "it's"},
		Inputs: []process.Input{input("a b/large", content(0, 5<<20)), input("lib/empty", nil), tool},
		Shell: `cp large ../o/copy; mkdir d/e; tool x > d/e/1; chmod +x d/e/1; : > d/z; : > d/a; echo out; echo err >&2
			command -v perl; echo "o: ${PWD%/*}/lib/empty large" > dep`,
		Outs: []string{"o/copy", "a b/d/"}, Depfile: "a b/dep",
	}
	runner := process.NewRunner(process.Options{Scratch: t.TempDir()})
	defer runner.Close()
	var want []File
	local, err := runner.Run(t.Context(), spec, func(out process.Output) error {
		data, err := os.ReadFile(out.File)
		want = append(want, File{out.Path, digest.Of(data), int64(len(data)), out.Executable})
		return err
	})
	must(t, err)
	forFarms(t, func(t *testing.T, server *remotetest.Server) {
		m := newMachine(t, Settings{Exec: server.URL()})
		got, outcome, err := m.Execute(jobOf(t, spec))
		if err != nil || !slices.Equal(got, want) || string(outcome.Log) != string(local.Log) || !slices.Equal(outcome.Deps, local.Deps) || !m.store.Sound(want[0].Digest) {
			t.Errorf("got %v, %q, %v\nwant %v, %q", got, outcome, err, want, local)
		}
		for want, spec := range map[string]process.Spec{
			"exit status 3 on the build farm\n  broken": {Shell: "echo broken; exit 3"},
			"timed out":      {Argv: []string{"sleep", "60"}, Program: "/bin/sleep", Timeout: 100 * time.Millisecond},
			ErrLocal.Error(): {Shell: "true", PassEnv: []string{"LICENCE"}},
		} {
			if _, _, err := m.Execute(jobOf(t, spec)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v; want %q", err, want)
			}
		}
		m.requireWarning(t, "")
	})
}

func TestWorkerWithAnotherProgramRunsNothing(t *testing.T) {
	forFarms(t, func(t *testing.T, server *remotetest.Server) {
		path := filepath.Join(t.TempDir(), "tool")
		must(t, os.WriteFile(path, []byte("#!/bin/sh\necho 1 > out; echo version 1"), 0o777))
		job := jobOf(t, process.Spec{Argv: []string{"tool"}, Program: path, Outs: []string{"out"}})
		version := job
		job.Version, job.VersionOutput = &version, []byte("version 1\n")
		m := newMachine(t, Settings{Exec: server.URL()})
		_, _, err := m.Execute(job)
		must(t, err)

		job.VersionOutput = []byte("version 2\n")
		if _, _, err := m.Execute(job); !errors.Is(err, ErrLocal) {
			t.Errorf("another version gave %v", err)
		}
		m.requireWarning(t, "answer to version_cmd")

		// The client remembers the program that the key names, and the worker finds what is there now.
		must(t, os.WriteFile(path, []byte("#!/bin/sh\necho 2 > out"), 0o777))
		if job.Version = nil; !errors.Is(third(m.Execute(job)), ErrLocal) || !m.Executes() {
			t.Error("a worker ran another program")
		}
		job.Spec = process.Spec{Shell: path, Outs: []string{"out"}}
		if !errors.Is(third(m.Execute(job)), ErrLocal) {
			t.Error("a worker ran another program that a shell command names by its path")
		}
	})
}

func third(_ []File, _ process.Outcome, err error) error { return err }

func TestFarmThatDiesInARun(t *testing.T) {
	forFarms(t, func(t *testing.T, server *remotetest.Server) {
		m := newMachine(t, Settings{Exec: server.URL()})
		time.AfterFunc(200*time.Millisecond, server.Kill)
		if err := third(m.Execute(Job{Spec: process.Spec{Shell: "sleep 5"}})); !errors.Is(err, ErrLocal) || m.Executes() {
			t.Errorf("got %v", err)
		}
		m.requireWarning(t, "the build farm at")
	})
}

func TestPathsOfATreeAreChecked(t *testing.T) {
	empty := addressOf(nil).proto()
	trees := map[string]*repb.Directory{"a folder that is not sent": {Directories: []*repb.DirectoryNode{{Name: "d", Digest: empty}}}}
	for _, names := range []string{"..", ".", "", "/etc", "a/../../b", `..\b`, "a,a"} {
		trees[names] = &repb.Directory{}
		for name := range strings.SplitSeq(names, ",") {
			trees[names].Files = append(trees[names].Files, &repb.FileNode{Name: name, Digest: empty})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		data, err := proto.Marshal(&repb.Tree{Root: trees[name]})
		must(t, err)
		if _, err := appendTree(nil, "out/", data); !errors.Is(err, errCorrupt) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
