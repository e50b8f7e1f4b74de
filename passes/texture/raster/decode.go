package raster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"io"
)

// openWhole opens a file whose decoder makes all its pixels at once.
func openWhole(data []byte, format string, header func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) (*Image, error) {
	config, err := header(bytes.NewReader(data))
	if err != nil {
		return nil, damaged(format, err)
	}
	im := &Image{Width: config.Width, Height: config.Height, channels: 3, Lossy: format == "JPEG" || !isLosslessWebP(data)}
	switch {
	case config.ColorModel == color.GrayModel:
		im.channels = 1
	case !im.Lossy, config.ColorModel == color.NYCbCrAModel: // the header of a lossless image need not own up to alpha
		im.channels = 4
	}
	im.rows = im.wholeRows(data, format, decode)
	return im, nil
}

func (im *Image) wholeRows(data []byte, format string, decode func(io.Reader) (image.Image, error)) func(func([]byte)) error {
	return func(yield func([]byte)) error {
		decoded, err := decode(bytes.NewReader(data))
		if err == nil && decoded.Bounds() != image.Rect(0, 0, im.Width, im.Height) {
			err = errors.New("its header and its pixels differ in size")
		}
		if err != nil {
			return damaged(format, err)
		}
		pixel, row := pixelsOf(decoded, format == "WebP"), make([]byte, 0, im.Width*im.pixelSize())
		for y := range im.Height {
			row = row[:0]
			for x := range im.Width {
				c := pixel(x, y)
				samples := [4]uint16{c.R, c.G, c.B, c.A}
				if im.channels == 2 {
					samples[1] = c.A
				}
				for _, sample := range samples[:im.channels] {
					if im.deep {
						row = binary.BigEndian.AppendUint16(row, sample)
					} else {
						row = append(row, byte(sample>>8))
					}
				}
			}
			yield(row)
		}
		return nil
	}
}

// pixelsOf returns a reader of pixels that, unlike At's RGBA method, keeps the colour under alpha 0.
func pixelsOf(decoded image.Image, video bool) func(x, y int) color.NRGBA64 {
	wide := func(r, g, b, a uint8) color.NRGBA64 {
		return color.NRGBA64{R: uint16(r) * 257, G: uint16(g) * 257, B: uint16(b) * 257, A: uint16(a) * 257}
	}
	toRGB := color.YCbCrToRGB
	if video {
		toRGB = videoToRGB
	}
	switch m := decoded.(type) {
	case *image.YCbCr:
		return func(x, y int) color.NRGBA64 {
			c := m.YCbCrAt(x, y)
			r, g, b := toRGB(c.Y, c.Cb, c.Cr)
			return wide(r, g, b, 255)
		}
	case *image.NYCbCrA:
		return func(x, y int) color.NRGBA64 {
			c := m.NYCbCrAAt(x, y)
			r, g, b := toRGB(c.Y, c.Cb, c.Cr)
			return wide(r, g, b, c.A)
		}
	case *image.NRGBA:
		return func(x, y int) color.NRGBA64 {
			c := m.NRGBAAt(x, y)
			return wide(c.R, c.G, c.B, c.A)
		}
	}
	return func(x, y int) color.NRGBA64 {
		at := decoded.At(x, y)
		if c, ok := at.(color.NRGBA); ok {
			return wide(c.R, c.G, c.B, c.A)
		}
		return color.NRGBA64Model.Convert(at).(color.NRGBA64)
	}
}

// videoToRGB converts from Rec. 601 with luma from 16 to 235, which lossy WebP uses. JPEG uses the full range.
func videoToRGB(y, cb, cr uint8) (r, g, b uint8) {
	luma, u, v := 76309*(int(y)-16)+1<<15, int(cb)-128, int(cr)-128
	return clamp8((luma + 104597*v) >> 16), clamp8((luma - 25675*u - 53279*v) >> 16), clamp8((luma + 132201*u) >> 16)
}

func clamp8(v int) uint8 { return uint8(min(max(v, 0), 255)) }
