//go:build unix

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/cache/remote/remotetest"
	"github.com/galley/galley/internal/testenv"
)

const teamBuild = `
command(name = "draft", srcs = ["words.txt"], outs = ["draft.txt"], cmd = "tr a-z A-Z < $in > $out; echo DRAFT-MARK >> $out")
command(name = "final", srcs = [":draft"], outs = ["final.txt"], cmd = "head -n 1 $in > $out; echo FINAL-MARK | tr A-Z a-z >> $out; pwd",
        version_cmd = "echo 1")
command(name = "parts", srcs = ["words.txt"], outs = ["parts/"], cmd = ["split", "-b", "5", "$in", "parts/"])
command_pass(name = "twice", cmd = "cat $in $in > $out")
assets(name = "notes", srcs = glob(["*.note"]), pipeline = [":twice"])
assets(name = "art", srcs = ["wall.png", "wall.gltf"], pipeline = "resize-textures{max=64}")
cook_rule(name = "ship", assets = [":final", ":parts", ":notes", ":art"], rule = ALWAYS_COOK)
`

// A checkout is a fresh copy of one project, with an empty store of its own.
type checkout struct {
	t           *testing.T
	root, store string
}

func newCheckout(t *testing.T) checkout {
	picture := image.NewRGBA(image.Rect(0, 0, 400, 400))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var wall bytes.Buffer
	err := png.Encode(&wall, picture)
	files := map[string]string{"PROJECT.galley": "", "BUILD": teamBuild, "words.txt": "some words\nand more\n", "wall.png": wall.String(),
		"wall.gltf": `{"asset": {"version": "2.0"}, "images": [{"uri": "data:image/png;base64,` + base64.StdEncoding.EncodeToString(wall.Bytes()) + `"}]}`}
	for i := range 20 {
		files[fmt.Sprint(i, ".note")] = fmt.Sprintln("note", i)
	}
	c := checkout{t, t.TempDir(), t.TempDir()}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.root, name), []byte(text), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c checkout) command(args ...string) *exec.Cmd {
	cmd := exec.Command("galley", append(args, "-C", c.root, "--cache-dir", c.store)...)
	cmd.Env = append(os.Environ(), "GALLEY_CONFIG="+os.DevNull)
	return cmd
}

// A cooking is what a successful cook did.
type cooking struct {
	Ran      []struct{ Asset, Step string }
	Warnings []struct{ Message string }
	log      string
	files    map[string]string
}

func (c checkout) cook(args ...string) (done cooking) {
	c.t.Helper()
	var log strings.Builder
	cmd := c.command(append([]string{"cook", "--json"}, args...)...)
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &done, json.MatchCaseInsensitiveNames(true))
	}
	if done.log = log.String() + string(out); err != nil {
		c.t.Fatalf("%v\n%s", err, done.log)
	}
	done.files = filesUnder(c.t, filepath.Join(c.root, "cooked", "default-development"))
	return done
}

func filesUnder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".galley-publish") {
			data, err := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
			return err
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func holds(t *testing.T, dir, text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(filesUnder(t, dir))), func(data string) bool { return strings.Contains(data, text) })
}

func (got cooking) require(t *testing.T, want cooking, warnings int) {
	t.Helper()
	if !maps.Equal(got.files, want.files) || len(got.Warnings) != len(want.Warnings)+warnings {
		t.Errorf("the outputs differ from a local cook's, or there are not %d more warnings:\n%s", warnings, got.log)
	}
}

func startServer(t *testing.T, program string) (server *remotetest.Server, dir string) {
	testenv.Program(t, program)
	dir = t.TempDir()
	server, err := remotetest.Start(program, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return server, dir
}

func startProxy(t *testing.T, server *remotetest.Server, faults remotetest.Faults) *remotetest.Server {
	proxy, err := server.Proxy(faults)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Kill)
	return proxy
}

