package raster

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/zlib"
)

const deflateLevel = 5

// EncodePNG returns the image as a PNG file, with its channels, its depth and its colour profile.
func (im *Image) EncodePNG() ([]byte, error) {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(im.Width)), uint32(im.Height))
	size := im.pixelSize()
	header = append(header, byte(8*size/im.channels), [...]byte{pngGrey, pngGreyAlpha, pngRGB, pngRGBA}[im.channels-1], 0, 0, 0)

	var stream bytes.Buffer
	deflater, err := zlib.NewWriterLevel(&stream, deflateLevel)
	if err != nil {
		return nil, err
	}
	above, filtered := make([]byte, im.Width*size), make([]byte, 1+im.Width*size)
	err = im.rows(func(row []byte) {
		applyFilter(filtered, row, above, size)
		_, _ = deflater.Write(filtered) // Close returns the error
		copy(above, row)
	})
	if err != nil {
		return nil, err
	}
	if err := deflater.Close(); err != nil {
		return nil, err
	}
	const framing = 64
	out := append(make([]byte, 0, stream.Len()+len(im.profile)+framing), pngSignature...)
	out = append(appendChunk(out, "IHDR", header), im.profile...)
	return appendChunk(appendChunk(out, "IDAT", stream.Bytes()), "IEND", nil), nil
}

func appendChunk(out []byte, name string, body []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(body)))
	start := len(out)
	out = append(append(out, name...), body...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}
