package publish

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// A linuxDisk works from the folder's descriptor, and without os.File, whose set-up costs as much as a small write.
type linuxDisk struct {
	portableDisk
	fd int
}

func openDisk(dir string) (disk, error) {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	return linuxDisk{portableDisk(dir + "/"), fd}, nil
}

func (d linuxDisk) Close() error { return unix.Close(d.fd) }

// call makes a system call again for as long as signals interrupt it, as they can on a network file system.
func (d linuxDisk) call(op, path string, call func() error) error {
	for {
		if err := call(); err == nil {
			return nil
		} else if !errors.Is(err, unix.EINTR) {
			return &fs.PathError{Op: op, Path: string(d.portableDisk) + path, Err: err}
		}
	}
}

func (d linuxDisk) create(path string, executable bool) (io.WriteCloser, error) {
	var fd int
	err := d.call("create", path, func() (err error) {
		fd, err = unix.Openat(d.fd, path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(fileMode(executable)))
		return err
	})
	return descriptor(fd), err
}

func (d linuxDisk) setModified(path string, t time.Time) error {
	at := unix.NsecToTimespec(t.UnixNano())
	return d.call("chtimes", path, func() error {
		return unix.UtimesNanoAt(d.fd, path, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
	})
}

func (d linuxDisk) mkdir(path string) error {
	return d.call("mkdir", path, func() error { return unix.Mkdirat(d.fd, path, 0o777) })
}

func (d linuxDisk) unlink(path string) error {
	return d.call("remove", path, func() error { return unix.Unlinkat(d.fd, path, 0) })
}

func (d linuxDisk) move(from, to string) error {
	return d.rename(from, to, unix.RENAME_NOREPLACE, d.portableDisk.move)
}

// swap also spares the flush to disk with which ext4 answers a rename over an existing file.
func (d linuxDisk) swap(staged, final string) error {
	return d.rename(staged, final, unix.RENAME_EXCHANGE, d.portableDisk.swap)
}

func (d linuxDisk) rename(from, to string, flag uint, plain func(from, to string) error) error {
	err := d.call("rename", to, func() error { return unix.Renameat2(d.fd, from, d.fd, to, flag) })
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // as on NFS
		return plain(from, to)
	}
	return err
}

type descriptor int

func (d descriptor) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n, err := unix.Write(int(d), p[done:])
		if done += max(n, 0); err != nil && !errors.Is(err, unix.EINTR) {
			return done, err
		}
	}
	return len(p), nil
}

func (d descriptor) Close() error { return unix.Close(int(d)) }
