// Package wire frames the fields of keys and disposable records. Every field is self-delimiting, so two different
// lists of fields never give the same bytes, and reading damaged bytes gives an error, never a panic.
package wire

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/galley/galley/internal/digest"
)

// A Writer is the bytes written so far.
type Writer []byte

// Uint appends a number.
func (w *Writer) Uint(v uint64) { *w = binary.AppendUvarint(*w, v) }

// Int appends a number that is not negative.
func (w *Writer) Int(v int) { w.Uint(uint64(v)) }

// Bool appends a flag.
func (w *Writer) Bool(v bool) {
	if v {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// String appends text.
func (w *Writer) String(s string) { w.Int(len(s)); *w = append(*w, s...) }

// Bytes appends bytes.
func (w *Writer) Bytes(b []byte) { w.Int(len(b)); *w = append(*w, b...) }

// Digest appends a digest.
func (w *Writer) Digest(d digest.Digest) { *w = append(*w, d[:]...) }

// Strings appends a list of text.
func (w *Writer) Strings(list []string) { WriteList(w, list, (*Writer).String) }

// WriteList appends a list, writing each item with write.
func WriteList[T any](w *Writer, list []T, write func(*Writer, T)) {
	w.Int(len(list))
	for _, item := range list {
		write(w, item)
	}
}

// ErrDamaged reports bytes that no Writer made.
var ErrDamaged = errors.New("the record is damaged")

// A Reader takes back the fields of a Writer. After a failure every field reads as zero; check Err at the end.
// Strings and bytes alias the input, which must not change while they are in use.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads from data.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err returns ErrDamaged if any read so far ran off the input.
func (r *Reader) Err() error { return r.err }

// Rest returns what has not been read.
func (r *Reader) Rest() []byte { return r.rest }

func (r *Reader) fail() { r.rest, r.err = nil, ErrDamaged }

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Int reads a number that is not negative.
func (r *Reader) Int() int {
	v := int(r.Uint())
	if v < 0 {
		r.fail()
		return 0
	}
	return v
}

// Count reads the length of a list whose items take a byte or more, so it is safe to allocate for.
func (r *Reader) Count() int {
	n := r.Int()
	if n > len(r.rest) {
		r.fail()
		return 0
	}
	return n
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Bytes reads bytes.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// String reads text.
func (r *Reader) String() string {
	b := r.Bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Digest reads a digest.
func (r *Reader) Digest() (d digest.Digest) {
	if len(r.rest) < digest.Size {
		r.fail()
		return d
	}
	r.rest = r.rest[copy(d[:], r.rest):]
	return d
}

// Strings reads a list of text.
func (r *Reader) Strings() []string { return ReadList(r, (*Reader).String) }

// ReadList reads a list, taking each item with read. An empty list is nil.
func ReadList[T any](r *Reader, read func(*Reader) T) []T {
	n := r.Count()
	if n == 0 {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = read(r)
	}
	return list
}
