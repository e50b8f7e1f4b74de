package process

import "golang.org/x/sys/unix"

const memoryFolder = "/dev/shm"

// memoryHasRoom reports whether memoryFolder is in memory, can hold programs, and has a gigabyte free.
func memoryHasRoom() bool {
	var fs unix.Statfs_t
	return unix.Statfs(memoryFolder, &fs) == nil && fs.Type == unix.TMPFS_MAGIC && fs.Flags&unix.ST_NOEXEC == 0 &&
		fs.Bavail*uint64(fs.Bsize) >= 1<<30
}
