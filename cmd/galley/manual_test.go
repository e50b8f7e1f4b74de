package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

const repository = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyFolder returns a copy of a project, without what cooking it by hand has left there.
func copyFolder(t *testing.T, from string) string {
	t.Helper()
	to := t.TempDir()
	must(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"cooked", ".galley", "generated", "dist"}, name):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o777)
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, name), data, 0o777)
	}))
	return to
}

// A block is fenced code in a page.
type block struct {
	at, language, text string
	attributes         map[string]string // the key=value words after the language
}

func blocksOf(t *testing.T, page string) (list []block) {
	t.Helper()
	text := readPage(t, page)
	for _, m := range regexp.MustCompile("(?ms)^```(\\w*)([^\n]*)\n(.*?)^```$").FindAllStringSubmatchIndex(text, -1) {
		b := block{fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:m[0]], "\n")), text[m[2]:m[3]], text[m[6]:m[7]], map[string]string{}}
		for word := range strings.FieldsSeq(text[m[4]:m[5]]) {
			key, value, _ := strings.Cut(word, "=")
			b.attributes[key] = value
		}
		list = append(list, b)
	}
	return list
}

// pages returns the files that match some patterns, by their path in the repository.
func pages(t *testing.T, patterns ...string) (list []string) {
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(repository), pattern)
		if err != nil || found == nil {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		list = append(list, found...)
	}
	return list
}

// follow does in a folder what a page tells its reader to. A block marked file=PATH or append=PATH is written there. In
// a console block each line after "$ " is run, must fail exactly when the page shows an error, and must print the lines
// that the page shows, in order. In those, "…" stands for any text.
func follow(t *testing.T, page, dir string) {
	shell, commands := testenv.Program(t, "sh"), 0
	checkout, err := filepath.Abs(repository)
	must(t, err)
	env := append(os.Environ(), "GALLEY_CACHE_DIR="+t.TempDir(), "GALLEY_SRC="+checkout, "GOFLAGS=-buildvcs=false")
	for _, b := range blocksOf(t, page) {
		if name := b.attributes["file"] + b.attributes["append"]; name != "" {
			path, text := filepath.Join(dir, name), b.text
			if b.attributes["append"] != "" {
				old, err := os.ReadFile(path)
				must(t, err)
				text = string(old) + "\n" + text
			}
			must(t, os.MkdirAll(filepath.Dir(path), 0o777))
			must(t, os.WriteFile(path, []byte(text), 0o666))
		}
		if b.language != "console" {
			continue
		}
		for _, exchange := range strings.Split("\n"+b.text, "\n$ ")[1:] {
			line, want, _ := strings.Cut(exchange, "\n")
			command := exec.CommandContext(t.Context(), shell, "-c", line)
			command.Dir, command.Env = dir, env
			got, err := command.CombinedOutput()
			if (err != nil) != strings.Contains(want, "error:") || !prints(string(got), want) {
				t.Fatalf("%s: %s: %v, and it printed\n%s\nbut the page shows\n%s", b.at, line, err, got, want)
			}
			commands++
		}
	}
	if commands == 0 {
		t.Errorf("%s has no console block", page)
	}
}

func prints(got, want string) bool {
	pattern := ""
	for line := range strings.Lines(strings.TrimRight(want, "\n")) {
		pattern += "^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", "[^\n]*") + "$.*"
	}
	return regexp.MustCompile("(?ms)" + pattern).MatchString(got)
}

func TestTutorial(t *testing.T) {
	t.Parallel()
	follow(t, "docs/tutorial.md", t.TempDir())
}

func TestExamples(t *testing.T) {
	checkout, err := filepath.Abs(repository)
	must(t, err)
	for _, name := range []string{"town", "large", "release", "scripted", "make", "studio", "three-live"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := copyFolder(t, filepath.Join(repository, "examples", name))
			// The copy is outside the module, so a workspace lends Galley to its Go code.
			must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example\ngo 1.26.0\n"), 0o666))
			must(t, os.WriteFile(filepath.Join(dir, "go.work"), fmt.Appendf(nil, "go 1.26.0\nuse .\nuse %q\n", checkout), 0o666))
			follow(t, "examples/"+name+"/README.md", dir)
		})
	}
}
