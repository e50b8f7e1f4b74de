//go:build unix

package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var kills = flag.Int("kills", 25, "how many cooks TestKilledCooks kills")

func (p *project) mend() {
	for i := range 3 {
		p.write(fmt.Sprintf("m/%d.bin", i), strings.Repeat(choose(p, "A", "B"), 36))
	}
}

func TestKilledCooks(t *testing.T) {
	t.Parallel()
	p := newProject(t, *firstSeed)
	// The delay follows how long cooks take here, so that kills land all through them.
	longest := 20 * time.Millisecond
	for killed := 0; killed < *kills; {
		history := p.edit() + ", " + p.edit()
		p.mend()
		p.write("b/0.txt", fmt.Sprintln(p.random.Int()))
		if p.random.IntN(4) == 0 {
			p.check(os.RemoveAll(choose(p, p.store, p.out(), filepath.Join(p.root, ".galley"))))
		}
		command := p.command("cook")
		p.check(command.Start())
		time.Sleep(time.Duration(p.random.Int64N(int64(longest))))
		_ = command.Process.Kill()
		if _ = command.Wait(); command.ProcessState.Exited() {
			longest -= longest / 4
		} else {
			killed, longest = killed+1, longest+longest/16
		}
		if p.random.IntN(2) == 0 {
			history += ", killed, " + p.edit()
			p.mend()
		}
		p.cookAndCompare(p.out(), history)
	}
}

func TestDamagedState(t *testing.T) {
	t.Parallel()
	p := newProject(t, *firstSeed)
	var history []string
	for range *oracleSteps / 3 {
		history = append(history, p.edit())
		for range 1 + p.random.IntN(3) {
			history = append(history, p.damage(choose(p, p.store, filepath.Join(p.root, ".galley"))))
		}
		if p.random.IntN(3) == 0 {
			p.check(os.RemoveAll(p.out())) // so that blobs are read
		}
		p.cookAndCompare(p.out(), strings.Join(history[max(0, len(history)-20):], "\n"))
	}
}

// A limit on the size of files fails writes at any point, as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	p := newProject(t, *firstSeed)
	failures := 0
	for _, blocks := range []int{0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 0, 2, 8, 21} {
		history := p.edit()
		p.mend()
		p.write("b/0.txt", strings.Repeat(strconv.Itoa(p.random.Int()), 500))
		command := p.command("cook")
		limited := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d; exec "$@"`, blocks), "sh"}, command.Args...)...)
		if out, err := limited.CombinedOutput(); err != nil {
			if failures++; limited.ProcessState.ExitCode() != 1 || !bytes.Contains(out, []byte("error: ")) {
				t.Fatalf("with %d blocks: %v\n%s", blocks, err, out)
			}
		}
		p.cookAndCompare(p.out(), fmt.Sprint(history, " with blocks: ", blocks))
	}
	if failures == 0 {
		t.Fatal("no write failed")
	}
}

func TestCooksAndCollectionShareAStore(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	stop := make(chan struct{})
	var collector sync.WaitGroup
	collector.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(30 * time.Millisecond):
			}
			collect := exec.Command("galley", "cache", "gc", "--cache-dir", store)
			collect.Env = append(os.Environ(), "GALLEY_CACHE_SIZE=1KB")
			if out, err := collect.CombinedOutput(); err != nil {
				t.Errorf("cache gc: %v\n%s", err, out)
				return
			}
		}
	})
	t.Cleanup(func() { close(stop); collector.Wait() })
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("checkout ", seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, seed)
			p.store = store
			for range 12 {
				history := p.edit()
				p.mend()
				rival := p.command("cook") // of the same checkout
				p.check(rival.Start())
				p.cook()
				p.check(rival.Wait())
				p.cookAndCompare(p.out(), history)
			}
		})
	}
}

func TestJobsAndStoresDoNotShow(t *testing.T) {
	t.Parallel()
	var first map[string][]byte
	for _, jobs := range []string{"1", "8"} {
		p := newProject(t, 1)
		p.check(p.command("cook", "-j", jobs).Run())
		p.check(p.command("pack", "-j", jobs).Run())
		files, err := readTree(filepath.Join(p.root, "cooked"))
		if p.check(err); first == nil {
			first = files
		} else if !maps.EqualFunc(first, files, bytes.Equal) {
			t.Fatal("one job and eight gave different files")
		}
	}
}

// startSlow starts a cook with a command that reads its input twice, with a long wait between. It returns the cook and
// the id of the process that waits, once that is waiting.
func startSlow(p *project) (cook *exec.Cmd, waiter int) {
	mark := fmt.Sprintf("1000.%d", p.random.Uint32()^uint32(os.Getpid()))
	p.write("BUILD", `command(name = "quick", outs = ["quick"], cmd = "echo quick > $out")
command(name = "slow", srcs = ["a/0.txt", ":quick"], outs = ["slow"], pass_env = ["WAIT"], cmd = "cat $in[0] > $out; sleep $$WAIT & wait; cat $in[0] >> $out")
cook_rule(name = "all", assets = [":slow"], rule = ALWAYS_COOK)`)
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		p.t.Skip("there is no /proc in which to find the command")
	}
	cook = p.command("cook")
	cook.Env = append(os.Environ(), "WAIT="+mark)
	p.check(cook.Start())
	p.t.Cleanup(func() { _ = cook.Process.Kill() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if line, _ := os.ReadFile(path); string(line) == "sleep\x00"+mark+"\x00" {
				waiter, _ = strconv.Atoi(filepath.Base(filepath.Dir(path)))
				return cook, waiter
			}
		}
	}
	p.t.Fatal("the command did not start")
	return nil, 0
}

func TestInputSavedDuringACommand(t *testing.T) {
	t.Parallel()
	p := newProject(t, 1)
	p.write("a/0.txt", "A\n")
	cook, waiter := startSlow(p)
	p.write("a/0.txt", "B\n")
	p.check(syscall.Kill(waiter, syscall.SIGTERM))
	p.check(cook.Wait())
	p.write("a/0.txt", "A\n")
	result := p.cook()
	if got, _ := os.ReadFile(filepath.Join(p.out(), "slow")); string(got) != "A\nA\n" || len(result.Ran) > 0 {
		t.Fatalf("the output is %q, after %+v", got, result)
	}
}

func TestInterruptEndsChildrenAndKeepsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, 2)
	cook, waiter := startSlow(p)
	p.check(cook.Process.Signal(os.Interrupt))
	if exit, ok := errors.AsType[*exec.ExitError](cook.Wait()); !ok || exit.ExitCode() != 130 {
		t.Fatalf("the cook ended with %v, want status 130", exit)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", waiter)); len(line) == 0 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the command's child lives on")
		}
	}
	if result := p.cook(":quick"); !result.OK || len(result.Ran) > 0 {
		t.Fatalf("finished work was lost: %+v", result)
	}
}
