package world

import (
	"errors"
	"fmt"
)

// maxAccessorBytes is the most that one accessor may hold.
const maxAccessorBytes = 1 << 30

// ErrCompressed reports data that is only there in compressed form. A pass leaves it as it is.
var ErrCompressed = errors.New("its data is compressed")

// A Span is where an accessor's elements lie.
type Span struct {
	Layout
	View   ID // None for an accessor that is all zeros, or that an extension fills
	Offset int
	Sparse JSON
}

// Span returns an accessor's layout and place, without reading its data.
func (w *World) Span(accessor ID) Span {
	s := Span{View: None}
	for name, value := range w.Item(Accessor, accessor).Members() {
		switch name {
		case "type":
			s.Type = value.Text()
		case "componentType":
			s.Component = ComponentType(value.Int())
		case "normalized":
			s.Normalized = value == "true"
		case "count":
			s.Count = value.Int()
		case "bufferView":
			s.View = value.ID()
		case "byteOffset":
			s.Offset = value.Int()
		case "sparse":
			s.Sparse = value
		}
	}
	return s
}

// SparseSpans returns where the indices and the values of a sparse accessor lie.
func (s Span) SparseSpans() (indices, values Span) {
	part := func(object JSON, layout Layout) Span {
		layout.Count = s.Sparse.Get("count").Int()
		return Span{Layout: layout, View: object.Get("bufferView").ID(), Offset: object.Get("byteOffset").Int()}
	}
	component := ComponentType(s.Sparse.Get("indices", "componentType").Int())
	return part(s.Sparse.Get("indices"), Layout{Type: "SCALAR", Component: component}), part(s.Sparse.Get("values"), s.Layout)
}

// Stride returns the distance between the elements of a span.
func (w *World) Stride(s Span) int {
	if stride := w.Item(BufferView, s.View).Get("byteStride").Int(); stride > 0 {
		return stride
	}
	return s.ElementSize()
}

func (w *World) checkSpan(s Span) error {
	const maxStride = 252
	size := s.ElementSize()
	switch {
	case size == 0:
		return errors.New("has no valid type and componentType")
	case s.Count <= 0 || s.Offset < 0:
		return errors.New("has no valid count and byteOffset")
	case s.Count > maxAccessorBytes/size:
		return fmt.Errorf("has %d elements, which is over the limit of %d bytes", s.Count, maxAccessorBytes)
	case s.View == None:
		return nil
	}
	// The last column of a matrix needs no padding.
	last := s.offset(s.Width()-1) + s.Component.Size()
	if stride := w.Stride(s); stride < size || stride > maxStride ||
		s.Offset+stride*(s.Count-1)+last > w.Item(BufferView, s.View).Get("byteLength").Int() {
		return fmt.Errorf("does not fit in %s", w.Describe(BufferView, s.View))
	}
	return nil
}

func (w *World) readSpan(s Span) (Array, error) {
	if err := w.checkSpan(s); err != nil {
		return Array{}, err
	}
	size := s.ElementSize()
	if s.View == None {
		return Array{s.Layout, make([]byte, size*s.Count)}, nil
	}
	data, err := w.ViewBytes(s.View)
	if err != nil {
		return Array{}, fmt.Errorf("cannot be read: %w", err)
	}
	data, stride := data[s.Offset:], w.Stride(s)
	if stride == size && len(data) >= size*s.Count {
		return Array{s.Layout, data[: size*s.Count : size*s.Count]}, nil
	}
	packed := make([]byte, size*s.Count)
	for i := range s.Count {
		copy(packed[i*size:(i+1)*size], data[i*stride:])
	}
	return Array{s.Layout, packed}, nil
}

// ReadAccessor returns the content of an accessor, with strides taken out and sparse values put in. It fails with
// ErrCompressed for meshopt data with no fallback, for an accessor with no data at all, as those of Draco are, and for
// one of a type that glTF does not define.
func (w *World) ReadAccessor(accessor ID) (Array, error) {
	a, err := w.readAccessor(w.Span(accessor))
	if err != nil {
		return a, fmt.Errorf("%s %w", w.Describe(Accessor, accessor), err)
	}
	return a, nil
}

func (w *World) readAccessor(s Span) (Array, error) {
	if s.View == None && s.Sparse == "" || s.ElementSize() == 0 {
		return Array{}, fmt.Errorf("cannot be read: %w", ErrCompressed)
	}
	a, err := w.readSpan(s)
	if err != nil || s.Sparse == "" {
		return a, err
	}
	indexSpan, valueSpan := s.SparseSpans()
	indices, err := w.readSpan(indexSpan)
	if err != nil {
		return a, err
	}
	values, err := w.readSpan(valueSpan)
	if err != nil {
		return a, err
	}
	a.Data = append([]byte(nil), a.Data...)
	size := a.ElementSize()
	for i, at := range indices.Uints() {
		if int(at) >= a.Count {
			return a, fmt.Errorf("has the sparse index %d, but only %d elements", at, a.Count)
		}
		copy(a.Data[int(at)*size:], values.Data[i*size:(i+1)*size])
	}
	return a, nil
}

// AddAccessor adds an accessor that takes over an array. With bounds it gets min and max, which positions and
// animation times need. It takes on the sources of the accessors that it was made from: name them all, or excluded
// content could ship unnoticed. The contract must modify "accessors", "bufferViews" and "buffers".
func (w *World) AddAccessor(a Array, target Target, bounds bool, from ...ID) ID {
	var sources []string
	for _, id := range from {
		sources = append(sources, w.DataSources(Accessor, id)...)
	}
	return w.Add(Accessor, w.accessorOf("", a, target, bounds, sources))
}

// SetAccessor replaces the content of an accessor. It keeps its name, extras and sources, and has bounds if it had
// them. The view that held the old content is left for Sweep.
func (w *World) SetAccessor(accessor ID, a Array, target Target) {
	old := w.Item(Accessor, accessor)
	w.SetItem(Accessor, accessor, w.accessorOf(old, a, target, old.Get("min") != "", w.DataSources(Accessor, accessor)))
}

func (w *World) accessorOf(old JSON, a Array, target Target, bounds bool, sources []string) JSON {
	size := a.ElementSize()
	if a.Count <= 0 || size == 0 || len(a.Data) != a.Count*size {
		w.fail(fmt.Errorf("an accessor cannot hold %d elements of type %q in %d bytes", a.Count, a.Type, len(a.Data)))
		return ""
	}
	var view JSON
	data := a.Data
	if target != NoTarget {
		view = `{"target":` + Int(target) + `}`
	}
	if stride := align4(size); target == Vertices && stride != size {
		view, data = view.With("byteStride", Int(stride)), make([]byte, stride*a.Count)
		for i := range a.Count {
			copy(data[i*stride:], a.Data[i*size:(i+1)*size])
		}
	}
	out := appendMember(append(make([]byte, 0, 256), '{'), "bufferView", Int(w.AddView(data, view, sources)))
	out = appendMember(out, "componentType", Int(a.Component))
	out = appendMember(out, "count", Int(a.Count))
	out = appendMember(out, "type", Text(a.Type))
	if a.Normalized {
		out = appendMember(out, "normalized", "true")
	}
	if bounds {
		low, high := a.bounds()
		out = appendMember(appendMember(out, "min", low), "max", high)
	}
	for name, value := range old.Members() {
		switch name {
		case "bufferView", "byteOffset", "componentType", "count", "type", "normalized", "min", "max", "sparse":
		default:
			out = appendMember(out, name, value)
		}
	}
	return freeze(append(out, '}'))
}