func TestRemoteCache(t *testing.T) {
	for _, program := range []string{remotetest.BuildBox, remotetest.Nginx} {
		t.Run(program, func(t *testing.T) {
			server, _ := startServer(t, program)
			local := newCheckout(t).cook()
			newCheckout(t).cook("--remote-cache", server.URL()).require(t, local, 0)
			ci := newCheckout(t).cook("--remote-cache", server.URL(), "--remote-upload")
			if ci.require(t, local, 0); len(ci.Ran) != len(local.Ran) {
				t.Errorf("a cook without --remote-upload wrote to the cache:\n%s", ci.log)
			}

			fresh := newCheckout(t)
			warm := fresh.cook("--remote-cache", server.URL(), "--remote-header", "x-token: hunter2", "--trace", "trace.json")
			warm.require(t, local, 0)
			for _, ran := range warm.Ran {
				if ran.Step != "read" && ran.Step != "scan" {
					t.Errorf("%v ran behind a warm cache", ran)
				}
			}
			if holds(t, fresh.store, "AND MORE") {
				t.Error("an intermediate that nothing needs was fetched")
			}
			if strings.Contains(warm.log, "hunter2") || holds(t, fresh.store, "hunter2") || holds(t, fresh.root, "hunter2") {
				t.Error("a secret was written down")
			}

			corrupting := startProxy(t, server, remotetest.Faults{Corrupt: []byte("final-mark")})
			newCheckout(t).cook("--remote-cache", corrupting.URL()).require(t, local, 1)

			// The intermediate is needed after all, when the server is gone.
			server.Kill()
			edited := newCheckout(t)
			for _, c := range []checkout{fresh, edited} {
				if err := os.WriteFile(filepath.Join(c.root, "BUILD"), []byte(strings.Replace(teamBuild, "-n 1", "-n 2", 1)), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			fresh.cook("--remote-cache", server.URL(), "--strict").require(t, edited.cook(), 1)
		})
	}
}

func TestEveryCommandUsesTheCacheAndWarnsOnce(t *testing.T) {
	server, _ := startServer(t, remotetest.Nginx)
	newCheckout(t).cook("--remote-cache", server.URL(), "--remote-upload")
	for warnings := range 2 {
		for _, args := range []string{"ls", "why :final", "graph", "diff", "report", "pack"} {
			c := newCheckout(t)
			out, err := c.command(append(strings.Fields(args), "--remote-cache", server.URL())...).CombinedOutput()
			if args == "ls" && warnings == 0 && holds(t, c.store, "note 7\nnote 7") {
				t.Error("ls downloaded an output that it does not read")
			}
			if ran := bytes.Contains(out, []byte("command //:draft")); err != nil || ran != (warnings > 0) || bytes.Count(out, []byte("the remote cache at")) != warnings {
				t.Errorf("%s: %v; want %d warnings, and commands to run only with one:\n%s", args, err, warnings, out)
			}
		}
		server.Kill()
	}
}

func TestWorkerChecksAProgramNamedByItsPath(t *testing.T) {
	server, dir := startServer(t, remotetest.BuildBox)
	c, tool, text := newCheckout(t), filepath.Join(t.TempDir(), "tool"), []byte("#!/bin/sh\necho made\n")
	build := fmt.Sprintf(`command("a", "%s > $out", ["a.txt"])`+"\n"+`cook_rule("all", [":a"], ALWAYS_COOK)`, tool)
	if err := errors.Join(os.WriteFile(tool, text, 0o777), os.WriteFile(filepath.Join(c.root, "BUILD"), []byte(build), 0o666)); err != nil {
		t.Fatal(err)
	}
	done := c.cook("--remote-exec", server.URL())
	if done.files["a.txt"] != "made\n" || len(done.Warnings) > 0 || !holds(t, dir, fmt.Sprintf("find_program %x", sha256.Sum256(text))) {
		t.Errorf("the worker was not told to check the program:\n%s", done.log)
	}
}

func TestEvictedBlobsRerunTheirProducers(t *testing.T) {
	server, dir := startServer(t, remotetest.Nginx)
	local := newCheckout(t).cook("--remote-cache", server.URL(), "--remote-upload")
	if err := os.RemoveAll(filepath.Join(dir, "data", "cas")); err != nil {
		t.Fatal(err)
	}
	newCheckout(t).cook("--remote-cache", server.URL()).require(t, local, 0)
}

func TestRemoteExecution(t *testing.T) {
	for _, program := range []string{remotetest.BuildBox, remotetest.Justbuild} {
		t.Run(program, func(t *testing.T) {
			server, dir := startServer(t, program)
			local := newCheckout(t).cook()
			far := newCheckout(t).cook("--remote-exec", server.URL(), "--remote-jobs", "4")
			if far.require(t, local, 0); !strings.Contains(far.log, dir) {
				t.Errorf("the command did not print a folder of the worker:\n%s", far.log)
			}
			for _, name := range []string{"wall.png", "wall.glb"} {
				image := local.files[name][strings.Index(local.files[name], "\x89PNG"):]
				if !holds(t, dir, image[:1000]) {
					t.Errorf("the image of %s was not resized on the farm", name)
				}
			}
		})
	}
}

func TestServerKilledInMidCook(t *testing.T) {
	for _, c := range [][2]string{{remotetest.BuildBox, "--remote-exec"}, {remotetest.BuildBox, "--remote-cache"}, {remotetest.Nginx, "--remote-cache"}} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			server, _ := startServer(t, c[0])
			local := newCheckout(t).cook("--remote-cache", server.URL(), "--remote-upload")
			proxy := startProxy(t, server, remotetest.Faults{Budget: 3000, Spent: server.Kill})
			newCheckout(t).cook(c[1], proxy.URL()).require(t, local, 1)
		})
	}
}

