package vp8

// A block is 4 by 4 samples or coefficients, row by row.
type block [16]int32

// A transform is one of VP8's two, which differ only in the weights, in 65536ths, of their odd terms and in rounding.
type transform struct{ big, small, bias int64 }

var (
	cosine = transform{85627, 35468, 4}
	walsh  = transform{65536, 65536, 3}
)

// forward turns samples into coefficients.
func (t transform) forward(b *block) {
	pass := func(first, step, shift int) {
		x0, x1, x2, x3 := int64(b[first]), int64(b[first+step]), int64(b[first+2*step]), int64(b[first+3*step])
		for i, v := range [4]int64{
			(x0 + x1 + x2 + x3) << 16, (x0-x3)*t.big + (x1-x2)*t.small,
			(x0 - x1 - x2 + x3) << 16, (x0-x3)*t.small - (x1-x2)*t.big,
		} {
			b[first+i*step] = int32((v + 1<<(shift-1)) >> shift)
		}
	}
	for i := range 4 {
		pass(4*i, 1, 16-4) // four bits of fraction are kept between the passes
	}
	for i := range 4 {
		pass(i, 4, 16+4+1)
	}
}

// inverse turns coefficients into samples exactly as a decoder does (sections 14.3 and 14.4).
func (t transform) inverse(b *block) {
	pass := func(first, step int, bias int64, shift int) {
		x0, x1, x2, x3 := int64(b[first])+bias, int64(b[first+step]), int64(b[first+2*step]), int64(b[first+3*step])
		outer, inner := x1*t.big>>16+x3*t.small>>16, x1*t.small>>16-x3*t.big>>16
		for i, v := range [4]int64{x0 + x2 + outer, x0 - x2 + inner, x0 - x2 - inner, x0 + x2 - outer} {
			b[first+i*step] = int32(v >> shift)
		}
	}
	for i := range 4 {
		pass(i, 4, 0, 0)
	}
	for i := range 4 {
		pass(4*i, 1, t.bias, 3)
	}
}

// levels are a block's quantized coefficients, in the order of the stream.
type levels [16]int16

// steps are a quantizer's steps, for a block's mean and for the rest.
type steps struct{ dc, ac int32 }

// quantize fills out from the coefficients of b, from first on, and leaves in b what a decoder will have.
func (s steps) quantize(out *levels, b *block, first int) {
	const largest = 2047
	for i := first; i < 16; i++ {
		step, round := s.ac, s.ac*3/8 // a level that barely rounds up costs more bits than it is worth
		if i == 0 {
			step, round = s.dc, s.dc/2
		}
		c := &b[zigzag[i]]
		var level int32
		if size := max(*c, -*c) + round; size >= step {
			if level = min(size/step, largest); *c < 0 {
				level = -level
			}
		}
		out[i], *c = int16(level), level*step
	}
}
