package raster

import (
	"slices"
	"sync"
)

// toLinear is the sRGB curve. It does without math.Pow, whose last bit depends on the processor.
func toLinear(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	x := (v + 0.055) / 1.055
	square, root := float64(x*x), 1.0
	for range 12 { // Newton's method for the fifth root of the square, since 2.4 is 2 + 2/5
		root = (float64(4*root) + square/float64(root*root*root*root)) / 5
	}
	return square * root
}

// A curve maps the stored values of a sample to the range from 0 to 1.
type curve []float32

func newCurve(size int, f func(float64) float64) curve {
	c := make(curve, size)
	for i := range c {
		c[i] = float32(f(float64(i) / float64(size-1)))
	}
	return c
}

// nearest returns the stored value whose image is nearest to v.
func (c curve) nearest(v float32) int {
	i, _ := slices.BinarySearch(c, v)
	if i == len(c) || i > 0 && v-c[i-1] < c[i]-v {
		return i - 1
	}
	return i
}

func identity(v float64) float64 { return v }

var (
	plain8  = sync.OnceValue(func() curve { return newCurve(1<<8, identity) })
	plain16 = sync.OnceValue(func() curve { return newCurve(1<<16, identity) })
	srgb8   = sync.OnceValue(func() curve { return newCurve(1<<8, toLinear) })
	srgb16  = sync.OnceValue(func() curve { return newCurve(1<<16, toLinear) })
)

// fromLinear maps light in 65535ths to 8-bit sRGB. The darkest step of sRGB is twenty of those.
var fromLinear = sync.OnceValue(func() *[1 << 16]byte {
	var table [1 << 16]byte
	at := 0
	for value := range 256 {
		for end := toLinear((float64(value)+0.5)/255) * 65535; at < len(table) && float64(at) < end; at++ {
			table[at] = byte(value)
		}
	}
	return &table
})
