package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/galley/galley/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"galley": main}) }

// TestScripts runs each behaviour in testdata/script through the binary. A script's project is $WORK, unless it keeps
// that in a subfolder. Besides the usual commands it has:
//
//	ran [ASSET:STEP...]        the last "galley cook --json" ran exactly these steps
//	ships DIR [PATH...]        an output folder holds exactly these files, and its manifest
//	clean DIR [FLAGS...]       an output folder equals a cook with these flags from an empty store
//	[!] trace TEXT DIR         some name or byte under DIR holds the text
//	write FILE TEXT            the file holds the text and a newline
//	replace FILE OLD NEW       edit a file
//	status N COMMAND...        the command exits with status N
//
// The conditions [corpus] and [has:PROGRAM] are false where something is missing, and fail under GALLEY_CORPUS.
func TestScripts(t *testing.T) { testscript.Run(t, scriptParams()) }

func scriptParams() testscript.Params {
	return testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("GALLEY_CACHE_DIR", filepath.Join(env.WorkDir, ".store"))
			env.Setenv("GALLEY_CORPUS", os.Getenv("GALLEY_CORPUS"))
			env.Setenv("NODE_PATH", os.Getenv("NODE_PATH"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Condition: func(condition string) (bool, error) {
			if condition == "corpus" {
				return testenv.Strict(), nil
			}
			_, err := exec.LookPath(strings.TrimPrefix(condition, "has:"))
			if !testenv.Strict() {
				return err == nil, nil
			}
			return true, err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ran": ran, "ships": ships, "clean": clean, "trace": trace, "write": write, "replace": replace, "status": status,
			"checks": checks, "pictures": pictures,
		},
	}
}

func sameList(ts *testscript.TestScript, what string, got, want []string) {
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		ts.Fatalf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func ran(ts *testscript.TestScript, _ bool, want []string) {
	var result struct {
		Ran []struct{ Asset, Step string }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result, json.MatchCaseInsensitiveNames(true)))
	var got []string
	for _, step := range result.Ran {
		got = append(got, step.Asset+":"+step.Step)
	}
	sameList(ts, "the steps that ran", got, want)
}

// readTree returns the content of every regular file under a folder, by its path from there. It follows no link: tests
// damage what it lists.
func readTree(dir string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
}

func tree(ts *testscript.TestScript, dir string) map[string][]byte {
	files, err := readTree(ts.MkAbs(dir))
	ts.Check(err)
	return files
}

func ships(ts *testscript.TestScript, _ bool, args []string) {
	sameList(ts, "the files of "+args[0], slices.Collect(maps.Keys(tree(ts, args[0]))), append(args[1:], "galley-manifest.json"))
}

func clean(ts *testscript.TestScript, _ bool, args []string) {
	fresh, err := os.MkdirTemp("", "clean")
	ts.Check(err)
	defer os.RemoveAll(fresh)
	ts.Check(ts.Exec("galley", append([]string{"cook", "-q", "--no-cache", "--out", fresh}, args[1:]...)...))
	got, want := tree(ts, args[0]), tree(ts, fresh)
	sameList(ts, "the files of "+args[0], slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	for path := range want {
		if !bytes.Equal(got[path], want[path]) {
			ts.Fatalf("%s differs from a clean cook:\n got %.300q\nwant %.300q", path, got[path], want[path])
		}
	}
}

func trace(ts *testscript.TestScript, negated bool, args []string) {
	for path, data := range tree(ts, args[1]) {
		if strings.Contains(path, args[0]) || bytes.Contains(data, []byte(args[0])) {
			if negated {
				ts.Fatalf("%s holds %q", path, args[0])
			}
			return
		}
	}
	if !negated {
		ts.Fatalf("nothing under %s holds %q", args[1], args[0])
	}
}

func write(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(args[1]+"\n"), 0o666))
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o666))
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok { //nolint:errorlint // Exec returns it bare
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
