package cache

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/galley/galley/internal/digest"
)

func TestDamageIsFoundAndHealed(t *testing.T) {
	const steps = 80 // enough for a mapped index
	for seed := range uint64(60) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		fill(t, dir, 0, steps)
		running := Open(dir)
		requireSteps(t, running, 0, 1)
		files, _ := filesOf(t, dir)
		path := files[len(files)-1] // the pack
		if seed%5 == 0 {
			path = files[random.IntN(len(files))]
		}
		data, err := os.ReadFile(path)
		must(t, err)
		at := random.IntN(len(data))
		if seed%2 == 0 {
			at = len(data) - 1 - random.IntN(5000) // the index and footer
		}
		switch seed % 3 {
		case 0:
			data[at] ^= 1 << random.IntN(8)
		case 1:
			data = data[:at]
		case 2:
			data = slices.Delete(data, at, at+1)
		}
		must(t, os.WriteFile(path, data, 0o666))
		for n := range steps {
			hasStep(t, running, n)
		}
		must(t, running.Close())

		s := Open(dir)
		for n := range steps {
			if !hasStep(t, s, n) {
				must(t, storeStep(s, n))
			}
		}
		must(t, s.Close())
		s = Open(dir)
		requireSteps(t, s, 0, steps)
		_, err = s.Verify()
		if again, _ := s.Verify(); err != nil || again != 0 {
			t.Fatalf("seed %d: %d records are damaged after a repair (%v)", seed, again, err)
		}
		must(t, s.Close())
	}
}

func TestVerifyRemovesOnlyTheDamage(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 16)
	files, _ := filesOf(t, dir)
	for _, path := range files { // one loose blob and one pack
		data, _ := os.ReadFile(path)
		data[headerSize] ^= 1
		must(t, os.WriteFile(path, data, 0o666))
	}
	s := open(t, dir)
	if damaged, err := s.Verify(); damaged != 2 || err != nil {
		t.Errorf("Verify() = %d, %v", damaged, err)
	}
	if s.Has(digest.Of(blobOf(0))) || s.Has(digest.Of(blobOf(15))) {
		t.Error("a damaged blob is still listed")
	}
	requireSteps(t, s, 1, 15)
}

// TestChildProcess is the other process of the tests below.
func TestChildProcess(t *testing.T) {
	dir := os.Getenv("GALLEY_TEST_STORE")
	if dir == "" {
		t.Skip("runs only as a child")
	}
	from, _ := strconv.Atoi(os.Getenv("GALLEY_TEST_FROM"))
	s := open(t, dir)
	for n := from; n < from+100; n++ {
		must(t, storeStep(s, n))
		if os.Getenv("GALLEY_TEST_HANG") == "" && n%4 == 3 {
			must(t, s.Flush(dir))
		}
	}
	if os.Getenv("GALLEY_TEST_HANG") != "" {
		s.drain()
		fmt.Println("written")
		_, _ = os.Stdin.Read(make([]byte, 1))
	}
}

func child(dir string, from int, env ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^TestChildProcess$")
	cmd.Env = append(append(os.Environ(), env...), "GALLEY_TEST_STORE="+dir, fmt.Sprint("GALLEY_TEST_FROM=", from))
	return cmd
}

func TestKilledProcessLeavesItsWork(t *testing.T) {
	dir := t.TempDir()
	cmd := child(dir, 0, "GALLEY_TEST_HANG=1")
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(t, errors.Join(inErr, outErr, cmd.Start()))
	_, err := bufio.NewReader(out).ReadString('\n')
	must(t, errors.Join(err, cmd.Process.Kill()))
	_ = cmd.Wait()
	requireSteps(t, open(t, dir), 0, 100)
	if locks, _ := filepath.Glob(filepath.Join(dir, "*", packFolder, "*"+lockExt)); len(locks) > 0 {
		t.Errorf("locks are left: %v", locks)
	}
}

func TestProcessesAndGoroutinesShareAStoreWithACollection(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	var all sync.WaitGroup
	for i := range 3 {
		all.Go(func() {
			if out, err := child(dir, i*100).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
		all.Go(func() {
			for n := 300 + i*50; n < 350+i*50; n++ {
				err := storeStep(s, n)
				if n%10 == 0 {
					err = errors.Join(err, s.Flush(dir), s.Collect(1<<30))
				}
				if err != nil || !hasStep(t, s, n) {
					t.Errorf("step %d was not stored: %v", n, err)
				}
			}
		})
	}
	all.Wait()
	must(t, s.Close())
	requireSteps(t, open(t, dir), 0, 450)
}

func FuzzPack(f *testing.F) {
	dir := f.TempDir()
	fill(f, dir, 0, 3)
	files, _ := filesOf(f, dir)
	whole, err := os.ReadFile(files[0])
	must(f, err)
	f.Add(whole)
	f.Add(whole[:len(whole)/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		s := open(t, dir)
		must(t, os.MkdirAll(s.path(packFolder), 0o777))
		must(t, os.WriteFile(s.path(packFolder, "a"+packExt), data, 0o666))
		for n := range 3 {
			hasStep(t, s, n)
		}
		_, err := s.Verify()
		must(t, errors.Join(err, s.Collect(500)))
	})
}
