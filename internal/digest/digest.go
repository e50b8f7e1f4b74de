// Package digest names content by its BLAKE3 hash. Equal digests mean equal bytes, on every machine.
package digest

import (
	"encoding/hex"
	"fmt"
	"io"
	"sync"

	"github.com/zeebo/blake3"
)

// Size is the length of a digest in bytes.
const Size = 32

// A Digest is the BLAKE3 hash of some content. The zero value names nothing.
type Digest [Size]byte

// A Hasher makes the digest of content that arrives in pieces.
type Hasher struct{ state *blake3.Hasher }

// The state is 10 KB, which is more than most of the files that it hashes.
var hashers = sync.Pool{New: func() any { return &Hasher{blake3.New()} }}

// New returns an empty Hasher. It must not be used after Finish.
func New() *Hasher { return hashers.Get().(*Hasher) }

// Write adds to the content. It never fails.
func (h *Hasher) Write(p []byte) (int, error) { return h.state.Write(p) }

// Finish returns the digest of all that was written.
func (h *Hasher) Finish() (d Digest) {
	h.state.Sum(d[:0])
	h.state.Reset()
	hashers.Put(h)
	return d
}

// Of returns the digest of data.
func Of(data []byte) Digest {
	const oneChunk = 1024 // up to here the library needs no Hasher
	if len(data) <= oneChunk {
		return blake3.Sum256(data)
	}
	h := New()
	_, _ = h.Write(data)
	return h.Finish()
}

const copyBuffer = 256 << 10

var buffers = sync.Pool{New: func() any { return new([copyBuffer]byte) }}

// Copy writes all of r to w, which may be io.Discard, and returns the digest and length of what it wrote.
func Copy(w io.Writer, r io.Reader) (Digest, int64, error) {
	buf := buffers.Get().(*[copyBuffer]byte)
	defer buffers.Put(buf)
	h := New()
	// The bare Reader keeps io from bypassing the buffer with one of its own.
	n, err := io.CopyBuffer(io.MultiWriter(h, w), struct{ io.Reader }{r}, buf[:])
	return h.Finish(), n, err
}

// IsZero reports whether d names nothing.
func (d Digest) IsZero() bool { return d == Digest{} }

// String returns d in lower-case hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText returns d in lower-case hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(Size) {
		return fmt.Errorf("%q is not a digest: want %d hexadecimal digits", text, hex.EncodedLen(Size))
	}
	_, err := hex.Decode(d[:], text)
	return err
}
