package world

import (
	"encoding/binary"
	"math"
	"strings"
)

// A ComponentType is the type of an accessor's numbers, by its code in glTF.
type ComponentType int

// The component types.
const (
	Int8    ComponentType = 5120
	Uint8   ComponentType = 5121
	Int16   ComponentType = 5122
	Uint16  ComponentType = 5123
	Uint32  ComponentType = 5125
	Float32 ComponentType = 5126
)

// Size returns the bytes in one number, or 0 for an unknown type.
func (t ComponentType) Size() int {
	switch t {
	case Int8, Uint8:
		return 1
	case Int16, Uint16:
		return 2
	case Uint32, Float32:
		return 4
	}
	return 0
}

// A Target is what a buffer view is bound as.
type Target int

// The targets.
const (
	NoTarget Target = 0
	Vertices Target = 34962
	Indices  Target = 34963
)

// A Layout is what an accessor's elements are.
type Layout struct {
	Type       string // "SCALAR", "VEC3", "MAT4"
	Component  ComponentType
	Normalized bool
	Count      int
}

// Width returns how many numbers an element has, or 0 for an unknown type.
func (l Layout) Width() int {
	switch l.Type {
	case "SCALAR":
		return 1
	case "VEC2", "VEC3", "VEC4":
		return int(l.Type[3] - '0')
	case "MAT2", "MAT3", "MAT4":
		return int(l.Type[3]-'0') * int(l.Type[3]-'0')
	}
	return 0
}

// ElementSize returns the bytes in an element, with the padding that glTF puts after each column of a small matrix.
func (l Layout) ElementSize() int {
	if l.Width() > 0 && strings.HasPrefix(l.Type, "MAT") {
		side := int(l.Type[3] - '0')
		return side * align4(side*l.Component.Size())
	}
	return l.Width() * l.Component.Size()
}

func align4(n int) int { return (n + 3) &^ 3 }

// offset returns where the i'th number of all lies in packed data.
func (l Layout) offset(i int) int {
	if size := l.Component.Size(); size < 4 && l.Type[0] == 'M' {
		side := int(l.Type[3] - '0')
		return i/side*align4(side*size) + i%side*size
	}
	return i * l.Component.Size()
}

// An Array is the content of an accessor: Count elements of ElementSize bytes each, little-endian, with no stride.
type Array struct {
	Layout
	Data []byte // may be the world's own bytes, and must not be changed
}

// FloatArray returns values as an array of a type, such as "VEC3".
func FloatArray(typ string, values []float32) Array {
	a := Array{Layout{Type: typ, Component: Float32}, make([]byte, 4*len(values))}
	a.Count = len(values) / max(a.Width(), 1)
	for i, v := range values {
		binary.LittleEndian.PutUint32(a.Data[4*i:], math.Float32bits(v))
	}
	return a
}

// IndexArray returns indices in 16 bits where they fit, and otherwise in 32.
func IndexArray(indices []uint32) Array {
	a := Array{Layout: Layout{Type: "SCALAR", Component: Uint16, Count: len(indices)}}
	for _, v := range indices {
		if v >= math.MaxUint16 { // the highest value restarts a primitive
			a.Component = Uint32
			break
		}
	}
	a.Data = make([]byte, a.Count*a.Component.Size())
	for i, v := range indices {
		if a.Component == Uint16 {
			binary.LittleEndian.PutUint16(a.Data[2*i:], uint16(v))
		} else {
			binary.LittleEndian.PutUint32(a.Data[4*i:], v)
		}
	}
	return a
}

// number returns the i'th number of all as it is stored.
func (a *Array) number(i int) float64 {
	data := a.Data[a.offset(i):]
	switch a.Component {
	case Int8:
		return float64(int8(data[0]))
	case Uint8:
		return float64(data[0])
	case Int16:
		return float64(int16(binary.LittleEndian.Uint16(data)))
	case Uint16:
		return float64(binary.LittleEndian.Uint16(data))
	case Uint32:
		return float64(binary.LittleEndian.Uint32(data))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(data)))
}

// Floats returns every number, with normalized integers brought into their unit range.
func (a Array) Floats() []float32 {
	out := make([]float32, a.Count*a.Width())
	if a.Component == Float32 {
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(a.Data[4*i:]))
		}
		return out
	}
	bits := 8 * a.Component.Size()
	if a.Component == Int8 || a.Component == Int16 {
		bits--
	}
	for i := range out {
		v := a.number(i)
		if a.Normalized {
			v = max(v/float64(uint64(1)<<bits-1), -1)
		}
		out[i] = float32(v)
	}
	return out
}

// Uints returns every number of an array of unsigned integers.
func (a Array) Uints() []uint32 {
	out := make([]uint32, a.Count*a.Width())
	switch {
	case a.Component == Uint32:
		for i := range out {
			out[i] = binary.LittleEndian.Uint32(a.Data[4*i:])
		}
	case a.Component == Uint16 && len(a.Data) == 2*len(out):
		for i := range out {
			out[i] = uint32(binary.LittleEndian.Uint16(a.Data[2*i:]))
		}
	default:
		for i := range out {
			out[i] = uint32(a.number(i))
		}
	}
	return out
}

func (a Array) bounds() (low, high JSON) {
	width := a.Width()
	lo, hi := make([]float64, width), make([]float64, width)
	for c := range width {
		lo[c], hi[c] = math.Inf(1), math.Inf(-1)
	}
	for c := range width {
		least, most := lo[c], hi[c]
		for i := c; i < a.Count*width; i += width {
			var v float64
			if a.Component == Float32 { // positions, which are nearly all that has bounds
				v = float64(math.Float32frombits(binary.LittleEndian.Uint32(a.Data[4*i:])))
			} else {
				v = a.number(i)
			}
			if v < least {
				least = v
			}
			if v > most {
				most = v
			}
		}
		lo[c], hi[c] = least, most
	}
	return Floats(lo...), Floats(hi...)
}
