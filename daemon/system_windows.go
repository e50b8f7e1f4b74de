package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

func socketFolder() string { return filepath.Join(os.Getenv("LocalAppData"), "galley-daemon") }

// checkPrivate relies on the access list that the folder inherits from the user's profile.
func checkPrivate(folder string) error {
	if !filepath.IsAbs(folder) {
		return errors.New("LocalAppData is not set")
	}
	return nil
}

func swapUmask(int) int { return 0 }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
