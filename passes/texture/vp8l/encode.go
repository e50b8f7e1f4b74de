// Package vp8l encodes pixels as the stream of a lossless WebP file (RFC 9649, section 3).
//
// It promises that every sample comes back, under alpha 0 too, in time that grows in proportion to the pixels. It uses no
// palette or colour cache, so its files are larger than libwebp's.
package vp8l

import (
	"image"
	"math/bits"
)

// HeaderSize is the bytes at the start of a stream that give its size. An alpha chunk leaves them out.
const HeaderSize = 5

// Encode returns the stream for some pixels, of at most 16384 a side.
func Encode(pixels *image.NRGBA) []byte {
	width, height := pixels.Rect.Dx(), pixels.Rect.Dy()
	argb := make([]uint32, 0, width*height)
	for y := range height {
		for p := pixels.Pix[y*pixels.Stride:][:4*width]; len(p) >= 4; p = p[4:] {
			argb = append(argb, uint32(p[3])<<24|uint32(p[0]-p[1])<<16|uint32(p[1])<<8|uint32(p[2]-p[1]))
		}
	}
	var w writer
	w.put(0x2f, 8)
	w.put(width-1, 14)
	w.put(height-1, 14)
	alphaHint := 1
	if pixels.Opaque() {
		alphaHint = 0
	}
	w.put(alphaHint, 4) // and version 0

	const present, predictor, subtractGreen = 1, 0 << 1, 2 << 1
	w.put(present|subtractGreen, 3)
	w.put(present|predictor, 3)
	w.put(tileBits-2, 3)
	w.put(0, 1) // no colour cache for the tiles' modes
	w.pixels(predict(argb, width, height), tiles(width))
	w.put(0, 3) // no more transforms, no colour cache, and one set of codes for the whole image
	w.pixels(argb, width)
	w.put(0, 7)
	return w.out
}

// A match says that the pixels from at on repeat earlier ones.
type match struct{ at, length, distanceCode int32 }

func findMatches(argb []uint32, width int) (matches []match) {
	const (
		shortest, longest = 3, 4096
		nearCodes         = 120 // distance codes for the pixels around; the first two are above and left
		farthest          = 1<<20 - nearCodes
		hashBits          = 16
	)
	last := make([]int32, 1<<hashBits)
	for i := 1; i+shortest <= len(argb); {
		slot := &last[(argb[i]*0x9e3779b1^argb[i+1]*0x85ebca6b^argb[i+2]*0xc2b2ae35)>>(32-hashBits)]
		best, rest := match{length: shortest - 1}, argb[i:min(i+longest, len(argb))]
		far := i - int(*slot)
		for _, c := range [3]struct{ distance, code, penalty int }{{1, 2, 0}, {width, 1, 0}, {far, far + nearCodes, 3}} {
			if c.distance > min(i, farthest) {
				continue
			}
			length, earlier := 0, argb[i-c.distance:]
			for length < len(rest) && rest[length] == earlier[length] {
				length++
			}
			if length > int(best.length)+c.penalty { // a far match costs the bits of a few pixels
				best = match{int32(i), int32(length), int32(c.code)}
			}
		}
		if *slot = int32(i); best.length < shortest {
			i++
			continue
		}
		matches, i = append(matches, best), i+int(best.length)
	}
	return matches
}

// The five codes of an image. Green's also has the lengths of matches.
const (
	green = iota
	red
	blue
	alpha
	distance
)

// pixels writes the codes that suit an image, and the image in them.
func (w *writer) pixels(argb []uint32, width int) {
	matches := findMatches(argb, width)
	codes := [...]code{green: make(code, 256+24), red: make(code, 256), blue: make(code, 256), alpha: make(code, 256), distance: make(code, 40)}
	walk := func(symbol func(*word), extra func(value, width int)) {
		number := func(c code, value int) {
			prefix, width := value-1, max(bits.Len(uint(value-1))-2, 0)
			symbol(&c[2*width+prefix>>width])
			extra(prefix&(1<<width-1), width)
		}
		for i, matches := 0, matches; i < len(argb); {
			if len(matches) > 0 && int(matches[0].at) == i {
				number(codes[green][256:], int(matches[0].length))
				number(codes[distance], int(matches[0].distanceCode))
				i, matches = i+int(matches[0].length), matches[1:]
				continue
			}
			p := argb[i]
			symbol(&codes[green][byte(p>>8)])
			symbol(&codes[red][byte(p>>16)])
			symbol(&codes[blue][byte(p)])
			symbol(&codes[alpha][p>>24])
			i++
		}
	}
	walk(func(s *word) { s.count++ }, func(int, int) {})
	for _, c := range codes {
		c.build(15)
		w.code(c)
	}
	walk(w.word, w.put)
}
