package builtin

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

// TestNoMultiplyAddIsFused reads the code that is compiled for arm64, where fusing would round otherwise than on amd64.
func TestNoMultiplyAddIsFused(t *testing.T) {
	if !*full {
		t.Skip("it compiles for another processor; run with -full")
	}
	build := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "build", "-gcflags=-S", "../mesh", "../texture/...", "../atlas")
	build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	listing, err := build.CombinedOutput()
	if err != nil || !regexp.MustCompile(`\tFMUL[SD]\t`).Match(listing) {
		t.Fatalf("no listing with a multiplication in it: %v\n%.500s", err, listing)
	}
	for _, found := range regexp.MustCompile(`\((\S+)\)\tFN?M(?:ADD|SUB)[SD]\t`).FindAllSubmatch(listing, -1) {
		t.Errorf("%s: a product is fused into a sum; convert it first, as in float64(a*b)", found[1])
	}
}
