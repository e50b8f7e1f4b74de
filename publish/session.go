package publish

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

const (
	// workFolder exists only during a publish, or after one that was interrupted.
	workFolder = ".galley-publish"
	noteName   = "owned"
	// notePath lists the paths that a publish is about to write or remove, each ended by a zero byte.
	notePath = workFolder + "/" + noteName
	lockFile = ".galley-lock"
)

// A session is one writer's turn in a folder.
type session struct {
	*Folder
	disk disk
	lock io.Closer

	created     bool     // the folder was made for this session
	interrupted bool     // an earlier publish did not finish
	noted       []string // what that one noted
	unsettled   bool     // the folder may not match its manifest, so the note must stay

	clock stamp.Clock
	// epoch is the modification time of all that is written: just before the session, by the file system's clock. Any
	// later write to such a file gives it another, so its stamp can be trusted at once.
	epoch time.Time
}

func (f *Folder) begin() (*session, error) {
	s := &session{Folder: f, clock: stamp.NewClock(f.path(workFolder))}
	var err error
	for s.lock, err = Lock(f.dir); errors.Is(err, fs.ErrNotExist); s.lock, err = Lock(f.dir) {
		if err := os.MkdirAll(f.dir, 0o777); err != nil {
			return nil, err
		}
		s.created = true
	}
	if err != nil {
		return nil, err
	}
	if s.disk, err = f.openDisk(f.dir); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	if err := s.prepare(); err != nil {
		s.end()
		return nil, err
	}
	return s, nil
}

func (s *session) prepare() error {
	err := s.disk.mkdir(workFolder)
	s.interrupted = errors.Is(err, fs.ErrExist)
	if s.unsettled = s.interrupted; err != nil && !s.interrupted {
		return err
	}
	info, err := os.Lstat(s.path(workFolder))
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return &diag.Error{Message: s.path(workFolder) + " is in the way: Galley keeps that name for itself", Help: "move it away"}
	}
	if s.interrupted {
		if err := s.recover(); err != nil {
			return err
		}
		s.clock.Start() // its probe brings the work folder's time up to now
		if info, err = os.Lstat(s.path(workFolder)); err != nil {
			return err
		}
	}
	// The random part keeps two sessions in one tick of the clock from giving the manifest one stamp.
	s.epoch = info.ModTime().Add(-time.Microsecond - rand.N(time.Millisecond))
	return nil
}

// recover takes over from an interrupted publish.
func (s *session) recover() error {
	note, err := os.ReadFile(s.path(notePath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	paths := strings.Split(string(note), "\x00")
	s.noted = slices.DeleteFunc(paths[:len(paths)-1], func(path string) bool { return manifest.CheckPath(path) != nil || reserved(path) })
	return s.clearStaging()
}

// clearStaging empties the work folder but for the note.
func (s *session) clearStaging() error {
	if info, err := os.Lstat(s.path(workFolder)); err != nil || !info.IsDir() {
		return err
	}
	entries, err := os.ReadDir(s.path(workFolder))
	for _, entry := range entries {
		if entry.Name() != noteName {
			err = errors.Join(err, os.RemoveAll(s.path(workFolder+"/"+entry.Name())))
		}
	}
	return err
}

// end cannot fail a publish: whatever it leaves, the next one clears.
func (s *session) end() {
	if s.unsettled {
		_ = s.clearStaging()
	} else {
		_ = os.RemoveAll(s.path(workFolder))
	}
	_ = s.disk.Close()
	if s.created {
		_ = os.Remove(s.dir) // only if it is empty
	}
	_ = s.lock.Close()
}

// write makes a new file in the work folder.
func (s *session) write(path string, executable bool, fill func(io.Writer) error) error {
	file, err := s.disk.create(path, executable)
	if err != nil {
		return err
	}
	err = fill(file)
	if closed := file.Close(); err == nil {
		err = closed
	}
	if err == nil {
		_ = s.disk.setModified(path, s.epoch) // if this fails, stampOf trusts nothing
	}
	return err
}

// note records the paths that are about to change, with those of an interrupted publish.
func (s *session) note(paths []string) error {
	fill := func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(slices.Concat(s.noted, paths, []string{""}), "\x00"))
		return err
	}
	if _, err := os.Lstat(s.path(notePath)); err != nil {
		return s.write(notePath, false, fill) // a torn note loses nothing: no rename has happened yet
	}
	if err := s.write(notePath+".new", false, fill); err != nil {
		return err
	}
	return s.disk.swap(notePath+".new", notePath)
}

// stampOf returns the stamp of a file that this session wrote, or Unknown if anyone has written to it since.
func (s *session) stampOf(path string) stamp.Stamp {
	info, _ := stamp.Of(s.path(path))
	if after, err := os.Lstat(s.path(path)); err != nil || !info.Regular || after.ModTime().After(s.epoch) {
		return stamp.Unknown
	}
	return info.Stamp
}
