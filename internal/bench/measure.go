package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// A figure is what some runs cost.
type figure struct {
	time   time.Duration
	memory int64 // peak resident bytes of the largest process; 0 if unknown
}

// A contender is one program's way of doing a job.
type contender struct {
	before   func() error // not timed
	dir      string
	commands [][]string // run so many at a time as there are jobs
}

const stopwatchMode = "-stopwatch"

// stopwatch runs the commands that the arguments after the job count give, separated by ";", and prints a figure. It
// is a process of its own because a child's peak memory starts from its parent's.
func stopwatch(args []string) error {
	jobs, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	var commands []*exec.Cmd
	for rest := args[1:]; len(rest) > 0; {
		end := slices.Index(rest, ";")
		cmd := exec.Command(rest[0], rest[1:end]...)
		cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
		commands, rest = append(commands, cmd), rest[end+1:]
	}
	_ = exec.Command(os.DevNull).Run() // before its first child, Go tries out the system, which must not be timed
	var all errgroup.Group
	all.SetLimit(jobs)
	start := time.Now()
	for _, cmd := range commands {
		all.Go(cmd.Run)
	}
	if err := all.Wait(); err != nil {
		return err
	}
	elapsed, memory := time.Since(start), int64(0)
	for _, cmd := range commands {
		memory = max(memory, peakMemory(cmd.ProcessState))
	}
	_, err = fmt.Println(int64(elapsed), memory)
	return err
}

func (b *bench) once(c contender) (f figure, err error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return f, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return f, err
	}
	// A file, so that nothing has to run to take what the program prints.
	log, err := os.Create(b.path("log"))
	if err != nil {
		return f, err
	}
	defer log.Close()
	cmd := exec.Command(self, stopwatchMode, strconv.Itoa(b.jobs))
	for _, command := range c.commands {
		cmd.Args = append(append(cmd.Args, command...), ";")
	}
	cmd.Dir, cmd.Stderr = c.dir, log
	out, err := cmd.Output()
	if err != nil {
		text, _ := os.ReadFile(log.Name())
		return f, fmt.Errorf("%s: %w\n%s", strings.Join(c.commands[0], " "), err, bytes.TrimSpace(text[max(0, len(text)-2000):]))
	}
	_, err = fmt.Sscan(string(out), &f.time, &f.memory)
	return f, err
}

// do runs contenders once, for their effect.
func (b *bench) do(contenders ...contender) error {
	_, err := b.race(1, nil, contenders...)
	return err
}

// race runs each contender in turn, so many times, calling change before each round.
func (b *bench) race(rounds int, change func() error, contenders ...contender) ([]figure, error) {
	figures := make([]figure, len(contenders))
	times := make([][]time.Duration, len(contenders))
	for range rounds {
		if change != nil {
			if err := change(); err != nil {
				return nil, err
			}
		}
		for i, c := range contenders {
			f, err := b.once(c)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], f.time)
			figures[i] = figure{median(times[i]), max(figures[i].memory, f.memory)}
		}
	}
	return figures, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
}

// settle waits until earlier writes are on disk, so that no contender pays for another's.
func settle() error { return exec.Command("sync").Run() }

// galleyIn returns the contender that runs a command of Galley in a project.
func (b *bench) galleyIn(project, store string, args ...string) contender {
	return contender{dir: project, commands: [][]string{slices.Concat([]string{b.galley}, args, []string{"--cache-dir", store, "-j", strconv.Itoa(b.ourJobs)})}}
}

// coldCook returns the contender that cooks a project with no store, snapshot or outputs.
func (b *bench) coldCook(project string, args ...string) contender {
	c := b.galleyIn(project, project+".store", append([]string{"cook"}, args...)...)
	c.before = func() error {
		return errors.Join(b.discard(project+".store", project+"/.galley", project+"/cooked"), settle())
	}
	return c
}
