package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

const (
	bufferSize = 256 << 10
	fullPack   = 256 << 20 // with maxBody, this keeps offsets within 32 bits
)

// A writer is a pack that is still growing. A failed write leaves it as it was, to be tried again.
type writer struct {
	file    *os.File
	lock    *flock.Flock
	written int64      // bytes in the file
	leaving []byte     // whole records that follow them, and are being written
	done    chan error // of that write
	buffer  []byte     // whole records that follow those
	spare   []byte
	entries map[slot]entry
	loose   int64
}

// inFolder calls create, and again after making the folder if that was missing.
func inFolder(folder string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(folder, 0o777); err == nil {
			err = create()
		}
	}
	return err
}

func uniqueName() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }

func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

func newWriter(folder string) (*writer, error) {
	path := filepath.Join(folder, uniqueName()+packExt)
	lock := flock.New(path + lockExt)
	if err := inFolder(folder, lock.Lock); err != nil {
		return nil, err
	}
	file, err := createNew(path)
	if err != nil {
		release(lock)
		return nil, err
	}
	return &writer{file: file, lock: lock, entries: map[slot]entry{}}, nil
}

func (w *writer) size() int64 { return w.written + int64(len(w.leaving)+len(w.buffer)) }

// add appends a record. The caller must then call write, unless that is nil. It needs no lock, so that others can use
// the store while the kernel copies.
func (w *writer) add(r record) (write func(), err error) {
	if len(w.buffer) >= bufferSize {
		if err := w.settle(); err != nil {
			return nil, err
		}
		leaving, at, done := w.buffer, w.written, make(chan error, 1)
		w.leaving, w.done, w.buffer, w.spare = leaving, done, w.spare, nil
		write = func() { _, err := w.file.WriteAt(leaving, at); done <- err }
	}
	w.entries[r.slot()] = entry{r.slot(), uint32(w.size()), uint32(headerSize + len(r.body)), r.time}
	w.buffer = r.appendTo(w.buffer)
	w.loose += r.looseSize()
	return write, nil
}

// settle waits for the write that add handed out. If that failed, its bytes are buffered again.
func (w *writer) settle() (err error) {
	if w.leaving == nil {
		return nil
	}
	if err = <-w.done; err != nil {
		w.buffer = append(w.leaving, w.buffer...)
	} else {
		w.written, w.spare = w.written+int64(len(w.leaving)), w.leaving[:0]
	}
	w.leaving = nil
	return err
}

func (w *writer) drain() error {
	_ = w.settle() // what failed is tried again here
	if _, err := w.file.WriteAt(w.buffer, w.written); err != nil {
		return err
	}
	w.written, w.buffer = w.size(), w.buffer[:0]
	return nil
}

func (w *writer) read(e entry) (record, bool) {
	start := int64(e.offset) - w.written
	if later := start - int64(len(w.leaving)); later >= 0 {
		return parseRecord(slices.Clone(w.buffer[later:][:e.length]))
	} else if start >= 0 {
		return parseRecord(slices.Clone(w.leaving[start:][:e.length]))
	}
	return (&pack{file: w.file, size: w.written}).read(e)
}

func (w *writer) seal() (*pack, error) {
	_ = w.settle() // as in drain
	tail := appendIndex(w.buffer, w.entries, w.loose)
	if _, err := w.file.WriteAt(tail, w.written); err != nil {
		_ = w.file.Truncate(w.written) // so that a later footer is the end of the file
		return nil, err
	}
	release(w.lock)
	index := slices.Clone(tail[len(w.buffer) : len(tail)-footerSize])
	return &pack{file: w.file, size: w.written + int64(len(tail)), loose: w.loose, index: index}, nil
}

// abandon leaves what reached the file for the next process to salvage.
func (w *writer) abandon() {
	_ = w.settle()
	w.file.Close()
	release(w.lock)
}
