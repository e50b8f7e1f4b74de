//go:build unix && !(linux && (amd64 || arm64))

package stamp

import "golang.org/x/sys/unix"

const folderFlags = unix.O_RDONLY

func statAt(fd int, name []byte, st *unix.Stat_t) error {
	return unix.Fstatat(fd, string(name[:len(name)-1]), st, 0)
}
