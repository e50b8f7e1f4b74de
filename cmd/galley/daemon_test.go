package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/galley/galley/daemon"
)

// TestScriptsThroughDaemon runs every script again, with each cook handed to a daemon.
func TestScriptsThroughDaemon(t *testing.T) {
	var cooks, scripts atomic.Int64
	t.Cleanup(func() {
		if scripts.Load() > 1 && cooks.Load() < scripts.Load() {
			t.Errorf("daemons did only %d cooks in %d scripts", cooks.Load(), scripts.Load())
		}
	})
	params := scriptParams()
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		scripts.Add(1)
		env.Setenv("GALLEY_DAEMON", "start")
		env.Defer(func() {
			_ = filepath.WalkDir(env.WorkDir, func(path string, _ fs.DirEntry, _ error) error {
				if filepath.Base(path) == "PROJECT.galley" {
					status, _ := daemon.Ask(filepath.Dir(path))
					cooks.Add(int64(status.Cooks))
					_ = daemon.Stop(filepath.Dir(path))
				}
				return nil
			})
		})
		return setup(env)
	}
	testscript.Run(t, params)
}

// A live is a project whose files a test changes while Galley runs.
type live struct {
	*testing.T
	root, store string
}

func newLive(t *testing.T, build string) live {
	l := live{t, t.TempDir(), t.TempDir()}
	l.write("PROJECT.galley", "")
	l.write("BUILD", build)
	return l
}

func (l live) path(name string) string { return filepath.Join(l.root, name) }

func (l live) write(name, text string) {
	l.Helper()
	must(l.T, os.MkdirAll(filepath.Dir(l.path(name)), 0o777))
	must(l.T, os.WriteFile(l.path(name), []byte(text), 0o666))
}

// output returns the text of a cooked file, or "" if there is none.
func (l live) output(name string) string {
	data, _ := os.ReadFile(l.path("cooked/default-development/" + name))
	return string(data)
}

func (l live) command(args ...string) *exec.Cmd {
	return exec.Command("galley", append([]string{"-C", l.root, "--cache-dir", l.store}, args...)...)
}

func (l live) run(command *exec.Cmd) {
	l.Helper()
	if out, err := command.CombinedOutput(); err != nil {
		l.Fatalf("%v: %v\n%s", command.Args, err, out)
	}
}

func (l live) startDaemon() {
	l.run(l.command("daemon", "start"))
	l.Cleanup(func() { l.run(l.command("daemon", "stop")) })
}

func (l live) daemon() daemon.Status {
	l.Helper()
	status, err := daemon.Ask(l.root)
	must(l.T, err)
	return status
}

const shipData = `cook_rule(name = "all", assets = ["//data/..."], rule = ALWAYS_COOK)` + "\n"

func TestAThousandSavesThroughTheDaemon(t *testing.T) {
	t.Parallel()
	const rounds = 1000
	l := newLive(t, shipData)
	l.write("data/0/file", "none")
	l.startDaemon()
	for round := range rounds {
		name, text := fmt.Sprintf("data/%d/file", round%3), fmt.Sprintf("%04d", round)
		switch round % 11 {
		case 3:
			l.write(".draft", text)
			must(t, os.Rename(l.path(".draft"), l.path(name)))
		case 5:
			must(t, os.RemoveAll(filepath.Dir(l.path(name))))
			l.write(name, text)
		case 7:
			l.write("elsewhere/file", text)
			must(t, errors.Join(os.RemoveAll(filepath.Dir(l.path(name))), os.Rename(l.path("elsewhere"), filepath.Dir(l.path(name)))))
		default:
			l.write(name, text)
		}
		if l.run(l.command("cook")); l.output(name) != text {
			t.Fatalf("after round %d the output holds %q", round, l.output(name))
		}
	}
	if status := l.daemon(); status.Cooks != rounds || runtime.GOOS == "linux" && status.Sweeping != "" {
		t.Fatalf("the daemon did not do every cook from events: %+v", status)
	}
}

