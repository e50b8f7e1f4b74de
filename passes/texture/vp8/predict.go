package vp8

import "image"

// A plane is luma or one chroma, padded to whole macroblocks. As each is coded, it is replaced by what a decoder will
// have, which is what later ones are predicted from.
type plane struct {
	samples []byte
	stride  int
	side    int // of a macroblock
}

// planesOf converts to Rec. 601 with luma from 16 to 235, and chroma at half the size.
func planesOf(pixels *image.NRGBA, across, down int) (planes [3]plane) {
	for i, side := range [3]int{16, 8, 8} {
		planes[i] = plane{make([]byte, across*down*side*side), across * side, side}
	}
	right, bottom := pixels.Rect.Dx()-1, pixels.Rect.Dy()-1
	for y := range down * 8 {
		for x := range across * 8 {
			var r, g, b int
			for i := range 4 {
				px, py := 2*x+i%2, 2*y+i/2
				p := pixels.Pix[min(py, bottom)*pixels.Stride+4*min(px, right):]
				planes[0].samples[py*planes[0].stride+px] = byte((16829*int(p[0]) + 33039*int(p[1]) + 6416*int(p[2]) + 16<<16 + 1<<15) >> 16)
				r, g, b = r+int(p[0]), g+int(p[1]), b+int(p[2])
			}
			planes[1].samples[y*planes[1].stride+x] = byte((-9714*r - 19070*g + 28784*b + 128<<18 + 1<<17) >> 18)
			planes[2].samples[y*planes[2].stride+x] = byte((28784*r - 24103*g - 4681*b + 128<<18 + 1<<17) >> 18)
		}
	}
	return planes
}

// A mode is a way to predict a macroblock from its edges (section 12.2).
type mode uint8

const (
	flat mode = iota
	vertical
	horizontal
	gradient
	modes
)

// at returns a sample, or what stands for one above or to the left of the picture.
func (p *plane) at(x, y int) int32 {
	switch {
	case y < 0:
		return 127
	case x < 0:
		return 129
	}
	return int32(p.samples[y*p.stride+x])
}

// A patch is the blocks of one plane of a macroblock, row by row.
type patch [16]block

// place returns where a sample of a macroblock lies in a patch.
func (p *plane) place(x, y int) (b, i int) { return y>>2*(p.side>>2) + x>>2, y&3<<2 + x&3 }

// predict fills out with the prediction of a macroblock, and returns its squared error.
func (p *plane) predict(out *patch, column, row int, m mode) (squares int) {
	x0, y0 := column*p.side, row*p.side
	var above, left [16]int32
	var sum, count int32
	for i := range p.side {
		above[i], left[i] = p.at(x0+i, y0-1), p.at(x0-1, y0+i)
		if row > 0 {
			sum, count = sum+above[i], count+1
		}
		if column > 0 {
			sum, count = sum+left[i], count+1
		}
	}
	// Every mode is above[x] + left[y] + base, with some terms left out.
	var base int32
	switch m {
	case flat:
		if above, left, base = [16]int32{}, [16]int32{}, 128; count > 0 {
			base = (sum + count/2) / count
		}
	case vertical:
		left = [16]int32{}
	case horizontal:
		above = [16]int32{}
	default:
		base = -p.at(x0-1, y0-1)
	}
	for y := range p.side {
		for x, sample := range p.samples[(y0+y)*p.stride+x0:][:p.side] {
			b, i := p.place(x, y)
			v := min(max(above[x]+left[y]+base, 0), 255)
			out[b][i] = v
			squares += int((v - int32(sample)) * (v - int32(sample)))
		}
	}
	return squares
}

func bestMode(planes []plane, column, row int) (best mode) {
	var scratch patch
	least := -1
	for m := flat; m < modes && least != 0; m++ {
		squares := 0
		for i := range planes {
			squares += planes[i].predict(&scratch, column, row, m)
		}
		if least < 0 || squares < least {
			best, least = m, squares
		}
	}
	return best
}

// code quantizes what a mode leaves of a macroblock into out. For luma, the blocks' means are coded apart, into means.
func (p *plane) code(out []levels, means *levels, column, row int, m mode, own, ofMeans steps) {
	var prediction, rest patch
	if p.predict(&prediction, column, row, m) == 0 {
		return
	}
	samples := p.samples[(row*p.stride+column)*p.side:]
	for y := range p.side {
		for x := range p.side {
			b, i := p.place(x, y)
			rest[b][i] = int32(samples[y*p.stride+x]) - prediction[b][i]
		}
	}
	var dc block
	for b := range out {
		cosine.forward(&rest[b])
		dc[b] = rest[b][0]
	}
	first := 0
	if means != nil {
		walsh.forward(&dc)
		ofMeans.quantize(means, &dc, 0)
		walsh.inverse(&dc)
		first = 1
	}
	for b := range out {
		rest[b][0] = dc[b]
		own.quantize(&out[b], &rest[b], first)
		cosine.inverse(&rest[b])
	}
	for y := range p.side {
		for x := range p.side {
			b, i := p.place(x, y)
			samples[y*p.stride+x] = byte(min(max(prediction[b][i]+rest[b][i], 0), 255))
		}
	}
}