func TestRemoteSettingsComeFromFlagsThenVariablesThenTheUsersFile(t *testing.T) {
	c := newCheckout(t)
	config := filepath.Join(t.TempDir(), "config")
	for _, step := range []struct{ file, variable, flag, want string }{
		{"\ufeff# ours\r\nremote-exec = http://farm\r\n", "", "", "must be a grpc://"},
		{"remote-exec = http://farm", "GALLEY_REMOTE_EXEC=grpc://farm/main", "", "takes no path"},
		{"", "GALLEY_REMOTE_EXEC=grpc://farm/main", "--remote-exec=farm", "must be a URL"},
		{"remote-jobs =\nRemote-Exec = \"http://farm\"", "", "", "must be a grpc://"},
		{"\xff\xfe" + strings.Join(strings.Split("remote-exec=http://farm\n", ""), "\x00") + "\x00", "", "", "must be a grpc://"},
		{"remote-exce = x", "", "", `did you mean "remote-exec"?`},
		{"remote-jobs = hunter2", "", "", "not a valid int"},
	} {
		cmd := c.command(append([]string{"cook"}, strings.Fields(step.flag)...)...)
		cmd.Env = append(append(cmd.Env, strings.Fields(step.variable)...), "GALLEY_CONFIG="+config)
		if err := os.WriteFile(config, []byte(step.file), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !bytes.Contains(out, []byte(step.want)) || bytes.Contains(out, []byte("hunter2")) {
			t.Errorf("%+v: %s, %s", step, cmd.ProcessState, out)
		}
	}
}

func TestCacheCommands(t *testing.T) {
	c := newCheckout(t)
	local := c.cook()
	run := func(status int, want string, args ...string) {
		t.Helper()
		cmd := c.command(append([]string{"cache"}, args...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) {
			t.Errorf("cache %s: %s, %s", args, cmd.ProcessState, out)
		}
	}
	run(0, "in 1 pack", "stats")
	for name, data := range filesUnder(t, c.store) {
		if err := os.WriteFile(filepath.Join(c.store, name), []byte(strings.Replace(data, "AND MORE", "AND LESS", 1)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run(1, "1 damaged record", "verify")
	run(0, "in 1 pack", "verify")
	run(2, "is not a size", "gc", "--size", "big")
	run(0, "0 results and 0 blobs", "gc", "--size", "0")
	if err := os.RemoveAll(filepath.Join(c.root, "cooked")); err != nil {
		t.Fatal(err)
	}
	c.cook().require(t, local, 0)
}
