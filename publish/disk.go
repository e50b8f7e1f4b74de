package publish

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// A disk makes every change to an output folder, by paths relative to it.
type disk interface {
	io.Closer
	// create makes a file where there is none.
	create(path string, executable bool) (io.WriteCloser, error)
	setModified(path string, t time.Time) error
	mkdir(path string) error
	// move renames to a path at which there is nothing.
	move(from, to string) error
	// swap puts a staged file in the place of another at one stroke, and leaves that one where the first was.
	swap(staged, final string) error
	unlink(path string) error
}

func fileMode(executable bool) fs.FileMode {
	if executable {
		return 0o777
	}
	return 0o666
}

// A portableDisk is the path of the folder, with a final slash.
type portableDisk string

func (portableDisk) Close() error { return nil }

func (d portableDisk) create(path string, executable bool) (io.WriteCloser, error) {
	return os.OpenFile(string(d)+path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode(executable))
}

func (d portableDisk) setModified(path string, t time.Time) error {
	return os.Chtimes(string(d)+path, t, t)
}

func (d portableDisk) mkdir(path string) error { return os.Mkdir(string(d)+path, 0o777) }

func (d portableDisk) move(from, to string) error { return os.Rename(string(d)+from, string(d)+to) }

func (d portableDisk) unlink(path string) error { return os.Remove(string(d) + path) }

// swap loses the old file on a file system that has no hard links. Only undoing a failed publish needs it.
func (d portableDisk) swap(staged, final string) error {
	aside := staged + ".old"
	if os.Link(string(d)+final, string(d)+aside) != nil {
		return d.move(staged, final)
	}
	if err := d.move(staged, final); err != nil {
		return errors.Join(err, d.unlink(aside))
	}
	_ = d.move(aside, staged)
	return nil
}