func TestOracleThroughDaemon(t *testing.T) {
	t.Parallel()
	p := newProject(t, *firstSeed)
	l := live{t, p.root, p.store}
	l.startDaemon()
	var history []string
	for range stepsPerSeed {
		out := choose(p, p.out(), p.out(), filepath.Join(p.root, "dist"))
		history = append(history, p.edit(), p.disturb(out))
		p.cookAndCompare(out, strings.Join(history, "\n"))
	}
	if cooks := l.daemon().Cooks; cooks < stepsPerSeed {
		t.Fatalf("the daemon did only %d cooks", cooks)
	}
}

func TestAnotherBuildDoesNotUseTheDaemon(t *testing.T) {
	l := newLive(t, shipData)
	l.write("data/a", "a")
	l.startDaemon()
	first := l.daemon().PID
	program, err := os.ReadFile(l.command().Path)
	must(t, err)
	other := func(args ...string) *exec.Cmd {
		command := l.command(args...)
		command.Path = filepath.Join(l.store, filepath.Base(command.Path))
		return command
	}
	must(t, os.WriteFile(other().Path, program, 0o777))
	if l.run(other("cook")); l.output("data/a") != "a" || l.daemon().Cooks != 0 {
		t.Fatal("the other build did not cook by itself")
	}
	if l.run(other("daemon", "start")); l.daemon().PID == first {
		t.Fatal("starting did not replace the daemon")
	}
}

// slowCook starts a daemon, and a cook whose last step lasts as long as NAP says. It returns when that step is due.
func slowCook(t *testing.T, nap string) (l live, cook *exec.Cmd, stdout *bytes.Buffer, stderr *transcript) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands need a shell")
	}
	l = newLive(t, `command(name = "quick", outs = ["quick"], cmd = "echo begun; echo a > $out")
command(name = "slow", srcs = [":quick"], outs = ["slow"], cmd = "sleep $${NAP:-0}; cat $in > $out", pass_env = ["NAP"])
cook_rule(name = "all", assets = [":slow"], rule = ALWAYS_COOK)`)
	l.startDaemon()
	cook, stdout, stderr = l.command("cook", "--json"), &bytes.Buffer{}, &transcript{}
	cook.Env, cook.Stdout, cook.Stderr = append(os.Environ(), "NAP="+nap), stdout, stderr
	must(t, cook.Start())
	t.Cleanup(func() { _ = cook.Process.Kill() })
	stderr.await(t, "begun")
	return l, cook, stdout, stderr
}

func TestInterruptReachesTheDaemon(t *testing.T) {
	t.Parallel()
	l, cook, stdout, stderr := slowCook(t, "600")
	second, waiting := l.command("cook"), &transcript{}
	second.Stderr = waiting
	must(t, second.Start())
	waiting.await(t, fmt.Sprint("waiting for galley process ", l.daemon().PID))
	must(t, cook.Process.Signal(os.Interrupt))
	if _ = cook.Wait(); cook.ProcessState.ExitCode() != 130 || !strings.Contains(stdout.String(), `"ok":false`) {
		t.Fatalf("the cook ended with %v: %s", cook.ProcessState, stdout)
	}
	stderr.await(t, "interrupted")
	must(t, second.Wait())
	if l.run(l.command("cook")); l.output("slow") != "a\n" || l.daemon().Cooks != 2 {
		t.Fatalf("the daemon did not carry on: %+v", l.daemon())
	}
}

func TestACookOutlivesItsDaemon(t *testing.T) {
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			l, cook, stdout, _ := slowCook(t, "2")
			process, err := os.FindProcess(l.daemon().PID)
			must(t, err)
			must(t, process.Signal(signal))
			if err := cook.Wait(); err != nil || strings.Count(stdout.String(), `"ok":`) != 1 || l.output("slow") != "a\n" {
				t.Fatalf("the cook ended with %v: %s", err, stdout)
			}
			l.run(l.command("cook"))
			l.run(l.command("daemon", "start"))
		})
	}
}
