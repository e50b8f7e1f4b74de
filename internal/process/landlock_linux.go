package process

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// landlockVersion returns the kernel's version of the Landlock interface, or 0 if it has none.
var landlockVersion = sync.OnceValue(func() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
})

// Sandboxed reports whether this system confines programs beyond giving them a private root. The first version of
// Landlock does not count: it forbids moving a file between folders, which many programs do.
func Sandboxed() bool { return landlockVersion() >= 2 }

// A thread is a system thread of its own, which ends with the channel. Programs inherit its Landlock rules, so
// these are set once for many programs, and never touch the rest of Galley.
type thread chan func()

func newThread(a *access) (thread, error) {
	t, started := make(thread), make(chan error)
	go t.serve(a, started)
	return t, <-started
}

func (t thread) serve(a *access, started chan<- error) {
	runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
	if unix.Gettid() == unix.Getpid() {
		// The main thread cannot end, and stands for the process in /proc. While it is held, the next gets another.
		moved := make(chan error)
		go t.serve(a, moved)
		err := <-moved
		runtime.UnlockOSThread()
		started <- err
		return
	}
	if a != nil {
		if err := restrictThread(a); err != nil {
			started <- fmt.Errorf("setting up the sandbox: %w", err)
			return
		}
	}
	started <- nil
	for work := range t {
		work()
	}
}

func restrictThread(a *access) error {
	const (
		reading = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
		onFiles = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
			unix.LANDLOCK_ACCESS_FS_TRUNCATE
	)
	all := uint64(unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1)
	if landlockVersion() >= 3 {
		all |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: all}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr.Handled_access_fs), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for rights, paths := range map[uint64][]string{reading: a.read, all: a.write} {
		for _, path := range paths {
			fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
			if err != nil {
				continue // what Galley cannot reach, the program does without
			}
			rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
			var stat unix.Stat_t
			if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
				rule.Allowed_access &= onFiles
			}
			_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
			unix.Close(fd)
			if errno != 0 {
				return fmt.Errorf("%s: %w", path, errno)
			}
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
