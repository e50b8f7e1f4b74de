package raster

import (
	"encoding/binary"
	"fmt"
	"image"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/texture/vp8"
	"github.com/galley/galley/passes/texture/vp8l"
)

// Lossless is the quality at which WebP keeps every 8-bit sample.
const Lossless = 100

// EncodeWebP returns the image as a WebP file, at a quality from 1 to Lossless. Alpha is exact at any quality.
func (im *Image) EncodeWebP(quality int, role Role) ([]byte, error) {
	if max(im.Width, im.Height) > vp8.MaxSide {
		return nil, &diag.Error{
			Message: fmt.Sprintf("it is %d by %d pixels, and WebP holds at most %d a side", im.Width, im.Height, vp8.MaxSide),
			Help:    "put resize-textures first",
		}
	}
	pixels, err := im.NRGBA()
	if err != nil {
		return nil, err
	}
	if quality == Lossless {
		return appendRIFF(nil, "RIFF", appendRIFF([]byte("WEBP"), "VP8L", vp8l.Encode(pixels))), nil
	}
	frame, err := vp8.Encode(pixels, quality)
	if err != nil {
		return nil, err
	}
	body := []byte("WEBP")
	if role.Alpha != AlphaUnused && !pixels.Opaque() {
		const hasAlpha = 1 << 4
		w, h := im.Width-1, im.Height-1
		body = appendRIFF(body, "VP8X", []byte{hasAlpha, 0, 0, 0, byte(w), byte(w >> 8), 0, byte(h), byte(h >> 8), 0})
		body = appendRIFF(body, "ALPH", alphaChunk(pixels))
	}
	return appendRIFF(nil, "RIFF", appendRIFF(body, "VP8 ", frame)), nil
}

// alphaChunk uses up pixels. The chunk is a lossless image without its header, whose green is the alpha.
func alphaChunk(pixels *image.NRGBA) []byte {
	for p := pixels.Pix; len(p) >= 4; p = p[4:] {
		p[0], p[1], p[2], p[3] = p[3], p[3], p[3], 255
	}
	const compressed = 1
	return append([]byte{compressed}, vp8l.Encode(pixels)[vp8l.HeaderSize:]...)
}

func appendRIFF(out []byte, name string, body []byte) []byte {
	out = append(binary.LittleEndian.AppendUint32(append(out, name...), uint32(len(body))), body...)
	return append(out, make([]byte, len(body)%2)...)
}

// isLosslessWebP looks for the chunk of a lossless image.
func isLosslessWebP(data []byte) bool {
	for at := 12; at+8 <= len(data); at += 8 + (int(binary.LittleEndian.Uint32(data[at+4:]))+1)&^1 {
		if string(data[at:at+4]) == "VP8L" {
			return true
		}
	}
	return false
}
