//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/galley/galley/internal/digest"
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

// standardUtilities returns a folder of links to the standard utilities. It outlives the Runner, because making it
// takes longer than a small cook. own is the Runner's folder.
func standardUtilities(scratch, own string) (string, error) {
	var found []string
	for _, name := range Utilities() {
		for _, candidate := range []string{"/usr/bin/" + name, "/bin/" + name, name} {
			if path, err := exec.LookPath(candidate); err == nil {
				found = append(found, path)
				break
			}
		}
	}
	shared := filepath.Join(scratch, "utilities-"+digest.Of([]byte(strings.Join(found, "\x00"))).String()[:12])
	if links, err := os.ReadDir(shared); err == nil && len(links) == len(found) {
		return shared, nil
	} else if err == nil {
		_ = os.RemoveAll(shared)
	}
	fresh := filepath.Join(own, "utilities")
	if err := os.Mkdir(fresh, 0o777); err != nil {
		return "", err
	}
	for _, path := range found {
		if err := os.Symlink(path, filepath.Join(fresh, filepath.Base(path))); err != nil {
			return "", err
		}
	}
	if os.Rename(fresh, shared) != nil { // another process was first
		return fresh, nil
	}
	return shared, nil
}
