// Package raster decodes, resizes and encodes images.
//
// It promises that:
//   - the same input gives the same bytes on every machine. It uses no system library, and converts each product
//     before adding it, which keeps the compiler from fusing the two on some processors;
//   - alpha is never multiplied into a stored pixel, so colour under alpha 0 survives;
//   - an image over the limits is refused from its header, before anything is allocated for it;
//   - from PNG to PNG, only a few rows are in memory at a time, unless the source is interlaced.
package raster

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"

	"golang.org/x/image/webp"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/sniff"
)

// Version changes whenever this package would make other bytes from the same input.
const Version = "2"

// Limits on an image, far above real use.
const (
	MaxSide   = 1<<16 - 1
	MaxPixels = 1 << 28 // 16384 by 16384
)

// ErrFormat reports a file in a format that Open does not know.
var ErrFormat error = &diag.Error{Message: "it is not a PNG, JPEG or WebP image", Help: "save it in one of those formats"}

// An Image is a size and a way to get at pixels. Nothing is decoded until an encoder or Draw asks for them.
type Image struct {
	Width, Height int
	Lossy         bool // it came from a JPEG, or a WebP that is not lossless

	channels int    // grey, grey and alpha, RGB, or RGBA
	deep     bool   // a sample is 16 bits, big-endian, and not 8
	profile  []byte // whole PNG chunks that say what the colours mean
	// rows yields each row from the top. A row is valid, and must not be changed, until yield returns.
	rows func(yield func(row []byte)) error
}

func (im *Image) pixelSize() int {
	if im.deep {
		return 2 * im.channels
	}
	return im.channels
}

// HasAlpha reports whether the image has an alpha channel, in use or not.
func (im *Image) HasAlpha() bool { return im.channels%2 == 0 }

// Open reads the header of a PNG, JPEG or WebP file, whatever its name says. It keeps data.
func Open(data []byte) (*Image, error) {
	var im *Image
	var err error
	switch {
	case bytes.HasPrefix(data, []byte(pngSignature)):
		im, err = openPNG(data)
	case bytes.HasPrefix(data, []byte("\xff\xd8\xff")):
		im, err = openWhole(data, "JPEG", jpeg.DecodeConfig, jpeg.Decode)
	case len(data) >= 12 && string(data[:4]) == "RIFF" && string(data[8:12]) == "WEBP":
		im, err = openWhole(data, "WebP", webp.DecodeConfig, webp.Decode)
	case sniff.IsLFSPointer(data):
		err = &diag.Error{Message: "it is a Git LFS pointer, not the image itself", Help: sniff.LFSHelp}
	default:
		err = ErrFormat
	}
	if err != nil {
		return nil, err
	}
	if im.Width > MaxSide || im.Height > MaxSide || im.Width*im.Height > MaxPixels {
		return nil, &diag.Error{
			Message: fmt.Sprintf("it is %d by %d pixels, over the limit of %d a side and %d in all", im.Width, im.Height, MaxSide, MaxPixels),
			Help:    "split it, or save it smaller",
		}
	}
	if im.Width <= 0 || im.Height <= 0 {
		return nil, &diag.Error{Message: "it has no pixels", Help: "export it again"}
	}
	return im, nil
}

// Named returns an error of this package with the image's name in front, or nil for nil.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*diag.Error](err); ok {
		named := *problem
		named.Message = name + ": " + problem.Message
		return &named
	}
	return fmt.Errorf("%s: %w", name, err)
}

func damaged(format string, cause error) error {
	return &diag.Error{Message: fmt.Sprintf("it cannot be read as a %s image: %v", format, cause), Help: "export it again"}
}

// FromNRGBA returns the image that shows some pixels. It keeps them.
func FromNRGBA(pixels *image.NRGBA) *Image {
	im := &Image{Width: pixels.Rect.Dx(), Height: pixels.Rect.Dy(), channels: 4}
	im.rows = func(yield func([]byte)) error {
		for y := range im.Height {
			yield(pixels.Pix[y*pixels.Stride:][:4*im.Width])
		}
		return nil
	}
	return im
}

// NRGBA decodes the image to 8 bits a sample.
func (im *Image) NRGBA() (*image.NRGBA, error) {
	pixels := image.NewNRGBA(image.Rect(0, 0, im.Width, im.Height))
	return pixels, im.Draw(pixels, image.Point{})
}

// Draw decodes the image over part of another, which must have room for it.
func (im *Image) Draw(to *image.NRGBA, at image.Point) error {
	var narrow []byte
	return im.rows(func(row []byte) {
		if im.deep {
			narrow = narrow[:0]
			for i := 0; i < len(row); i += 2 {
				narrow = append(narrow, byte((int(row[i])<<8+int(row[i+1])+128)/257))
			}
			row = narrow
		}
		widen(to.Pix[to.PixOffset(at.X, at.Y):][:4*im.Width], row, im.channels)
		at.Y++
	})
}

// widen turns a row of 8-bit pixels into RGBA.
func widen(out, row []byte, channels int) {
	if channels == 4 {
		copy(out, row)
		return
	}
	for ; len(out) >= 4; out, row = out[4:], row[channels:] {
		switch channels {
		case 1:
			out[0], out[1], out[2], out[3] = row[0], row[0], row[0], 255
		case 2:
			out[0], out[1], out[2], out[3] = row[0], row[0], row[0], row[1]
		default:
			out[0], out[1], out[2], out[3] = row[0], row[1], row[2], 255
		}
	}
}
