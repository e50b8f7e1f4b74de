package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

const folderSize = 100

// folderBuild runs a command on each file of a folder.
const folderBuild = `names = [src[:-4] for src in glob(["*.dat"])]
[command(name = name, srcs = [name + ".dat"], outs = [name + ".out"], cmd = %s) for name in names]
steps = [":" + name for name in names]
`

const (
	copyCommand = `["cp", "$in", "$out"]`
	bundleBuild = `command(name = "bundle", srcs = steps, outs = ["bundle.out"], cmd = "cat $in > $out")
cook_rule(name = "ship", assets = steps + [":bundle"], rule = ALWAYS_COOK)
`
)

// A tree is files of 1 to 8 KB in folders of 100, with a cp a file and a cat a folder, for Galley and for Ninja.
type tree struct {
	*bench
	size                int
	dir, project, store string
	ours, ninja         contender
	generate, warm      func() error
	ninjaCold           figure // zero until measured
}

func sourceName(i int) string { return fmt.Sprintf("d%04d/f%02d", i/folderSize, i%folderSize) }

// source returns the content of a file of a tree. Version 0 is the one that it starts with.
func source(i int, version uint64) []byte {
	random := rand.New(rand.NewPCG(uint64(i), version))
	data := make([]byte, 1024+random.IntN(7*1024))
	for at := range data {
		data[at] = byte(random.Uint32())
	}
	return data
}

// writeSources makes a project of so many files, with the same BUILD file, if any, in each folder.
func writeSources(project string, size int, build string) error {
	for i := range size {
		path := filepath.Join(project, sourceName(i)+".dat")
		if err := write(path, source(i, 0)); err != nil {
			return err
		}
		if i%folderSize == 0 && build != "" {
			if err := write(filepath.Join(filepath.Dir(path), "BUILD"), []byte(build)); err != nil {
				return err
			}
		}
	}
	return write(filepath.Join(project, "PROJECT.galley"), nil)
}

func ninjaFile(size int) []byte {
	var b, copies bytes.Buffer
	b.WriteString("rule cp\n  command = cp $in $out\nrule cat\n  command = cat $in > $out\n")
	for i := range size {
		fmt.Fprintf(&b, "build out/%s.out: cp src/%[1]s.dat\n", sourceName(i))
		fmt.Fprintf(&copies, " out/%s.out", sourceName(i))
		if i%folderSize == folderSize-1 {
			fmt.Fprintf(&b, "build out/%s/bundle.out: cat%s\n", filepath.Dir(sourceName(i)), &copies)
			copies.Reset()
		}
	}
	return b.Bytes()
}

func (b *bench) newTree(size int) *tree {
	t := &tree{bench: b, size: size, dir: b.path(fmt.Sprint("tree-", size))}
	t.project = filepath.Join(t.dir, "src")
	t.store = t.project + ".store"
	t.ours = b.galleyIn(t.project, t.store, "cook")
	t.ninja = contender{dir: t.dir, commands: [][]string{{"ninja", "--quiet", "-j", strconv.Itoa(b.jobs)}}}
	t.generate = sync.OnceValue(func() error {
		rules := filepath.Join(t.dir, "build.ninja")
		if _, err := os.Stat(rules); err == nil {
			return nil
		}
		if err := writeSources(t.project, size, fmt.Sprintf(folderBuild, copyCommand)+bundleBuild); err != nil {
			return err
		}
		return write(rules, ninjaFile(size))
	})
	t.warm = func() error {
		if err := t.generate(); err != nil {
			return err
		}
		// The later cooks let Galley come to trust the stamps of files that were written just before the first.
		return errors.Join(b.do(t.ours, t.ninja), settle(), b.do(t.ours, t.ours))
	}
	return t
}

// quick and slow are how many runs a case makes, if Ninja runs next to nothing in it, or many steps.
func (t *tree) quick() int { return t.repeats(min(max(1000000/t.size, 9), 31)) }
func (t *tree) slow() int  { return t.repeats(min(max(30000/t.size, 1), 5)) }

// target picks the target for a tree of 10,000 or of 100,000 files. At 1,000 it is only to be no slower.
func (t *tree) target(medium, large float64) float64 {
	return map[int]float64{1000: 1, 10000: medium, 100000: large}[t.size]
}

// atLargest returns a target that is set only for a tree of 100,000 files.
func (t *tree) atLargest(target float64) float64 { return map[int]float64{100000: target}[t.size] }

// versus races Galley and Ninja on a warm tree, checks their outputs, and prints the row.
func (t *tree) versus(r row, rounds int, change func() error) error {
	if err := t.warm(); err != nil {
		return err
	}
	figures, err := t.race(rounds, change, t.ours, t.ninja)
	if err != nil {
		return err
	}
	r.galley, r.peer = figures[0], figures[1]
	return t.conclude(r)
}

func (t *tree) conclude(r row) error {
	if err := sameFiles(filepath.Join(t.project, cooked), filepath.Join(t.dir, "out"), nil); err != nil {
		return err
	}
	t.print(r)
	return nil
}

func (t *tree) print(r row) {
	r.title, r.peerName = fmt.Sprintf("%s, %d assets", r.title, t.size), cmp.Or(r.peerName, "Ninja")
	fmt.Println(r)
}

