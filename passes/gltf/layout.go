package gltf

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/galley/galley/passes/world"
)

// A piece is count runs of size bytes, stride apart, to be copied into the BIN chunk.
type piece struct {
	blob                *world.Blob
	from, to            int
	size, stride, count int
}

// A layout is the BIN chunk of a world.
type layout struct {
	w       *world.World
	pieces  []piece
	size    int
	buffers []world.JSON
}

// A use is a part of a view that an accessor reads.
type use struct {
	accessor world.ID
	path     []string // of the byteOffset in the accessor
	span     world.Span
}

type viewUses struct {
	uses  []use
	whole bool // something needs every byte where it is
}

func (v viewUses) needed() bool { return v.whole || len(v.uses) > 0 }

// usesOfViews says what of each view has to be written.
func usesOfViews(w *world.World, pins world.Pins) []viewUses {
	views := make([]viewUses, w.Len(world.BufferView))
	paths := [...][]string{{"byteOffset"}, {"sparse", "indices", "byteOffset"}, {"sparse", "values", "byteOffset"}}
	for id := range w.Items(world.Accessor) {
		spans := [len(paths)]world.Span{w.Span(id), {View: world.None}, {View: world.None}}
		if spans[0].Sparse != "" {
			spans[1], spans[2] = spans[0].SparseSpans()
		}
		for i, span := range spans {
			if span.View != world.None {
				views[span.View].uses = append(views[span.View].uses, use{id, paths[i], span})
				views[span.View].whole = views[span.View].whole || span.ElementSize() == 0
			}
		}
	}
	for _, kind := range []world.Kind{world.Image, world.Mesh, world.IESProfile} {
		for id := range w.Items(kind) {
			w.RefsOf(kind, id, func(r world.Ref) {
				if r.To.Kind == world.BufferView {
					views[r.To.ID].whole = true
				}
			})
		}
	}
	for id, view := range w.Items(world.BufferView) {
		// A view that nothing uses is still content if someone has named it or noted something on it.
		marked := len(views[id].uses) == 0 && (view.Get("name") != "" || view.Get("extras") != "")
		if marked || pins.Has(id) || pins.Bytes() || view.Get("extensions").NonEmpty() != "" {
			views[id].whole = true
		}
	}
	return views
}

// layOut gathers what is used of a world's buffers into one, and edits its views and accessors to match.
func layOut(w *world.World) (*layout, error) {
	l := &layout{w: w}
	pins := w.Pins()
	if pins.Bytes() {
		return l, l.keepBuffers()
	}
	var merged world.JSON = "{}"
	for id, buffer := range w.Items(world.Buffer) {
		if w.Blob(world.Buffer, id) != nil {
			merged = mergeBuffer(merged, buffer)
		}
	}
	l.buffers = []world.JSON{merged}
	standIns := map[world.ID]int{}
	for i, uses := range usesOfViews(w, pins) {
		id := world.ID(i)
		if !uses.needed() {
			w.Delete(world.BufferView, id)
			continue
		}
		view := w.Item(world.BufferView, id)
		if extension, object := world.Compressed(view); extension != "" {
			view = view.WithPath(l.place(object, viewUses{whole: true}), "extensions", extension)
		}
		if buffer := view.Get("buffer").ID(); w.Blob(world.Buffer, buffer) != nil {
			view = l.place(view, uses)
		} else {
			if standIns[buffer] == 0 {
				standIns[buffer], l.buffers = len(l.buffers), append(l.buffers, w.Item(world.Buffer, buffer))
			}
			view = view.With("buffer", world.Int(standIns[buffer]))
		}
		w.SetItem(world.BufferView, id, view)
	}
	if l.size == 0 && len(l.buffers) == 1 && merged == "{}" {
		l.buffers = nil
	} else {
		l.size = max(l.size, 1)
		l.buffers[0] = merged.With("byteLength", world.Int(l.size))
	}
	return l, w.Err()
}

