package vp8l

const tileBits = 4

func tiles(side int) int { return (side + 1<<tileBits - 1) >> tileBits }

// The modes of prediction that are tried, by their numbers in the format.
const (
	fromLeft     = 1
	fromAbove    = 2
	fromMean     = 7
	fromGradient = 12
)

func guess(mode, left, above, corner uint32) (out uint32) {
	switch mode {
	case fromLeft:
		return left
	case fromAbove:
		return above
	case fromMean:
		return left&above + (left^above)&0xfefefefe>>1
	}
	for shift := 0; shift < 32; shift += 8 {
		out |= uint32(min(max(int(byte(left>>shift))+int(byte(above>>shift))-int(byte(corner>>shift)), 0), 255)) << shift
	}
	return out
}

// minus subtracts byte by byte.
func minus(a, b uint32) uint32 {
	const high = 0x80808080
	return (a | high - b&^high) ^ (a^^b)&high
}

// predict replaces each pixel by its difference from a guess, and returns the image of each tile's mode.
func predict(argb []uint32, width, height int) []uint32 {
	across := tiles(width)
	modes := make([]uint32, across*tiles(height))
	rest := func(mode uint32, i int) uint32 {
		return minus(argb[i], guess(mode, argb[i-1], argb[i-width], argb[i-width-1]))
	}
	for t := range modes {
		x0, y0, least := t%across<<tileBits, t/across<<tileBits, -1
		for _, mode := range [...]uint32{fromLeft, fromAbove, fromMean, fromGradient} {
			sum := 0
			for y := y0 + 1; y < min(y0+1<<tileBits, height); y += 2 { // half the rows tell as much as all
				for x := max(x0, 1); x < min(x0+1<<tileBits, width); x++ {
					for d := rest(mode, y*width+x); d != 0; d >>= 8 {
						sum += max(int(int8(d)), -int(int8(d)))
					}
				}
			}
			if least < 0 || sum < least {
				modes[t], least = mode<<8, sum
			}
		}
	}
	// Backwards, so that what a guess reads is not yet replaced.
	for y := height - 1; y > 0; y-- {
		for x := width - 1; x > 0; x-- {
			argb[y*width+x] = rest(modes[y>>tileBits*across+x>>tileBits]>>8, y*width+x)
		}
		argb[y*width] = minus(argb[y*width], argb[(y-1)*width])
	}
	for x := width - 1; x > 0; x-- {
		argb[x] = minus(argb[x], argb[x-1])
	}
	argb[0] = minus(argb[0], 0xff000000)
	return modes
}
