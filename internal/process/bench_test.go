//go:build unix

package process

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/galley/galley/internal/digest"
)

func benchmarkSource(b *testing.B) (string, digest.Digest) {
	path, data := filepath.Join(b.TempDir(), "source"), make([]byte, 4500)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		b.Fatal(err)
	}
	return path, digest.Of(data)
}

// BenchmarkBareCopy is the floor for BenchmarkCopy.
func BenchmarkBareCopy(b *testing.B) {
	source, _ := benchmarkSource(b)
	var count atomic.Int64
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			pid, err := syscall.ForkExec("/bin/cp", []string{"cp", source, fmt.Sprint(source, count.Add(1))}, &syscall.ProcAttr{Env: new(Spec).Environment()})
			if err == nil {
				_, err = syscall.Wait4(pid, nil, 0, nil)
			}
			if err != nil {
				b.Error(err)
			}
		}
	})
}

func BenchmarkCopy(b *testing.B) {
	source, d := benchmarkSource(b)
	r := NewRunner(Options{Scratch: b.TempDir(), Project: filepath.Dir(source)})
	defer r.Close()
	var count atomic.Int64
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			n := count.Add(1)
			dir, name := fmt.Sprint("d", n/100), fmt.Sprint("f", n)
			spec := Spec{
				Dir: dir, Argv: []string{"cp", name, name + ".out"}, Program: "/bin/cp",
				Inputs: []Input{{Path: dir + "/" + name, Source: source, Digest: d, Size: 4500}}, Outs: []string{dir + "/" + name + ".out"},
			}
			if _, err := r.Run(b.Context(), spec, func(Output) error { return nil }); err != nil {
				b.Error(err)
			}
		}
	})
}
