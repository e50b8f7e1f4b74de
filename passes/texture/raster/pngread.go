package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image/png"
	"io"

	"github.com/klauspost/compress/flate"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// The colour types of PNG.
const (
	pngGrey      = 0
	pngRGB       = 2
	pngPalette   = 3
	pngGreyAlpha = 4
	pngRGBA      = 6
)

var errCutShort = errors.New("the file ends too soon")

// A pngFile is the chunks of a PNG that decide its pixels.
type pngFile struct {
	width, height int
	depth, color  int
	interlaced    bool
	palette       []byte
	transparency  []byte
	profile       []byte
	data          [][]byte // whole IDAT chunks
}

// samples returns how many samples a stored pixel has, or 0 if PNG has no such type and depth.
func (f *pngFile) samples() int {
	small := f.depth == 1 || f.depth == 2 || f.depth == 4
	switch whole := f.depth == 8 || f.depth == 16; {
	case f.color == pngGrey && (small || whole), f.color == pngPalette && (small || f.depth == 8):
		return 1
	case f.color == pngGreyAlpha && whole:
		return 2
	case f.color == pngRGB && whole:
		return 3
	case f.color == pngRGBA && whole:
		return 4
	}
	return 0
}

func chunkBody(chunk []byte) []byte { return chunk[8 : len(chunk)-4] }

func checkChunk(chunk []byte) error {
	if end := len(chunk) - 4; crc32.ChecksumIEEE(chunk[4:end]) != binary.BigEndian.Uint32(chunk[end:]) {
		return fmt.Errorf("its %s chunk fails its checksum", chunk[4:8])
	}
	return nil
}

func parsePNG(data []byte) (*pngFile, error) {
	f := &pngFile{}
	for data = data[len(pngSignature):]; len(data) >= 12; {
		size := uint64(binary.BigEndian.Uint32(data)) + 12
		if size > uint64(len(data)) {
			break
		}
		chunk := data[:size]
		body := chunkBody(chunk)
		data = data[size:]
		switch string(chunk[4:8]) {
		case "IHDR":
			if len(body) != 13 || body[10] != 0 || body[11] != 0 || body[12] > 1 {
				return nil, errors.New("its header is not valid")
			}
			f.width, f.height = int(binary.BigEndian.Uint32(body)), int(binary.BigEndian.Uint32(body[4:]))
			f.depth, f.color, f.interlaced = int(body[8]), int(body[9]), body[12] == 1
		case "PLTE":
			f.palette = body
		case "tRNS":
			f.transparency = body
		case "iCCP", "sRGB", "gAMA", "cHRM", "cICP":
			f.profile = append(f.profile, chunk...)
			continue
		case "IDAT": // checked when it is decoded
			f.data = append(f.data, chunk)
			continue
		case "IEND":
			if f.samples() == 0 || f.color == pngPalette && f.palette == nil {
				return nil, errors.New("its header is not valid")
			}
			return f, nil
		default:
			continue
		}
		if err := checkChunk(chunk); err != nil {
			return nil, err
		}
	}
	return nil, errCutShort
}

func openPNG(data []byte) (*Image, error) {
	f, err := parsePNG(data)
	if err != nil {
		return nil, damaged("PNG", err)
	}
	im := &Image{Width: f.width, Height: f.height, channels: f.samples(), deep: f.depth == 16, profile: f.profile}
	if f.color == pngPalette {
		im.channels = 3
	} else if len(f.transparency) != 2*im.channels {
		f.transparency = nil
	}
	if len(f.transparency) > 0 && !im.HasAlpha() {
		im.channels++
	}
	if f.interlaced {
		im.rows = im.wholeRows(data, "PNG", png.Decode)
		return im, nil
	}
	im.rows = func(yield func([]byte)) error {
		if err := f.storedRows(f.expanding(im, yield)); err != nil {
			return damaged("PNG", err)
		}
		return nil
	}
	return im, nil
}

// storedRows yields the rows with their filters undone. The chunks' checksums make zlib's own needless.
func (f *pngFile) storedRows(yield func([]byte)) error {
	bodies := make([][]byte, len(f.data))
	for i, chunk := range f.data {
		if err := checkChunk(chunk); err != nil {
			return err
		}
		bodies[i] = chunkBody(chunk)
	}
	const zlibHeader = 2
	stream := bytes.Join(bodies, nil)
	inflater := flate.NewReader(bytes.NewBuffer(stream[min(zlibHeader, len(stream)):]))
	bits := f.samples() * f.depth
	row, above := make([]byte, 1+(f.width*bits+7)/8), make([]byte, 1+(f.width*bits+7)/8)
	for range f.height {
		if _, err := io.ReadFull(inflater, row); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errCutShort
		} else if err != nil {
			return err
		}
		if err := unfilter(row[0], row[1:], above[1:], (bits+7)/8); err != nil {
			return err
		}
		yield(row[1:])
		row, above = above, row
	}
	return nil
}

// expanding returns what takes stored rows and yields them as the rows of im.
func (f *pngFile) expanding(im *Image, yield func([]byte)) func([]byte) {
	size := im.pixelSize()
	out := make([]byte, im.Width*size)
	if f.samples() == 1 && f.depth <= 8 && (size > 1 || f.depth < 8) {
		table := f.pixelTable()
		return func(row []byte) {
			for x := range im.Width {
				bit := x * f.depth
				copy(out[x*size:(x+1)*size], table[row[bit/8]<<(bit%8)>>(8-f.depth)][:])
			}
			yield(out)
		}
	}
	if im.channels == f.samples() {
		return yield
	}
	key := f.transparency
	if !im.deep {
		key = []byte{key[1], key[3], key[5]}
	}
	return func(row []byte) {
		for out := out; len(row) > 0; row, out = row[len(key):], out[size:] {
			alpha := byte(255)
			if bytes.HasPrefix(row, key) {
				alpha = 0
			}
			out[copy(out, row[:len(key)])], out[size-1] = alpha, alpha
		}
		yield(out)
	}
}

// pixelTable returns the pixel for each value of an image with one small sample.
func (f *pngFile) pixelTable() (table [256][4]byte) {
	for i := range 1 << f.depth {
		if f.color == pngGrey {
			table[i] = [4]byte{byte(i * 255 / (1<<f.depth - 1)), 255}
			if f.transparency != nil && int(f.transparency[1]) == i {
				table[i][1] = 0
			}
			continue
		}
		copy(table[i][:3], f.palette[min(3*i, len(f.palette)):])
		if table[i][3] = 255; i < len(f.transparency) {
			table[i][3] = f.transparency[i]
		}
	}
	return table
}
