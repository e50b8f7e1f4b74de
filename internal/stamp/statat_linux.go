//go:build amd64 || arm64

package stamp

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const folderFlags = unix.O_PATH

// statAt passes the name as it lies in the table: the library would copy each one to end it with a zero.
func statAt(fd int, name []byte, st *unix.Stat_t) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_NEWFSTATAT, uintptr(fd), uintptr(unsafe.Pointer(&name[0])),
		uintptr(unsafe.Pointer(st)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
