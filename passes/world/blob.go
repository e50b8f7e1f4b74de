package world

import (
	"fmt"
	"sync"

	"github.com/galley/galley/internal/digest"
)

// A Blob is immutable bytes: a buffer or an image. It is hashed, and fetched from a store, only on demand.
type Blob struct {
	size int

	mu     sync.Mutex
	data   []byte
	digest digest.Digest
	store  Store // set once it is in a store
}

// NewBlob takes over data.
func NewBlob(data []byte) *Blob { return &Blob{size: len(data), data: data} }

// Size returns the length in bytes.
func (b *Blob) Size() int { return b.size }

// Bytes returns the content, which must not be changed.
func (b *Blob) Bytes() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data) != b.size {
		data, err := b.store.Get(b.digest)
		if err != nil {
			return nil, fmt.Errorf("reading a blob of the world: %w", err)
		}
		if len(data) != b.size {
			return nil, fmt.Errorf("the blob %s has %d bytes, not %d", b.digest, len(data), b.size)
		}
		b.data = data
	}
	return b.data, nil
}

// Digest returns the digest of the content.
func (b *Blob) Digest() digest.Digest {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.digest.IsZero() {
		b.digest = digest.Of(b.data)
	}
	return b.digest
}

func (b *Blob) save(store Store) (digest.Digest, error) {
	d := b.Digest()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.store == nil {
		if err := store.Put(d, b.data); err != nil {
			return d, err
		}
		b.store = store
	}
	return d, nil
}

// Blob returns the bytes of a buffer or of an extracted image, or nil.
func (w *World) Blob(kind Kind, id ID) *Blob { return w.tables[kind].blobs[id] }

// SetBlob gives a buffer or an image its bytes.
func (w *World) SetBlob(kind Kind, id ID, blob *Blob) {
	if w.present(kind, id) && w.allowed(modify, kind.String(), kind, id) {
		w.setBlob(kind, id, blob)
	}
}

func (w *World) setBlob(kind Kind, id ID, blob *Blob) {
	t := &w.tables[kind]
	if blob == nil {
		delete(t.blobs, id)
		return
	}
	if t.blobs == nil {
		t.blobs = map[ID]*Blob{}
	}
	t.blobs[id] = blob
}

// AddView adds a buffer view, in a buffer of its own, that takes over data. The object may give its byteStride and
// target. The contract must modify "bufferViews" and "buffers".
func (w *World) AddView(data []byte, object JSON, sources []string) ID {
	buffer := w.Add(Buffer, `{"byteLength":`+Int(len(data))+`}`)
	if buffer == None {
		return None
	}
	w.setBlob(Buffer, buffer, NewBlob(data))
	w.AddSources(Buffer, buffer, sources...)
	return w.Add(BufferView, object.With("buffer", Int(buffer)).With("byteLength", Int(len(data))))
}

// ViewBytes returns the content of a buffer view, which must not be changed.
func (w *World) ViewBytes(view ID) ([]byte, error) {
	object := w.Item(BufferView, view)
	blob := w.Blob(Buffer, object.Get("buffer").ID())
	if blob == nil {
		return nil, fmt.Errorf("%s: %w", w.Describe(BufferView, view), ErrCompressed)
	}
	data, err := blob.Bytes()
	if err != nil {
		return nil, err
	}
	offset, length := object.Get("byteOffset").Int(), object.Get("byteLength").Int()
	if offset < 0 || length < 0 || offset+length > len(data) {
		return nil, fmt.Errorf("%s lies outside its buffer", w.Describe(BufferView, view))
	}
	return data[offset : offset+length : offset+length], nil
}

// DataSources returns the sources of an accessor or an image, and of the views and buffers that hold its data.
func (w *World) DataSources(kind Kind, id ID) []string {
	sources := w.Sources(kind, id)
	w.RefsOf(kind, id, func(r Ref) {
		if r.To.Kind == Buffer || r.To.Kind == BufferView && kind != BufferView && kind != Buffer {
			sources = append(sources, w.Sources(r.To.Kind, r.To.ID)...)
		}
		if r.To.Kind == BufferView && kind != BufferView {
			sources = append(sources, w.Sources(Buffer, w.Item(BufferView, r.To.ID).Get("buffer").ID())...)
		}
	})
	return sources
}
