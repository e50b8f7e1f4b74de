package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/galley/galley/internal/stamp"
)

// events is one inotify queue. The kernel adds to it before the call that made a change returns, so reading it dry
// is catching up. It is used directly because fsnotify offers neither that nor IN_CLOSE_WRITE, which is the only
// sign of a write through a memory map.
type events struct {
	*Watcher
	fd     int
	file   *os.File
	buffer []byte

	root     fs.FileInfo
	folders  map[int]string // by watch
	lost     bool           // folders no longer says where each watch is
	skipped  map[string]bool
	symlinks map[string]bool
	shared   map[string]bool // files with other names, through which they change unannounced
}

const (
	arrival   = unix.IN_CREATE | unix.IN_MOVED_TO
	departure = unix.IN_DELETE | unix.IN_MOVED_FROM
	wanted    = arrival | departure | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
)

// addWatch is replaced by the test of running out of watches.
var addWatch = unix.InotifyAddWatch

func listen(w *Watcher) (*events, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w; raise fs.inotify.max_user_instances", err)
	}
	e := &events{Watcher: w, fd: fd, file: os.NewFile(uintptr(fd), "inotify"), buffer: make([]byte, 64<<10), lost: true}
	queue, err := e.file.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, e.file.Close())
	}
	go queue.Read(func(uintptr) bool { //nolint:errcheck // it ends when the file is closed
		w.lock.Lock()
		defer w.lock.Unlock()
		if w.events == e {
			if err := e.drain(); err != nil {
				w.giveUp(err)
			}
		}
		return w.events != e
	})
	return e, nil
}

// close does not wait, since closing waits for the reader and that for the lock.
func (e *events) close() { go e.file.Close() }

func (e *events) doubt() error {
	if len(e.symlinks) > 0 {
		return fmt.Errorf("%s is a symbolic link", slices.Min(slices.Collect(maps.Keys(e.symlinks))))
	}
	return nil
}

// unseen returns the paths of which no event would tell. It is never nil.
func (e *events) unseen() []string {
	paths := slices.AppendSeq([]string{}, maps.Keys(e.shared))
	for folder := range e.skipped {
		paths = append(paths, folder+"/")
	}
	return paths
}

func (e *events) catchUp() error {
	if err := e.drain(); err != nil {
		return err
	}
	// Nothing is said when a folder above the root is moved.
	root, err := os.Stat(e.options.Root)
	if err != nil {
		return err
	} else if !e.lost && os.SameFile(root, e.root) {
		return nil
	}
	before := e.folders
	e.root, e.lost, e.all, e.folders = root, false, true, map[int]string{}
	e.skipped, e.symlinks, e.shared = map[string]bool{}, map[string]bool{}, map[string]bool{}
	err = e.add(".")
	for watch := range before {
		if _, kept := e.folders[watch]; !kept {
			_, _ = unix.InotifyRmWatch(e.fd, uint32(watch)) // it may have gone with its folder
		}
	}
	return err
}

// add watches a folder and those under it. Each is watched before it is listed, so nothing falls between.
func (e *events) add(folder string) error {
	if folder != "." && e.unwatched(folder) {
		e.skipped[folder] = true
		return nil
	}
	place := stamp.Join(e.options.Root, folder)
	watch, err := addWatch(e.fd, place, wanted)
	switch other, known := e.folders[watch]; {
	case errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR):
		return nil // its parent's event follows
	case errors.Is(err, unix.EACCES) && folder != ".":
		e.skipped[folder] = true
		return nil
	case errors.Is(err, unix.ENOSPC):
		return errors.New("the system has no file watches left; raise fs.inotify.max_user_watches, or use project(ignore = …)")
	case err != nil:
		return fmt.Errorf("cannot watch %s: %w", folder, err)
	case known && other != folder:
		e.lose()
	}
	e.folders[watch] = folder

	opened, err := os.Open(place)
	if err != nil {
		e.lose()
		return nil
	}
	defer opened.Close()
	fd := int(opened.Fd())
	if sharedVolume(fd) {
		return fmt.Errorf("%s is on a network or shared volume", place)
	}
	entries, err := opened.ReadDir(-1)
	if err != nil {
		e.lose()
	}
	for _, entry := range entries {
		if name := path.Join(folder, entry.Name()); !entry.IsDir() {
			e.inspect(name, fd, entry.Name())
		} else if err := e.add(name); err != nil {
			return err
		}
	}
	return nil
}

