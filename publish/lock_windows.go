package publish

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

const hasExecutableBit = false

// Lock waits for its turn to write in a folder, by opening a file that nobody may share and that the system deletes
// however the process ends.
func Lock(dir string) (io.Closer, error) {
	path := filepath.Join(dir, lockFile)
	wide, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const pause, patience = 10 * time.Millisecond, 100
	for denied := 0; ; time.Sleep(pause) {
		handle, err := windows.CreateFile(wide, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
		switch {
		case err == nil:
			return os.NewFile(uintptr(handle), path), nil
		case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		case errors.Is(err, windows.ERROR_ACCESS_DENIED) && denied < patience: // the answer while a file is being deleted
			denied++
		default:
			return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
		}
	}
}

// unshared is never sure here: a FileInfo does not count links.
func unshared(fs.FileInfo) bool { return false }
