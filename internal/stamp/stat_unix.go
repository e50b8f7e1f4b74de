//go:build unix

package stamp

import (
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

func infoOf(st *unix.Stat_t, op, path string, err error) (Info, error) {
	switch {
	case err == unix.ENOENT || err == unix.ENOTDIR: //nolint:errorlint // a bare errno, on the hottest path
		return Info{Stamp: Absent}, nil
	case err != nil:
		return Info{}, &fs.PathError{Op: op, Path: path, Err: err}
	}
	changed := st.Ctim.Nano()
	return Info{
		Stamp:      hash(st.Size, st.Mtim.Nano(), changed, st.Ino, uint64(st.Mode)),
		Size:       st.Size,
		Changed:    changed,
		Regular:    st.Mode&unix.S_IFMT == unix.S_IFREG,
		Folder:     st.Mode&unix.S_IFMT == unix.S_IFDIR,
		Executable: st.Mode&0o100 != 0,
	}, nil
}

// Of looks at a path. Finding nothing there is no error.
func Of(path string) (Info, error) {
	var st unix.Stat_t
	return infoOf(&st, "stat", path, unix.Stat(path, &st))
}

// A descriptor skips the poller and the finalizer of an os.File, which cost as much as reading a small file.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), p)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return 0, err
		case n == 0 && len(p) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

// Open opens a regular file for reading. For anything else, or nothing, the reader is nil and Info says what is there.
func Open(path string) (io.ReadCloser, Info, error) {
	var st unix.Stat_t
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0) // a pipe must not block the cook
	if err != nil {
		info, err := infoOf(&st, "open", path, err)
		return nil, info, err
	}
	info, err := infoOf(&st, "stat", path, unix.Fstat(fd, &st))
	if !info.Regular {
		_ = unix.Close(fd)
		return nil, info, err
	}
	return descriptor(fd), info, nil
}

// A folder looks at its entries without walking the path to it again.
type folder struct {
	fd   int
	path string
}

func openFolder(path string) folder {
	fd, err := unix.Open(path, folderFlags|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		fd = -1
	}
	return folder{fd, path}
}

// stamp takes a name that ends in a zero byte.
func (f folder) stamp(name []byte) Stamp {
	if f.fd < 0 {
		info, _ := Of(f.path + "/" + string(name[:len(name)-1]))
		return info.Stamp
	}
	var st unix.Stat_t
	info, _ := infoOf(&st, "stat", "", statAt(f.fd, name, &st))
	return info.Stamp
}

func (f folder) close() {
	if f.fd >= 0 {
		_ = unix.Close(f.fd)
	}
}
