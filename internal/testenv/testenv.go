// Package testenv finds what tests need from outside the repository. With GALLEY_CORPUS set, as in CI, whatever is
// missing fails the test; otherwise the test is skipped, saying why.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Strict reports whether a missing program is a failure.
func Strict() bool { return os.Getenv("GALLEY_CORPUS") != "" }

func missing(t testing.TB, what string) {
	t.Helper()
	if Strict() {
		t.Fatalf("%s is missing; .ci/install installs it", what)
	}
	t.Skipf("%s is missing; .ci/install installs it", what)
}

// Corpus returns the folder of third-party test content.
func Corpus(t testing.TB) string {
	t.Helper()
	if !Strict() {
		t.Skip("GALLEY_CORPUS is not set")
	}
	return os.Getenv("GALLEY_CORPUS")
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "the program "+name)
	}
	return path
}

// NodeModule returns the folder of an npm package, found through NODE_PATH.
func NodeModule(t testing.TB, name string) string {
	t.Helper()
	Program(t, "node")
	for _, modules := range filepath.SplitList(os.Getenv("NODE_PATH")) {
		if _, err := os.Stat(filepath.Join(modules, name)); err == nil {
			return filepath.Join(modules, name)
		}
	}
	missing(t, "the npm package "+name)
	return ""
}
