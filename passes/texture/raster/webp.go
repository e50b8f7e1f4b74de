package raster

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"

	"github.com/HugoSmits86/nativewebp"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/texture/vp8"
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
		return losslessWebP(pixels)
	}
	frame, err := vp8.Encode(pixels, quality)
	if err != nil {
		return nil, err
	}
	body := []byte("WEBP")
	if role.Alpha != AlphaUnused && !pixels.Opaque() {
		alpha, err := alphaChunk(pixels)
		if err != nil {
			return nil, err
		}
		const hasAlpha = 1 << 4
		w, h := im.Width-1, im.Height-1
		body = appendRIFF(body, "VP8X", []byte{hasAlpha, 0, 0, 0, byte(w), byte(w >> 8), 0, byte(h), byte(h >> 8), 0})
		body = appendRIFF(body, "ALPH", alpha)
	}
	return appendRIFF(nil, "RIFF", appendRIFF(body, "VP8 ", frame)), nil
}

func losslessWebP(pixels *image.NRGBA) ([]byte, error) {
	var out bytes.Buffer
	err := nativewebp.Encode(&out, pixels, nil)
	return out.Bytes(), err
}

// alphaChunk uses up pixels. The chunk is a lossless image without its headers, whose green is the alpha.
func alphaChunk(pixels *image.NRGBA) ([]byte, error) {
	for p := pixels.Pix; len(p) >= 4; p = p[4:] {
		p[0], p[1], p[2], p[3] = p[3], p[3], p[3], 255
	}
	file, err := losslessWebP(pixels)
	if err != nil {
		return nil, err
	}
	const compressed, headers = 1, 12 + 8 + 5 // of the file, the chunk and the image
	return append([]byte{compressed}, file[headers:]...), nil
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
