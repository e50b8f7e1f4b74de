package raster

import (
	"encoding/binary"
	"fmt"
)

// The row filters of PNG.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

const highBits = 0x8080808080808080

// unfilter undoes a filter in place. Size is the bytes in a pixel.
func unfilter(filter byte, row, above []byte, size int) error {
	above = above[:len(row)]
	switch filter {
	case filterNone:
	case filterSub:
		for c := range size {
			var left byte
			for i := c; i < len(row); i += size {
				left += row[i]
				row[i] = left
			}
		}
	case filterUp:
		for ; len(row) >= 8 && len(above) >= 8; row, above = row[8:], above[8:] {
			a, b := binary.LittleEndian.Uint64(row), binary.LittleEndian.Uint64(above)
			binary.LittleEndian.PutUint64(row, (a&^highBits+b&^highBits)^((a^b)&highBits))
		}
		for i := range row {
			row[i] += above[i]
		}
	case filterAverage:
		for c := range size {
			var left uint
			for i := c; i < len(row); i += size {
				left = uint(row[i] + byte((left+uint(above[i]))>>1))
				row[i] = byte(left)
			}
		}
	case filterPaeth:
		for c := range size {
			unfilterPaeth(row[c:], above[c:], size)
		}
	default:
		return fmt.Errorf("a row has the unknown filter %d", filter)
	}
	return nil
}

// unfilterPaeth undoes the Paeth filter for one byte of each pixel.
func unfilterPaeth(row, above []byte, size int) {
	above = above[:len(row)]
	var left, corner int
	for i := uint(0); i < uint(len(row)); i += uint(size) {
		up := int(above[i])
		if up != corner { // otherwise the prediction is left, as it is all through flat areas
			left = paeth(left, up, corner)
		}
		left, corner = int(row[i]+byte(left)), up
		row[i] = byte(left)
	}
}

// paeth returns whichever of its arguments is nearest to left+up-corner. Where the corner lies beyond the other two,
// that is the farther of them; where it lies in the middle third between them, it is the corner.
func paeth(left, up, corner int) int {
	low, high, third := min(left, up), max(left, up), 3*corner-left-up
	if high <= third {
		corner = low
	}
	if third <= low {
		corner = high
	}
	return corner
}

// subtract sets out to a-b, byte by byte.
func subtract(out, a, b []byte) {
	for ; len(out) >= 8 && len(a) >= 8 && len(b) >= 8; out, a, b = out[8:], a[8:], b[8:] {
		x, y := binary.LittleEndian.Uint64(a), binary.LittleEndian.Uint64(b)
		binary.LittleEndian.PutUint64(out, ((x|highBits)-y&^highBits)^((x^^y)&highBits))
	}
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

// chooseFilter returns the filter that leaves the smallest differences in a sample of a row.
func chooseFilter(row, above []byte, size int) byte {
	const step = 13 // shares no factor with a pixel's size, so every channel is sampled
	var sub, up, both int
	distance := func(a, b byte) int { return max(int(int8(a-b)), -int(int8(a-b))) }
	for i := size; i < len(row); i += step {
		sub += distance(row[i], row[i-size])
		up += distance(row[i], above[i])
		both += distance(row[i], byte(paeth(int(row[i-size]), int(above[i]), int(above[i-size]))))
	}
	switch {
	case both < sub && both < up:
		return filterPaeth
	case sub < up:
		return filterSub
	}
	return filterUp
}

// applyFilter sets out to a filter's number and the row under that filter.
func applyFilter(out, row, above []byte, size int) {
	filter := chooseFilter(row, above, size)
	out[0], out = filter, out[1:]
	switch filter {
	case filterSub:
		copy(out, row[:size])
		subtract(out[size:], row[size:], row)
	case filterUp:
		subtract(out, row, above)
	default:
		subtract(out[:size], row, above)
		out = out[size:]
		here, left, up, corner := row[size:][:len(out)], row[:len(out)], above[size:][:len(out)], above[:len(out)]
		for i := range out {
			out[i] = here[i] - byte(paeth(int(left[i]), int(up[i]), int(corner[i])))
		}
	}
}
