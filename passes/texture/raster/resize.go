package raster

import (
	"encoding/binary"
	"math"
)

// A Role is what an image's pixels mean, which decides how they may be averaged and stored.
type Role struct {
	Content Content
	Alpha   Alpha
}

// A Content is what the channels other than alpha hold.
type Content string

// The contents.
const (
	Color  Content = "color"  // sRGB, averaged as light
	Data   Content = "data"   // numbers, averaged as they are
	Normal Content = "normal" // directions, averaged and brought back to unit length
)

// An Alpha is what the alpha channel holds.
type Alpha string

// The uses of alpha.
const (
	Opacity     Alpha = "opacity" // a pixel counts by how opaque it is
	AlphaData   Alpha = "data"    // a number of its own
	AlphaUnused Alpha = "unused"  // as AlphaData, but a format may drop it
)

// Fit returns the largest size of the image's shape, and no larger than it, with no side over limit.
func (im *Image) Fit(limit int) (width, height int) {
	long := max(im.Width, im.Height)
	if long <= limit {
		return im.Width, im.Height
	}
	scale := func(side int) int { return max(1, (side*limit+long/2)/long) }
	return scale(im.Width), scale(im.Height)
}

// A share says where one source pixel goes along an axis: into the output pixel at, and into the one after it.
type share struct {
	at         int32
	here, next float32
}

// shares divides from pixels among to pixels, which are no more, by the area that they have in common.
func shares(from, to int) []share {
	list := make([]share, from)
	for i := range list {
		at := i * to / from
		inside := min(to, (at+1)*from-i*to)
		list[i] = share{int32(at), float32(inside) / float32(from), float32(to-inside) / float32(from)}
	}
	return list
}

// Shrink returns the image at a size that is no larger either way. Each new pixel is the mean of the area that it
// covers, so nothing rings, and an image that tiles still does.
func (im *Image) Shrink(width, height int, role Role) *Image {
	small := *im
	small.Width, small.Height = width, height
	small.rows = func(yield func([]byte)) error {
		s := newSampler(im, role)
		across, down := shares(im.Width, width), shares(im.Height, height)
		sums, narrow := make([]float32, im.Width*im.channels), make([]float32, width*im.channels)
		out, y := make([]byte, width*im.pixelSize()), 0
		return im.rows(func(row []byte) {
			part := down[y]
			s.add(sums, row, part.here)
			if y++; y < len(down) && down[y].at == part.at {
				return
			}
			gather(narrow, sums, across, im.channels)
			s.store(out, narrow)
			yield(out)
			if clear(sums); part.next > 0 {
				s.add(sums, row, part.next)
			}
		})
	}
	return &small
}

// gather narrows a row.
func gather(out, row []float32, across []share, channels int) {
	if len(row) == 2*len(out) { // halving is the usual case
		for c := range channels {
			for from, to := c, c; from < len(row); from, to = from+2*channels, to+channels {
				out[to] = (row[from] + row[from+channels]) / 2
			}
		}
		return
	}
	for c := range channels {
		var sum, carry float32
		var at int32
		for x, part := range across {
			if part.at != at {
				out[int(at)*channels+c], sum, at = sum, carry, part.at
			}
			v := row[x*channels+c]
			sum, carry = sum+float32(v*part.here), v*part.next
		}
		out[int(at)*channels+c] = sum
	}
}

// A sampler converts between stored pixels and numbers that can be averaged.
type sampler struct {
	channels     int
	deep         bool
	color, alpha curve
	light        bool // color is the sRGB curve
	weighted     bool // sums are multiplied by alpha
	normal       bool
}

func newSampler(im *Image, role Role) *sampler {
	s := &sampler{
		channels: im.channels, deep: im.deep, light: role.Content == Color,
		weighted: im.HasAlpha() && role.Alpha == Opacity, normal: role.Content == Normal && im.channels >= 3,
	}
	plain, srgb := plain8, srgb8
	if im.deep {
		plain, srgb = plain16, srgb16
	}
	if s.color, s.alpha = plain(), plain(); s.light {
		s.color = srgb()
	}
	return s
}

// faint is the weight of a transparent pixel: nothing beside any other, but enough to keep the colour among its like.
const faint = 1e-12

// add adds a row, times a weight, to sums.
func (s *sampler) add(sums []float32, row []byte, weight float32) {
	switch {
	case !s.deep && s.channels%2 == 1:
		color := (*[256]float32)(s.color)
		for i, v := range row[:len(sums)] {
			sums[i] += float32(color[v] * weight)
		}
	case !s.deep && s.channels == 4:
		color, alpha := (*[256]float32)(s.color), (*[256]float32)(s.alpha)
		for ; len(row) >= 4 && len(sums) >= 4; row, sums = row[4:], sums[4:] {
			a, w := float32((alpha[row[3]]+faint)*weight), weight
			if s.weighted {
				w = a
			}
			sums[0] += float32(color[row[0]] * w)
			sums[1] += float32(color[row[1]] * w)
			sums[2] += float32(color[row[2]] * w)
			sums[3] += a
		}
	default:
		s.addAny(sums, row, weight)
	}
}

func (s *sampler) addAny(sums []float32, row []byte, weight float32) {
	sample := func(i int) int {
		if s.deep {
			return int(binary.BigEndian.Uint16(row[2*i:]))
		}
		return int(row[i])
	}
	colors := (s.channels - 1) | 1
	for i := 0; i < len(sums); i += s.channels {
		w := weight
		if colors < s.channels {
			a := float32((s.alpha[sample(i+colors)] + faint) * weight)
			if sums[i+colors] += a; s.weighted {
				w = a
			}
		}
		for c := i; c < i+colors; c++ {
			sums[c] += float32(s.color[sample(c)] * w)
		}
	}
}

// store turns means into a stored row. It changes them.
func (s *sampler) store(out []byte, means []float32) {
	colors := (s.channels - 1) | 1
	for i := 0; s.weighted && i < len(means); i += s.channels {
		for c := i; c < i+colors; c++ {
			means[c] /= means[i+colors]
		}
	}
	for i := 0; s.normal && i < len(means); i += s.channels {
		normalize((*[3]float32)(means[i:]))
	}
	switch {
	case s.deep:
		for i, v := range means {
			value := round(v, 65535)
			if s.light && i%s.channels < colors {
				value = s.color.nearest(v)
			}
			binary.BigEndian.PutUint16(out[2*i:], uint16(value))
		}
	case s.light:
		table := fromLinear()
		for i, v := range means {
			out[i] = table[uint16(round(v, 65535))]
		}
		for i := colors; colors < s.channels && i < len(means); i += s.channels {
			out[i] = byte(round(means[i], 255))
		}
	default:
		for i, v := range means {
			out[i] = byte(round(v, 255))
		}
	}
}

func round(v float32, top int) int { return min(int(float32(v*float32(top))+0.5), top) }

// normalize brings a direction, stored from 0 to 1, to unit length. One that has cancelled out stays as it is.
func normalize(p *[3]float32) {
	x, y, z := p[0]-0.5, p[1]-0.5, p[2]-0.5
	if square := float32(x*x) + float32(y*y) + float32(z*z); square > 1e-4 {
		scale := 0.5 / float32(math.Sqrt(float64(square)))
		p[0], p[1], p[2] = float32(x*scale)+0.5, float32(y*scale)+0.5, float32(z*scale)+0.5
	}
}
