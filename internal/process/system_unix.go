//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func shell() (string, error) { return "/bin/sh", nil }

func systemEnvironment(*workspace) []string { return nil }

// openFile is os.OpenFile without the five system calls that try to add the file to Go's poller.
func openFile(path string, flag int, mode os.FileMode) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, flag|syscall.O_CLOEXEC, uint32(mode))
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// holdForks keeps programs from starting until the result is called. One that started while an executable file was
// being written would hold it open for a moment, and nobody could run the file until then.
func holdForks() (release func()) {
	syscall.ForkLock.RLock()
	return syscall.ForkLock.RUnlock
}

// retryBusy calls start again while something still has the program open for writing, for about a second.
func retryBusy(start func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := start(); !errors.Is(err, syscall.ETXTBSY) || pause > time.Second/2 {
			return err
		}
		time.Sleep(pause)
	}
}

// standardUtilities makes a folder of links to the standard utilities below a folder, and returns it.
func standardUtilities(below string) (string, error) {
	folder := filepath.Join(below, "utilities")
	if err := os.Mkdir(folder, 0o777); err != nil {
		return "", err
	}
	for _, name := range Utilities() {
		path := "/usr/bin/" + name
		if syscall.Access(path, unix.X_OK) != nil {
			if path = "/bin/" + name; syscall.Access(path, unix.X_OK) != nil {
				path, _ = exec.LookPath(name)
			}
		}
		if filepath.IsAbs(path) {
			if err := os.Symlink(path, folder+"/"+name); err != nil {
				return "", err
			}
		}
	}
	return folder, nil
}