// sharedVolume reports whether another machine, or a host, can write to a folder unseen.
func sharedVolume(fd int) bool {
	const vboxsf, vmhgfs, lustre, gpfs = 0x786f4256, 0xbacbacbc, 0x0bd00bd0, 0x47504653
	var volume unix.Statfs_t
	return unix.Fstatfs(fd, &volume) != nil || slices.Contains([]uint32{
		unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC,
		unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC, unix.OCFS2_SUPER_MAGIC, vboxsf, vmhgfs, lustre, gpfs,
	}, uint32(volume.Type))
}

// inspect notes a file that is a link of either kind, and reports whether it is.
func (e *events) inspect(name string, folder int, place string) bool {
	var info unix.Stat_t
	switch {
	case unix.Fstatat(folder, place, &info, unix.AT_SYMLINK_NOFOLLOW) != nil:
	case info.Mode&unix.S_IFMT == unix.S_IFLNK && !e.ignored(name):
		e.symlinks[name] = true
	case info.Mode&unix.S_IFMT == unix.S_IFREG && info.Nlink > 1:
		e.shared[name] = true
	}
	return e.symlinks[name] || e.shared[name]
}

// lose has the tree watched afresh before the next answer.
func (e *events) lose() { e.lost, e.all = true, true }

func (e *events) drain() error {
	for {
		n, err := unix.Read(e.fd, e.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return nil
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("cannot read file events: %w", err)
		}
		for rest := e.buffer[:max(n, 0)]; len(rest) > 0; {
			word := binary.NativeEndian.Uint32
			end := unix.SizeofInotifyEvent + int(word(rest[12:]))
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			if err := e.take(int(int32(word(rest))), word(rest[4:]), string(name)); err != nil {
				return err
			}
			rest = rest[end:]
		}
	}
}

func (e *events) take(watch int, mask uint32, base string) error {
	folder, known := e.folders[watch]
	switch {
	case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0, known && base == "" && folder == "." && mask != unix.IN_IGNORED:
		e.lose()
		e.save()
		return nil
	case mask&unix.IN_IGNORED != 0:
		delete(e.folders, watch)
		return nil
	case !known || base == "": // a folder's own events also reach its parent
		return nil
	}
	name := path.Join(folder, base)
	e.note(name)
	if mask&(arrival|departure) != 0 && folder == "." {
		e.note(".")
	} else if mask&(arrival|departure) != 0 {
		e.note(folder + "/.")
	}
	if mask&unix.IN_ISDIR != 0 {
		return e.takeFolder(name, mask)
	}
	e.takeFile(name, mask)
	return nil
}

func (e *events) note(name string) {
	if e.all = e.all || len(e.changed) > maxPaths; !e.all {
		e.changed[name] = true
	}
}

func (e *events) takeFolder(name string, mask uint32) error {
	e.note(name + "/")
	delete(e.skipped, name)
	if !e.unwatched(name) && !e.muted(name) {
		e.save()
	}
	switch {
	case mask&unix.IN_MOVED_FROM != 0:
		e.lose()
	case mask&unix.IN_DELETE == 0 && !e.lost:
		shared := len(e.shared)
		if err := e.add(name); err != nil || len(e.shared) == shared {
			return err
		}
		e.lose() // to find their other names
	}
	return nil
}

func (e *events) takeFile(name string, mask uint32) {
	if mask&(arrival|departure) != 0 {
		e.all = e.all || e.symlinks[name]
		delete(e.symlinks, name)
		delete(e.shared, name)
	}
	link := mask&arrival != 0 && e.inspect(name, unix.AT_FDCWD, stamp.Join(e.options.Root, name))
	if link {
		e.lose() // to find its other names
	}
	if e.muted(name) {
		return
	}
	_, recent := e.unfinished[name]
	switch {
	case len(e.unfinished) > maxPaths || mask&unix.IN_ATTRIB != 0:
	case mask&departure != 0:
		e.unfinished[name] = !recent // a temporary file is not waited for
	default:
		e.unfinished[name] = mask&(unix.IN_CREATE|unix.IN_MODIFY) != 0 && !link
	}
	e.save()
}
