package raster

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
)

// ErrAlpha reports an image whose alpha is in use, and would be lost.
var ErrAlpha = errors.New("it uses alpha, which JPEG cannot hold")

// EncodeJPEG returns the image as a JPEG file, at a quality from 1 to 100. It fails with ErrAlpha rather than drop
// alpha that matters.
func (im *Image) EncodeJPEG(quality int, role Role) ([]byte, error) {
	pixels, err := im.NRGBA()
	if err != nil {
		return nil, err
	}
	if role.Alpha != AlphaUnused && !pixels.Opaque() {
		return nil, ErrAlpha
	}
	// The encoder ignores the alpha of an RGBA, and would multiply that of an NRGBA into the colour.
	var source image.Image = (*image.RGBA)(pixels)
	if im.channels <= 2 {
		grey := image.NewGray(pixels.Rect)
		for i := range grey.Pix {
			grey.Pix[i] = pixels.Pix[4*i]
		}
		source = grey
	}
	var out bytes.Buffer
	err = jpeg.Encode(&out, source, &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}
