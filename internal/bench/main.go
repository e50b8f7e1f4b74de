// Command bench runs Galley and its peers in turn on the same work, checks that their outputs agree, and prints a
// Markdown table of times, ratios, targets and peak memory.
//
//	go run ./internal/bench [flags] [suite, case or tree size]...
//
// With no arguments it runs everything. The peers are what .ci/install installs, and the models and images come from
// GALLEY_CORPUS.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A benchmark is one case. Those with onTree run once for each size of tree.
type benchmark struct {
	suite, name string
	run         func(*bench) error
	onTree      func(*tree) error
}

func benchmarks() []benchmark {
	return []benchmark{
		{suite: "engine", name: "cold", onTree: (*tree).cold},
		{suite: "engine", name: "copy", onTree: (*tree).copied},
		{suite: "engine", name: "noop", onTree: (*tree).noop},
		{suite: "engine", name: "edit", onTree: (*tree).edit},
		{suite: "engine", name: "touch", onTree: (*tree).touch},
		{suite: "engine", name: "revert", onTree: (*tree).revert},
		{suite: "engine", name: "scatter", onTree: (*tree).scatter},
		{suite: "engine", name: "restore", onTree: (*tree).restore},
		{suite: "ship", name: "why", onTree: (*tree).why},
		{suite: "ship", name: "report", onTree: (*tree).report},
		{suite: "live", name: "daemon", onTree: (*tree).daemon},
		{suite: "live", name: "event", onTree: (*tree).event},
		{suite: "ship", name: "pack", run: (*bench).pack},
		{suite: "worlds", name: "nodes", run: (*bench).nodes},
		{suite: "worlds", name: "million", run: (*bench).million},
		{suite: "worlds", name: "caching", run: (*bench).caching},
		{suite: "content", name: "kits", run: (*bench).kits},
		{suite: "content", name: "reorder", run: (*bench).reorder},
		{suite: "content", name: "resize", run: (*bench).resize},
		{suite: "content", name: "images", run: (*bench).images},
		{suite: "scaling", name: "big-mesh", run: (*bench).bigMesh},
		{suite: "scaling", name: "big-image", run: (*bench).bigImage},
		{suite: "shapes", name: "flat", run: flatShape().run},
		{suite: "shapes", name: "large", run: largeShape().run},
		{suite: "shapes", name: "literal", run: literalShape().run},
		{suite: "shapes", name: "deep", run: deepShape().run},
		{suite: "shapes", name: "chain", run: chainShape().run},
		{suite: "shapes", name: "rules", run: rulesShape().run},
		{suite: "shapes", name: "script", run: scriptShape().run},
		{suite: "shapes", name: "huge", run: hugeShape().run},
		{suite: "shapes", name: "million-files", run: millionShape().run},
		{suite: "remote", name: "remote-cpu", run: (*bench).remoteCPU},
		{suite: "remote", name: "remote-cp", run: (*bench).remoteCopy},
	}
}

// A bench is one run of this program.
type bench struct {
	dir     string
	galley  string
	jobs    int
	ourJobs int // 0 for the default
	runs    int // 0 to suit each case
	count   int // of names made by fresh
}

func main() {
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == stopwatchMode:
		err = stopwatch(os.Args[2:])
	case len(os.Args) == 5 && os.Args[1] == burnMode:
		err = burnAndCopy(os.Args[2], os.Args[3], os.Args[4])
	default:
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{}
	flag.StringVar(&b.dir, "dir", "", "work in this folder, and keep its trees for the next run (default: a temporary one)")
	flag.StringVar(&b.galley, "galley", "", "the binary to measure (default: build ./cmd/galley)")
	flag.IntVar(&b.jobs, "j", runtime.NumCPU(), "jobs of the peers, and of Galley if this is given (it has a default of its own)")
	flag.IntVar(&b.runs, "runs", 0, "runs of each program in each case (default: more for quick cases)")
	flag.Usage = usage
	flag.Parse()
	flag.Visit(func(given *flag.Flag) {
		if given.Name == "j" {
			b.ourJobs = b.jobs
		}
	})
	chosen, sizes, err := choose(flag.Args())
	if err != nil {
		return err
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "galley-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	if err := b.setUp(); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %d jobs for the peers. Times are medians.\n\n%s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.jobs, tableHead)
	var failures []error
	note := func(name string, err error) {
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	for _, c := range chosen {
		if c.run != nil {
			note(c.name, c.run(b))
		}
	}
	for _, size := range sizes {
		t := b.newTree(size)
		for _, c := range chosen {
			if c.onTree != nil {
				note(fmt.Sprint(c.name, " at ", size), c.onTree(t))
			}
		}
	}
	return errors.Join(append(failures, os.RemoveAll(b.path(trash)))...)
}

func (b *bench) setUp() (err error) {
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	// Galley gives its commands this locale, and loading it is a part of starting cp, so the peers get it too.
	if err := errors.Join(os.RemoveAll(b.path(trash)), os.MkdirAll(b.path(trash), 0o777), os.Setenv("LC_ALL", "C.UTF-8"),
		os.Setenv("GALLEY_CONFIG", os.DevNull)); err != nil {
		return err
	}
	if b.galley != "" {
		b.galley, err = filepath.Abs(b.galley)
		return err
	}
	b.galley = b.path("galley")
	build := exec.Command("go", "build", "-o", b.galley, "github.com/galley/galley/cmd/galley")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run ./internal/bench [flags] [suite, case or tree size]...")
	suites := map[string][]string{}
	for _, c := range benchmarks() {
		suites[c.suite] = append(suites[c.suite], c.name)
	}
	for _, suite := range slices.Sorted(maps.Keys(suites)) {
		fmt.Fprintf(os.Stderr, "  %-8s %s\n", suite, strings.Join(suites[suite], " "))
	}
	flag.PrintDefaults()
}

func choose(args []string) (chosen []benchmark, sizes []int, err error) {
	var words []string
	for _, arg := range args {
		if size, err := strconv.Atoi(arg); err == nil && size > 0 && size%folderSize == 0 {
			sizes = append(sizes, size)
		} else if slices.ContainsFunc(benchmarks(), func(c benchmark) bool { return c.name == arg || c.suite == arg }) {
			words = append(words, arg)
		} else {
			return nil, nil, fmt.Errorf("%q is no suite, case or multiple of %d; see -help", arg, folderSize)
		}
	}
	if sizes == nil {
		sizes = []int{1000, 10000, 100000}
	}
	return slices.DeleteFunc(benchmarks(), func(c benchmark) bool {
		return words != nil && !slices.Contains(words, c.name) && !slices.Contains(words, c.suite)
	}), sizes, nil
}

// repeats returns how many runs to make, where a case would make so many.
func (b *bench) repeats(usual int) int { return cmp.Or(b.runs, usual) }
