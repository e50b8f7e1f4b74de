//go:build unix

package daemon

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// socketFolder depends on no variable, so that an editor and a shell find the same daemon.
func socketFolder() string { return "/tmp/galley-" + strconv.Itoa(os.Geteuid()) }

func checkPrivate(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s must be a folder that only you can enter\n  help: remove it", folder)
	}
	return nil
}

func swapUmask(mask int) int { return syscall.Umask(mask) }

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
