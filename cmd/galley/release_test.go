package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

func TestReleaseArchiveCooks(t *testing.T) {
	for _, program := range []string{"bash", "tar", "shasum"} {
		testenv.Program(t, program)
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not start a shell script as a program")
	}
	t.Parallel()
	dist, name := t.TempDir(), "galley-v1.2.3-"+runtime.GOOS+"-"+runtime.GOARCH
	run := func(program string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		// Trimming paths would compile every dependency again.
		command.Env = append(os.Environ(), "DIST="+dist, "GOFLAGS=-trimpath=false -buildvcs=false")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
		return string(output)
	}
	run(repository+"/scripts/release.sh", "v1.2.3", runtime.GOOS+"/"+runtime.GOARCH)
	run("tar", "-C", dist, "-xzf", filepath.Join(dist, name+".tar.gz"))
	galley := filepath.Join(dist, name, "galley")
	if got := run(galley, "--version"); got != "galley version v1.2.3\n" {
		t.Errorf("the version is %q", got)
	}
	if got := run(galley, "-C", copyFolder(t, repository+"/examples/town"), "test", "--no-cache"); !strings.Contains(got, "ok    //playtest:evening") {
		t.Errorf("the playtest printed %s", got)
	}
	if licences, err := os.ReadFile(filepath.Join(dist, name, "THIRD-PARTY.txt")); !strings.Contains(string(licences), "== go.starlark.net") {
		t.Errorf("the archive lacks the licence of Starlark: %v", err)
	}
}
