package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const shipAll = `cook_rule(name = "ship", assets = ["//..."], rule = ALWAYS_COOK)` + "\n"

// A shape is a project of an awkward form. Each of its trials is timed at its size, and at a tenth of that.
type shape struct {
	title  string // with a verb for the size
	size   int
	make   func(project string, size int) error
	trials []trial
}

// A trial is one command on a shape that has been cooked.
type trial struct {
	title  string
	args   []string
	change func(project string, round int) error // before each run; may be nil
}

func smallFiles(project string, count int, name func(i int) string) error {
	for i := range count {
		if err := write(filepath.Join(project, name(i)), fmt.Appendln(nil, "file", i)); err != nil {
			return err
		}
	}
	return nil
}

func inFolders(i int) string { return sourceName(i) + ".txt" }

func lines(count int, line func(i int) string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

func editing(path, format string) func(string, int) error {
	return func(project string, round int) error {
		return write(filepath.Join(project, strings.ReplaceAll(path, "#", fmt.Sprint(round))), fmt.Appendf(nil, format, round))
	}
}

var (
	cook       = []string{"cook"}
	production = []string{"cook", "--level", "production"}
	idle       = trial{title: "nothing changed", args: cook}
)

func flatShape() shape {
	return shape{"One folder of %d files", 100000, func(project string, size int) error {
		return errors.Join(smallFiles(project, size, func(i int) string { return fmt.Sprintf("f%d.txt", i) }), declare(project, shipAll))
	}, []trial{idle, {"one edited", cook, editing("f7.txt", "edit %d")}, {"one added", cook, editing("new#.txt", "%d")}}}
}

func largeShape() shape {
	const build = `file_pass(name = "tag", impl = lambda data, options, log: data + "%d")` + "\n" +
		`assets(name = "one", srcs = ["f00.txt"], pipeline = ":tag")`
	return shape{"%d files, a BUILD file a folder", 100000, func(project string, size int) error {
		errs := []error{smallFiles(project, size, inFolders),
			declare(project, shipAll+`cook_rule(name = "debug", assets = ["//d0001/..."], rule = PRODUCTION_NEVER_COOK, priority = 2)`)}
		for i := 0; i < size; i += folderSize {
			errs = append(errs, write(filepath.Join(project, filepath.Dir(sourceName(i)), "BUILD"), fmt.Appendf(nil, build, -1)))
		}
		return errors.Join(errs...)
	}, []trial{
		{"`--json`, nothing changed", []string{"cook", "--json"}, nil},
		{"one BUILD file edited", cook, editing("d0002/BUILD", build)},
		{"one target", []string{"cook", "d0002/f07.txt", "--out", "cooked/part"}, nil},
		{"`ls`", []string{"ls"}, nil},
		{"`check`", []string{"check"}, nil},
		{"`graph`", []string{"graph", "--format", "json"}, nil},
		{"`pack`, one edited", []string{"pack"}, editing("d0002/f07.txt", "edit %d")},
		{"a switch of level", production, nil},
	}}
}

func literalShape() shape {
	return shape{"%d literal declarations", 100000, func(project string, size int) error {
		return errors.Join(write(filepath.Join(project, "a.txt"), nil), declare(project, lines(size, func(i int) string {
			return fmt.Sprintf(`command(name = "c%d", srcs = ["a.txt"], outs = ["out/%[1]d"], cmd = ["cp", "$in", "$out"])`, i)
		})+`cook_rule(name = "ship", assets = [":c7"], rule = ALWAYS_COOK)`))
	}, []trial{{"one source edited", cook, editing("a.txt", "edit %d")}}}
}

func deepShape() shape {
	return shape{"Folders %d deep, ten files in each", 500, func(project string, size int) error {
		return errors.Join(smallFiles(project, 10*size, func(i int) string { return strings.Repeat("d/", 1+i/10) + fmt.Sprint(i%10, ".txt") }),
			declare(project, shipAll))
	}, []trial{idle}}
}

func chainShape() shape {
	return shape{"A chain of %d references", 10000, func(project string, size int) error {
		return errors.Join(smallFiles(project, size+1, inFolders), declare(project, lines(size, func(i int) string {
			return fmt.Sprintf(`assets(name = "a%d", srcs = [%q], refs = [%q])`, i, inFolders(i), inFolders(i+1))
		})+`cook_rule(name = "ship", assets = [":a0"], rule = ALWAYS_COOK)`))
	}, []trial{{"one edited", cook, editing(inFolders(7), "edit %d")}, {"`why`", []string{"why", inFolders(999)}, nil}}}
}

func rulesShape() shape {
	return shape{"%d cook rules over 1,000 shared assets", 1000, func(project string, size int) error {
		return errors.Join(smallFiles(project, 1000, inFolders), declare(project, lines(size, func(i int) string {
			return fmt.Sprintf(`cook_rule(name = "r%d", assets = ["//..."], rule = ALWAYS_COOK, priority = %d)`, i, i%7)
		})))
	}, []trial{{"one file added", cook, editing("new#.txt", "%d")}}}
}

func scriptShape() shape {
	return shape{"A Starlark pass that edits %d entities", 100000, func(project string, size int) error {
		return errors.Join(writeScene(project, size, 1), declare(project, `def _tag(world, options, log):
    for entity in world.query("translation"):
        entity.set("height", entity.get("translation")[1] + 1)

world_pass(name = "tag", impl = _tag, requires = ["translation"], provides = ["height"])
assets(name = "scene", srcs = ["scene.gltf"], pipeline = ":tag")
`+shipAll))
	}, nil}
}

func hugeShape() shape {
	return shape{"A file of %d MB, copied and given to a command", 2000, func(project string, size int) error {
		errs := []error{declare(project, `command(name = "sum", srcs = ["huge.bin"], outs = ["size"], cmd = "wc -c < $in > $out")`+"\n"+shipAll)}
		file, err := os.Create(filepath.Join(project, "huge.bin"))
		if err != nil {
			return err
		}
		block := make([]byte, 1e6)
		for i := range size {
			copy(block, source(i, 0))
			_, err := file.Write(block)
			errs = append(errs, err)
		}
		return errors.Join(append(errs, file.Close())...)
	}, []trial{idle}}
}

func millionShape() shape {
	return shape{"%d files", 1000000, func(project string, size int) error {
		return errors.Join(smallFiles(project, size, inFolders), declare(project, shipAll))
	}, []trial{idle, {"one edited", cook, editing(inFolders(7), "edit %d")}}}
}

// measure times a cold cook of a shape at one size, and then each trial.
func (s shape) measure(b *bench, size int) ([]figure, error) {
	project := b.fresh()
	store := project + ".store"
	if err := errors.Join(s.make(project, size), settle()); err != nil {
		return nil, err
	}
	plain := b.galleyIn(project, store, cook...)
	figures, err := b.race(1, nil, plain)
	for _, t := range s.trials {
		if err != nil {
			break
		}
		c, round := b.galleyIn(project, store, t.args...), 0
		c.before = func() error {
			if round++; t.change == nil {
				return b.do(plain) // so that the trial follows a usual cook
			}
			return t.change(project, round)
		}
		var timed []figure
		if err = b.do(c); err == nil {
			timed, err = b.race(b.repeats(3), nil, c)
		}
		figures = append(figures, timed...)
	}
	return figures, errors.Join(err, b.discard(project, store))
}

func (s shape) run(b *bench) error {
	tenth, err := s.measure(b, s.size/10)
	if err != nil {
		return err
	}
	whole, err := s.measure(b, s.size)
	if err != nil {
		return err
	}
	for i, t := range append([]trial{{title: "cold"}}, s.trials...) {
		fmt.Println(row{title: fmt.Sprintf(s.title, s.size) + ": " + t.title, galley: whole[i], peerName: "a tenth of it", peer: tenth[i], speed: 1.0 / 10})
	}
	return nil
}
