//go:build unix

package publish

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

const hasExecutableBit = true

// Lock waits for its turn to write in a folder. It locks the folder itself, so nothing is left behind. The error is
// fs.ErrNotExist if the writer before it removed the folder.
func Lock(dir string) (io.Closer, error) {
	l := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if err := l.Lock(); err != nil {
		return nil, err
	}
	locked, err := l.Stat()
	if now, _ := os.Stat(dir); err == nil && !os.SameFile(locked, now) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// unshared reports whether writing to a file changes it under no other name.
func unshared(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.Mode().IsRegular() && stat.Nlink == 1
}
