// Package vp8 encodes a picture as one VP8 key frame (RFC 6386), which is the content of a lossy WebP file.
//
// It promises the same bytes on every machine: it uses whole numbers alone. It predicts whole macroblocks only, so its
// files are somewhat larger than libwebp's at the same quality.
package vp8

import (
	"encoding/binary"
	"errors"
	"image"
)

// MaxSide is the most pixels that a frame has either way.
const MaxSide = 1<<14 - 1

type macroblock struct {
	luma, chroma mode
	levels       *coefficients // nil when they are all zero
}

type coefficients struct {
	means  levels
	luma   [16]levels
	chroma [8]levels
}

// Encode returns the frame for some pixels, without their alpha, at a quality from 1 to 100.
func Encode(pixels *image.NRGBA, quality int) ([]byte, error) {
	width, height := pixels.Rect.Dx(), pixels.Rect.Dy()
	across, down := (width+15)/16, (height+15)/16
	index := quantizerIndex(quality)
	blocks := quantize(planesOf(pixels, across, down), across, down, index)

	header := newCoder()
	header.number(0, 4)                              // the colour space, clamping, no segments, the normal loop filter
	header.number(min(int(acSteps[index])/4, 63), 6) // the filter's level
	header.number(0, 6)                              // its sharpness, no adjustments to it, one partition of tokens
	header.number(index, 7)
	header.number(0, 6) // no offsets from that index, and no later frame to keep probabilities for
	tokens := &tokenWriter{}
	tokens.frame(blocks, across)
	tokens.adapt(header)
	writeModes(header, blocks)
	tokens.coder = newCoder()
	tokens.frame(blocks, across)

	first := header.finish()
	if max(width, height) > MaxSide || len(first) >= 1<<19 {
		return nil, errors.New("it is too large for lossy WebP")
	}
	const shown = 1 << 4
	tag := len(first)<<5 | shown
	out := []byte{byte(tag), byte(tag >> 8), byte(tag >> 16), 0x9d, 0x01, 0x2a}
	out = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(out, uint16(width)), uint16(height))
	return append(append(out, first...), tokens.coder.finish()...), nil
}

// quantizerIndex maps quality to the range from 127, the coarsest, to 0, about as other encoders do.
func quantizerIndex(quality int) int {
	const knee, atKnee = 75, 26
	if quality >= knee {
		return (100 - quality) * atKnee / (100 - knee)
	}
	short := knee - quality
	return atKnee + short/3 + short*short*short*(127-atKnee-knee/3)/(knee*knee*knee)
}

func quantize(planes [3]plane, across, down, index int) []macroblock {
	luma := steps{dcSteps[index], acSteps[index]}
	means, chroma := steps{2 * luma.dc, max(luma.ac*155/100, 8)}, steps{min(luma.dc, 132), luma.ac}
	blocks := make([]macroblock, across*down)
	c := &coefficients{}
	for i := range blocks {
		m, column, row := &blocks[i], i%across, i/across
		m.luma, m.chroma = bestMode(planes[:1], column, row), bestMode(planes[1:], column, row)
		planes[0].code(c.luma[:], &c.means, column, row, m.luma, luma, means)
		planes[1].code(c.chroma[:4], nil, column, row, m.chroma, chroma, steps{})
		planes[2].code(c.chroma[4:], nil, column, row, m.chroma, chroma, steps{})
		if *c != (coefficients{}) {
			m.levels, c = c, &coefficients{}
		}
	}
	return blocks
}

// writeModes writes each macroblock's header, with the fixed trees and probabilities of section 11.
func writeModes(header *coder, blocks []macroblock) {
	var counts [2]int
	for _, m := range blocks {
		if m.levels == nil {
			counts[1]++
		}
	}
	counts[0] = len(blocks) - counts[1]
	skipOdds := oddsOf(counts)
	header.number(1, 1) // macroblocks may be skipped
	header.number(int(skipOdds), 8)
	for _, m := range blocks {
		header.put(skipOdds, m.levels == nil)
		header.put(145, true) // it is predicted whole
		if header.put(156, m.luma >= horizontal) {
			header.put(128, m.luma == gradient)
		} else {
			header.put(163, m.luma == vertical)
		}
		if header.put(142, m.chroma > flat) && header.put(114, m.chroma > vertical) {
			header.put(183, m.chroma > horizontal)
		}
	}
}
