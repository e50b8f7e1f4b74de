package cache

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
)

// looseFrom is the size from which a blob gets a file of its own, which then costs less than its bytes do.
const looseFrom = 256 << 10

// A LostError reports a blob that is missing or damaged. Putting the blob again heals the store.
type LostError struct{ Digest digest.Digest }

func (e *LostError) Error() string {
	return fmt.Sprintf("blob %s is missing from the store, or damaged", e.Digest)
}

func (s *Store) loosePath(d digest.Digest) string {
	name := d.String()
	return s.path(looseFolder, name[:2], name)
}

// Has reports whether the store lists a blob and has not found it damaged. It does not read the blob.
func (s *Store) Has(d digest.Digest) bool {
	_, ok := s.Size(d)
	return ok
}

// Size is Has, and also returns the length of the blob.
func (s *Store) Size(d digest.Digest) (int64, bool) {
	at := slotOf(d, blobRecord)
	s.load()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.places(at, make([]place, 0, 2)) {
		size := int64(p.length) - headerSize
		if size == 8 { // as every loose record is
			r, ok := p.from.read(p.entry)
			if !ok {
				continue
			}
			if r.kind == looseRecord {
				size = r.looseSize()
				if info, err := os.Stat(s.loosePath(d)); err != nil || info.Size() != size {
					continue
				}
			}
		}
		return size, s.useUnlessDamaged(at)
	}
	return 0, false
}

// Put stores data, whose digest is d. It writes nothing if Has(d).
func (s *Store) Put(d digest.Digest, data []byte) error {
	if s.Has(d) {
		return nil
	}
	if len(data) < looseFrom {
		return s.appendBlob(record{name: d, kind: blobRecord, body: data})
	}
	_, _, err := s.putLoose(func(file *os.File) (digest.Digest, int64, error) {
		n, err := file.Write(data)
		return d, int64(n), s.writeError(err)
	})
	return err
}

// PutFile stores the content of a file, and returns its digest and length.
func (s *Store) PutFile(path string) (digest.Digest, int64, error) {
	file, _, err := stamp.Open(path)
	if file == nil {
		return digest.Digest{}, 0, cmp.Or(err, fmt.Errorf("%s is not a file", path))
	}
	defer file.Close()
	return s.PutReader(file)
}

var heads = sync.Pool{New: func() any { return new([looseFrom]byte) }}

// PutReader stores all of r, and returns its digest and length. If r fails, nothing is stored.
func (s *Store) PutReader(r io.Reader) (digest.Digest, int64, error) {
	buffer := heads.Get().(*[looseFrom]byte)
	defer heads.Put(buffer)
	// io.ReadFull would hide an io.ErrUnexpectedEOF of r's own.
	for n := 0; n < looseFrom; {
		more, err := r.Read(buffer[n:])
		n += more
		if errors.Is(err, io.EOF) {
			d := digest.Of(buffer[:n])
			return d, int64(n), s.Put(d, buffer[:n])
		} else if err != nil {
			return digest.Digest{}, 0, err
		}
	}
	return s.putLoose(func(file *os.File) (digest.Digest, int64, error) {
		return digest.Copy(file, io.MultiReader(bytes.NewReader(buffer[:]), r))
	})
}

func (s *Store) putLoose(fill func(*os.File) (digest.Digest, int64, error)) (d digest.Digest, size int64, err error) {
	var file *os.File
	err = inFolder(s.path(tempFolder), func() (err error) {
		file, err = createNew(s.path(tempFolder, uniqueName()))
		return err
	})
	if err != nil {
		return d, 0, s.writeError(err)
	}
	defer os.Remove(file.Name())
	d, size, err = fill(file)
	if err = errors.Join(err, s.writeError(file.Close())); err != nil || s.Has(d) {
		return d, size, err
	}
	path := s.loosePath(d)
	if err := inFolder(filepath.Dir(path), func() error { return os.Rename(file.Name(), path) }); err != nil {
		return d, size, s.writeError(err)
	}
	return d, size, s.appendBlob(record{name: d, kind: looseRecord, body: le.AppendUint64(nil, uint64(size))})
}

func (s *Store) appendBlob(r record) error {
	if err := s.append(r); err != nil {
		return err
	}
	s.notes.Lock()
	defer s.notes.Unlock()
	delete(s.damaged, r.slot())
	return nil
}

// findBlob returns the record of a blob. If that holds the content, the content has been checked.
func (s *Store) findBlob(d digest.Digest) (record, bool) {
	r, ok := s.find(slotOf(d, blobRecord), d, func(r record) bool { return r.kind == looseRecord || digest.Of(r.body) == d })
	if ok {
		s.use(r.slot())
	}
	return r, ok
}

// lost notes that the next Put of a blob must write it, whatever the indexes say.
func (s *Store) lost(d digest.Digest) error {
	s.notes.Lock()
	defer s.notes.Unlock()
	s.damaged[slotOf(d, blobRecord)] = struct{}{}
	return &LostError{d}
}

// Get returns a blob, which is the caller's to keep, or a *LostError.
func (s *Store) Get(d digest.Digest) ([]byte, error) {
	r, ok := s.findBlob(d)
	if ok && r.kind == looseRecord {
		var err error
		r.body, err = os.ReadFile(s.loosePath(d))
		ok = err == nil && digest.Of(r.body) == d
	}
	if !ok {
		return nil, s.lost(d)
	}
	return r.body, nil
}

// WriteTo writes a blob to w, and returns w's error or a *LostError. A large blob is checked as it is streamed, so
// after any error the caller must discard what w was given.
func (s *Store) WriteTo(d digest.Digest, w io.Writer) error {
	r, ok := s.findBlob(d)
	if !ok {
		return s.lost(d)
	}
	if r.kind != looseRecord {
		_, err := w.Write(r.body)
		return err
	}
	err := s.copyLoose(d, w)
	if errors.Is(err, errUnsound) {
		return s.lost(d)
	}
	return err
}

var errUnsound = errors.New("the file does not hold its blob")

func (s *Store) copyLoose(d digest.Digest, w io.Writer) error {
	file, err := os.Open(s.loosePath(d))
	if err != nil {
		return errUnsound
	}
	defer file.Close()
	got, _, err := digest.Copy(w, file)
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == file.Name() || err == nil && got != d {
		return errUnsound
	}
	return err
}

// Sound reads a blob and reports whether it is intact.
func (s *Store) Sound(d digest.Digest) bool { return s.WriteTo(d, io.Discard) == nil }
