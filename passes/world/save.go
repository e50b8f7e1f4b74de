package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A Store keeps bytes by their digest. Neither side changes bytes that the other has seen. All the stores that one
// world meets must be views of the same content, since a world does not put again what it has put or got.
type Store interface {
	Put(digest.Digest, []byte) error
	Get(digest.Digest) ([]byte, error)
}

// FormatVersion changes whenever a saved world would be read differently.
const FormatVersion = 1

// Up to this size a column lies in the root record: hashing it again costs less than storing it apart.
const inlineLimit = 512

// A chunk is a column as it was last saved or loaded. The zero chunk is a column that has changed.
type chunk struct {
	current bool
	inline  []byte
	digest  digest.Digest // zero when inline
}

type saver struct {
	store Store
	out   wire.Writer
	needs []digest.Digest
	err   error
}

// Save puts what has changed into the store. It returns the digest of the world, and those of everything in the store
// that the world needs, its root included.
func (w *World) Save(store Store) (root digest.Digest, needs []digest.Digest, err error) {
	s := saver{store: store, out: make(wire.Writer, 0, 2048), needs: make([]digest.Digest, 0, 16)}
	s.out.Int(FormatVersion)
	s.world(w)
	root = digest.Of(s.out)
	if s.err == nil {
		s.err = store.Put(root, s.out)
	}
	if s.err != nil {
		return root, nil, fmt.Errorf("saving the world: %w", s.err)
	}
	needs = append(s.needs, root)
	slices.SortFunc(needs, func(a, b digest.Digest) int { return slices.Compare(a[:], b[:]) })
	return root, slices.Compact(needs), nil
}

func (s *saver) world(w *World) {
	for k := range w.tables {
		t := &w.tables[k]
		if s.out.Int(t.size); t.size == 0 {
			continue
		}
		s.chunk(&t.rows.saved, t.rows.encode)
		s.chunk(&t.sources.saved, t.sources.encode)
		if s.out.Int(len(t.blobs)); len(t.blobs) == 0 {
			continue
		}
		for _, id := range slices.Sorted(maps.Keys(t.blobs)) {
			d, err := t.blobs[id].save(s.store)
			if err != nil {
				s.err = err
			}
			s.out.Int(int(id))
			s.out.Int(t.blobs[id].size)
			s.out.Digest(d)
			s.needs = append(s.needs, d)
		}
	}
	s.chunk(&w.tree.saved, w.tree.encode)
	for _, n := range []*named{&w.components, &w.resources} {
		for _, name := range n.names {
			if c := n.columns[name]; c.count > 0 {
				s.out.Bool(true)
				s.out.String(name)
				s.chunk(&c.saved, c.encode)
			}
		}
		s.out.Bool(false)
	}
	s.out.Int(len(w.attachments))
	for _, a := range w.attachments {
		s.out.String(a.Suffix)
		s.out.String(string(a.JSON))
		if s.out.Bool(a.World != nil); a.World != nil {
			s.world(a.World)
		}
	}
}

func (s *saver) chunk(c *chunk, encode func() []byte) {
	if !c.current && s.err == nil {
		if data := encode(); len(data) <= inlineLimit {
			*c = chunk{current: true, inline: data}
		} else {
			d := digest.Of(data)
			if s.err = s.store.Put(d, data); s.err == nil {
				*c = chunk{current: true, digest: d}
			}
		}
	}
	if s.out.Bool(c.digest.IsZero()); c.digest.IsZero() {
		s.out.Bytes(c.inline)
	} else {
		s.out.Digest(c.digest)
		s.needs = append(s.needs, c.digest)
	}
}

type loader struct {
	store Store
	*wire.Reader
	err error
}

// Load returns the world that Save stored. Its buffers and images stay in the store until something reads them.
func Load(root digest.Digest, store Store) (*World, error) {
	data, err := store.Get(root)
	l := loader{store, wire.NewReader(data), err}
	if l.Int() != FormatVersion {
		l.check(wire.ErrDamaged)
	}
	w := l.world()
	if l.check(l.Err()); l.err != nil {
		return nil, fmt.Errorf("loading a world: %w", l.err)
	}
	return w, nil
}

func (l *loader) check(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *loader) world() *World {
	w := &World{content: &content{}}
	for k := range w.tables {
		t := &w.tables[k]
		if t.size = l.Int(); t.size > MaxItems {
			l.check(wire.ErrDamaged)
		}
		if t.size == 0 {
			continue
		}
		l.column(&t.rows, t.size)
		l.column(&t.sources, t.size)
		for range l.Count() {
			id := ID(l.Int())
			w.setBlob(Kind(k), id, &Blob{size: l.Int(), digest: l.Digest(), store: l.store})
		}
	}
	if saved, data := l.chunk(); l.err == nil {
		l.check(w.decodeTree(data))
		w.tree.saved = saved
	}
	for l.Bool() {
		l.column(w.components.column(l.String()), w.Len(Node))
	}
	for l.Bool() {
		l.column(w.resources.column(l.String()), 1)
	}
	for range l.Count() {
		a := Attachment{Suffix: l.String(), JSON: JSON(l.String())}
		if l.Bool() {
			a.World = l.world()
		}
		w.attachments = append(w.attachments, a)
	}
	return w
}

func (l *loader) chunk() (chunk, []byte) {
	if l.Bool() {
		data := l.Bytes()
		return chunk{current: true, inline: data}, data
	}
	d := l.Digest()
	if l.check(l.Err()); l.err != nil {
		return chunk{}, nil
	}
	data, err := l.store.Get(d)
	l.check(err)
	return chunk{current: true, digest: d}, data
}

func (l *loader) column(c *column, rows int) {
	if saved, data := l.chunk(); l.err == nil {
		l.check(c.decode(data, rows))
		c.saved = saved
	}
}