func (t *tree) sourcePath(i int) string { return filepath.Join(t.project, sourceName(i)+".dat") }

// rewrite gives a version of their content to every nth run of so many files.
func (t *tree) rewrite(nth, run int, version uint64) error {
	for i := range t.size {
		if i/run%nth != nth/2 {
			continue
		}
		if err := os.WriteFile(t.sourcePath(i), source(i, version), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// editOne gives one file content that no store has seen. Ninja sees only an edit that is newer than its output.
func (t *tree) editOne() error {
	time.Sleep(10 * time.Millisecond)
	return t.rewrite(t.size, 1, rand.Uint64())
}

func (t *tree) coldNinja() contender {
	c := t.ninja
	c.before = func() error {
		return errors.Join(t.discard(filepath.Join(t.dir, "out"), filepath.Join(t.dir, ".ninja_log")), settle())
	}
	return c
}

func (t *tree) cold() error {
	if err := t.generate(); err != nil {
		return err
	}
	figures, err := t.race(t.slow(), nil, t.coldCook(t.project), t.coldNinja())
	if err != nil {
		return err
	}
	t.ninjaCold = figures[1]
	return t.conclude(row{title: "Cold, a process a step", galley: figures[0], peer: figures[1], speed: t.target(1.3, 1.3), megabytes: t.atLargest(500)})
}

func (t *tree) copied() error {
	project := filepath.Join(t.dir, "plain")
	if _, err := os.Stat(filepath.Join(project, "BUILD")); err != nil {
		if err := errors.Join(writeSources(project, t.size, ""), declare(project, `cook_rule(name = "ship", assets = ["//..."], rule = ALWAYS_COOK)`)); err != nil {
			return err
		}
	}
	figures, err := t.race(t.repeats(3), nil, t.coldCook(project))
	if err == nil && t.ninjaCold.time == 0 {
		if err = t.generate(); err == nil {
			t.ninjaCold, err = t.once(t.coldNinja())
		}
	}
	if err == nil {
		err = sameFiles(filepath.Join(project, cooked), project, func(name string) bool {
			return filepath.Ext(name) != ".dat" || strings.HasPrefix(name, "cooked/")
		})
	}
	if err == nil {
		t.print(row{title: "Cold, copied in process", galley: figures[0], peer: t.ninjaCold, speed: t.target(15, 15), megabytes: t.atLargest(500),
			note: "not like for like: Ninja starts a process a step, and makes the bundles too"})
	}
	return err
}

func (t *tree) noop() error {
	return t.versus(row{title: "Nothing changed", speed: t.target(3, 4.5), megabytes: t.atLargest(45)}, t.quick(), nil)
}

func (t *tree) edit() error {
	return t.versus(row{title: "One file edited", speed: t.target(2, 3)}, t.quick(), t.editOne)
}

func (t *tree) touch() error {
	return t.versus(row{title: "All touched, none changed", speed: t.target(60, 60)}, t.slow(), func() error {
		now := time.Now()
		for i := range t.size {
			if err := os.Chtimes(t.sourcePath(i), now, now); err != nil {
				return err
			}
		}
		return settle()
	})
}

func (t *tree) revert() error { return t.revertTenth("A tenth reverted, in whole folders", folderSize) }

// scatter changes every bundle too, so it rewrites more than half of the output's bytes.
func (t *tree) scatter() error { return t.revertTenth("A tenth reverted, in every folder", 1) }

func (t *tree) revertTenth(title string, run int) error {
	return t.versus(row{title: title, speed: t.target(15, 15)}, t.slow(), func() error {
		return errors.Join(t.rewrite(10, run, 0), t.do(t.ours), t.rewrite(10, run, 1), t.do(t.ours, t.ninja), t.rewrite(10, run, 0), settle())
	})
}

func (t *tree) restore() error {
	return t.versus(row{title: "Outputs deleted", speed: t.target(15, 15)}, t.slow(), func() error {
		return errors.Join(t.discard(filepath.Join(t.project, "cooked"), filepath.Join(t.dir, "out")), settle())
	})
}

// againstIdleNinja prints how a figure compares with a Ninja no-op on the same tree.
func (t *tree) againstIdleNinja(title string, ours figure, speed float64) error {
	figures, err := t.race(t.repeats(5), nil, t.ninja)
	if err == nil {
		t.print(row{title: title, galley: ours, peerName: "a Ninja no-op", peer: figures[0], speed: t.atLargest(speed)})
	}
	return err
}

// ask measures a command that answers a question about a warm tree. The answer, in a file, must mention an asset.
func (t *tree) ask(title string, speed float64, answer string, args ...string) error {
	if err := t.warm(); err != nil {
		return err
	}
	figures, err := t.race(t.repeats(5), nil, t.galleyIn(t.project, t.store, args...))
	if err != nil {
		return err
	}
	if text, err := os.ReadFile(answer); !bytes.Contains(text, []byte("f07.out")) {
		return errors.Join(err, errors.New("the answer does not mention the asset"))
	}
	return t.againstIdleNinja(title, figures[0], speed)
}

func (t *tree) why() error { return t.ask("galley why", 1, t.path("log"), "why", sourceName(7)+".out") }

func (t *tree) report() error {
	page := t.fresh() + ".html"
	return t.ask("galley report", 1.0/5, page, "report", "-o", page)
}
