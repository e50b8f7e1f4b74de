package cache

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// A limit on the size of files makes writes fail part-way, as a full disk does.
func TestFullDiskIsAnErrorAndNoDamage(t *testing.T) {
	if os.Getenv("GALLEY_TEST_FULL") == "" { // in a process of its own, since the limit would hit the test's log too
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "GALLEY_TEST_FULL=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	dir := t.TempDir()
	s := open(t, dir)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100000, Max: usual.Max}))
	var failed []int
	for n := range 400 {
		if storeStep(s, n) != nil {
			failed = append(failed, n)
		}
	}
	flushErr := s.Flush(dir)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if len(failed) <= 400/16 || flushErr == nil {
		t.Fatalf("%d writes failed, and Flush returned %v", len(failed), flushErr)
	}
	for _, n := range failed {
		must(t, storeStep(s, n))
	}
	must(t, s.Close())
	s = open(t, dir)
	requireSteps(t, s, 0, 400)
	if damaged, err := s.Verify(); damaged != 0 || err != nil {
		t.Errorf("Verify() = %d, %v", damaged, err)
	}
}