// mergeBuffer adds to one buffer's name, extras and extensions those of another that do not clash.
func mergeBuffer(merged, buffer world.JSON) world.JSON {
	for name, value := range buffer.Members() {
		if extension, _ := world.Compressed(buffer); name == "extensions" && extension != "" {
			value = value.With(extension, "").NonEmpty() // it is a fallback no longer
		}
		have := merged.Get(name)
		if have.IsObject() {
			for key, inner := range value.Members() {
				have = have.With(key, cmp.Or(have.Get(key), inner))
			}
		}
		if name != "byteLength" {
			merged = merged.With(name, cmp.Or(have, value))
		}
	}
	return merged
}

// place gives a range of a buffer its place in the BIN chunk. Where only accessors use it, what they skip is left out,
// or zeroed between strides.
func (l *layout) place(view world.JSON, v viewUses) world.JSON {
	blob := l.w.Blob(world.Buffer, view.Get("buffer").ID())
	from, length, start := view.Get("byteOffset").Int(), view.Get("byteLength").Int(), align(l.size)
	if v.whole {
		l.pieces = append(l.pieces, piece{blob, from, start, length, length, 1})
	} else {
		slices.SortStableFunc(v.uses, func(a, b use) int { return a.span.Offset - b.span.Offset })
		// Loaders read interleaved data in whole strides, so only whole strides go.
		stride := max(view.Get("byteStride").Int(), 0)
		unit := cmp.Or(stride, 4)
		if unit%4 != 0 {
			unit *= 4
		}
		cut, end := 0, 0
		for _, u := range v.uses {
			offset, size := u.span.Offset, u.span.ElementSize()
			if offset > end {
				cut += (offset - end) / unit * unit
			}
			p := piece{blob, from + offset, start + offset - cut, size, cmp.Or(stride, size), u.span.Count}
			end = max(end, min(length, (offset+p.stride*(p.count-1)+size+unit-1)/unit*unit))
			if p.stride == size {
				p.size, p.count = min(size*p.count, length-offset), 1
			}
			l.pieces = append(l.pieces, p)
			if cut > 0 {
				l.w.SetItem(world.Accessor, u.accessor, l.w.Item(world.Accessor, u.accessor).WithPath(world.Int(offset-cut), u.path...))
			}
		}
		length = end - cut
	}
	l.size = start + length
	placed := `{"buffer":0,"byteOffset":` + world.Int(start) + `,"byteLength":` + world.Int(length)
	for name, value := range view.Members() {
		if name != "buffer" && name != "byteOffset" && name != "byteLength" {
			placed += "," + world.Text(name) + ":" + value
		}
	}
	return placed + "}"
}

// keepBuffers is the layout for a world in which an unknown extension addresses the buffers: each keeps its number and
// every byte, the first in the BIN chunk and the others in data URIs.
func (l *layout) keepBuffers() error {
	for id := range world.ID(l.w.Len(world.Buffer)) {
		buffer, blob := l.w.Item(world.Buffer, id), l.w.Blob(world.Buffer, id)
		if buffer == "" {
			buffer, blob = `{"byteLength":1}`, world.NewBlob([]byte{0})
		}
		if blob != nil && id == 0 {
			l.size = buffer.Get("byteLength").Int()
			l.pieces = append(l.pieces, piece{blob, 0, 0, l.size, l.size, 1})
		} else if blob != nil {
			data, err := blob.Bytes()
			if err != nil {
				return err
			}
			buffer = buffer.With("uri", world.Text("data:application/octet-stream;base64,"+base64.StdEncoding.EncodeToString(data)))
		}
		l.buffers = append(l.buffers, buffer)
	}
	return nil
}

// fill copies the pieces into zeroed bytes.
func (l *layout) fill(bin []byte) error {
	for _, p := range l.pieces {
		data, err := p.blob.Bytes()
		if err != nil {
			return err
		}
		for i := range p.count {
			from := data[p.from+i*p.stride:]
			copy(bin[p.to+i*p.stride:], from[:min(p.size, len(from))])
		}
	}
	return nil
}
