package main

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
)

// cobbles draws rounded stones in staggered rows. It tiles.
func cobbles() ([]byte, error) {
	const size, wide, high = 256, 32, 32
	palette := color.Palette{color.RGBA{0xb0, 0xa4, 0x90, 0xff}} // the joints
	for shade := range uint8(6) {
		palette = append(palette, color.RGBA{0xc9 + 5*shade, 0xbd + 5*shade, 0xa6 + 5*shade, 0xff})
	}
	picture := image.NewPaletted(image.Rect(0, 0, size, size), palette)
	for y := range size {
		for x := range size {
			along := (x + y/high*wide/2) % size
			if dx, dy := 2*(along%wide)-wide+1, 2*(y%high)-high+1; dx*dx*dx*dx+dy*dy*dy*dy < 30*30*30*30 {
				picture.SetColorIndex(x, y, 1+uint8(6*noise(along/wide, y/high, 5)))
			}
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, picture)
	return out.Bytes(), err
}

func bell() []byte {
	return wav(1.5, func(t float64) (sum float64) {
		for i, partial := range []float64{220, 440, 528, 660, 880} {
			sum += math.Sin(2*math.Pi*partial*t) * math.Exp(-t*(2.5+float64(i))) / 5
		}
		return sum
	})
}

func creak() []byte {
	return wav(0.6, func(t float64) float64 {
		_, slip := math.Modf(31.7*t + 41.3*t*t)
		return math.Sin(slip*47) * math.Exp(-5*slip) * math.Sin(math.Pi*t/0.6) * 0.7
	})
}

// wav samples a signal from -1 to 1 as 16-bit mono.
func wav(seconds float64, signal func(t float64) float64) []byte {
	const rate = 11025
	le, samples := binary.LittleEndian, int(seconds*rate)
	out := append(le.AppendUint32([]byte("RIFF"), uint32(36+2*samples)), "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	out = append(le.AppendUint32(le.AppendUint32(out, rate), 2*rate), "\x02\x00\x10\x00data"...)
	out = le.AppendUint32(out, uint32(2*samples))
	for i := range samples {
		out = le.AppendUint16(out, uint16(int16(math.Round(signal(float64(i)/rate)*30000))))
	}
	return out
}
