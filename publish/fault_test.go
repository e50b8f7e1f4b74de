package publish

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/galley/galley/manifest"
)

// A faultyDisk calls fault before each change, and fails with what that returns.
type faultyDisk struct {
	disk
	fault func() error
}

func (d faultyDisk) try(change func() error) error {
	if err := d.fault(); err != nil {
		return err
	}
	return change()
}

func (d faultyDisk) mkdir(path string) error {
	return d.try(func() error { return d.disk.mkdir(path) })
}
func (d faultyDisk) move(a, b string) error { return d.try(func() error { return d.disk.move(a, b) }) }
func (d faultyDisk) swap(a, b string) error { return d.try(func() error { return d.disk.swap(a, b) }) }
func (d faultyDisk) unlink(path string) error {
	return d.try(func() error { return d.disk.unlink(path) })
}

func (d faultyDisk) create(path string, executable bool) (io.WriteCloser, error) {
	if err := d.fault(); err != nil {
		return nil, err
	}
	file, err := d.disk.create(path, executable)
	return faultyFile{file, d.fault}, err
}

type faultyFile struct {
	io.WriteCloser
	fault func() error
}

// Write may fail half way.
func (f faultyFile) Write(data []byte) (int, error) {
	n, err := f.WriteCloser.Write(data[:len(data)/2])
	if err = errors.Join(err, f.fault()); err != nil {
		return n, err
	}
	rest, err := f.WriteCloser.Write(data[n:])
	return n + rest, err
}

type scenario struct {
	run  func(*Folder) (Changes, error)
	want tree
}

func updating(edit tree) scenario {
	return scenario{func(f *Folder) (Changes, error) { return f.Update(edit.release().Files, content, []byte("new")) }, before.with(edit)}
}

// atEveryStep runs each kind of publish on each disk, once for every change that it makes, with fault called there.
func atEveryStep(t *testing.T, test func(x fixture, s scenario, run func(fault func() error) error)) {
	disks := map[string]func(string) (disk, error){
		"native": openDisk,
		"portable": func(dir string) (disk, error) {
			_, err := os.Stat(dir)
			return portableDisk(dir + "/"), err
		},
	}
	for name, s := range map[string]scenario{
		"replace": {func(f *Folder) (Changes, error) { return f.Replace(after.release(), content, []byte("new")) }, after},
		"merge": {func(f *Folder) (Changes, error) {
			return f.Merge(tree{"edit": "x", "new/a": "y"}.release(), nil, content, false)
		}, before.with(tree{"edit": "x", "new/a": "y"})},
		"patch":  updating(tree{"edit": "x"}),
		"splice": updating(tree{"edit": "a longer text", "kept/a": "y"}),
	} {
		for diskName, open := range disks {
			t.Run(name+"/"+diskName, func(t *testing.T) {
				for step, reached := int64(1), true; reached; step++ {
					x := newFixture(t)
					x.replace(before)
					var calls atomic.Int64
					test(x, s, func(fault func() error) error {
						f := x.open()
						f.openDisk = func(dir string) (disk, error) {
							d, err := open(dir)
							return faultyDisk{d, func() error {
								if calls.Add(1) != step {
									return nil
								}
								return fault()
							}}, err
						}
						_, err := s.run(f)
						return err
					})
					if reached = calls.Load() >= step; !reached && step < 5 {
						t.Fatalf("only %d changes went through the disk", calls.Load())
					}
				}
			})
		}
	}
}

func TestFailureLeavesTheFolderAsItWas(t *testing.T) {
	atEveryStep(t, func(x fixture, s scenario, run func(func() error) error) {
		if err := run(func() error { return syscall.ENOSPC }); err != nil {
			if !errors.Is(err, syscall.ENOSPC) {
				x.Fatal(err)
			}
			x.holds(before.published())
			_, err = s.run(x.open())
			x.must(err)
		}
		x.holds(s.want.published())
	})
}

// A copy of the folder in mid-publish is what a kill at that moment would leave, with the state folder gone too.
func TestInterruptedPublishIsCleanedUp(t *testing.T) {
	atEveryStep(t, func(x fixture, s scenario, run func(func() error) error) {
		killed, copied := newFixture(x.TB), false
		x.must(run(func() error {
			// Other workers may remove a staged file during the copy.
			for !copied {
				copied = errors.Join(os.RemoveAll(killed.dir), os.CopyFS(killed.dir, os.DirFS(x.dir))) == nil
			}
			return nil
		}))
		if !copied {
			return
		}
		for path, text := range killed.read() {
			if !reserved(path) && !strings.HasSuffix(path, "/") && text != before[path] && text != s.want[path] {
				x.Fatalf("%s holds %q", path, text)
			}
		}
		_, err := manifest.Read(killed.at(manifest.Name))
		x.must(err)
		next := tree{"same": "1", "edit": "2", "other": "z"}
		killed.put(tree{"mine": "mine"})
		killed.replace(next)
		killed.holds(next.published().with(tree{"mine": "mine"}))
	})
}

func TestNoteOutlivesAFailedRecovery(t *testing.T) {
	x := newFixture(t)
	x.replace(tree{"a": "1"})
	x.put(tree{"a": "half done", "debug/b": "2", notePath: "a\x00debug/b\x00../outside\x00torn", "torn": "mine"})
	_, err := x.open().Replace(after.release(), func(manifest.File, io.Writer) error { return io.ErrUnexpectedEOF }, nil)
	x.fails(err, "unexpected EOF")
	_, err = x.open().Merge(tree{"c": "3"}.release(), nil, content, false)
	x.must(err)
	x.holds(tree{"c": "3"}.published().with(tree{"torn": "mine"}))
}
