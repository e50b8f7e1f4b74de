package atlas

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/galley/galley/internal/diag"
)

// arrange gives each frame its place, and returns the size of the sheet. It tries some widths and keeps the smallest sheet.
func arrange(frames []*frame, options Options) (image.Point, error) {
	frames = slices.Clone(frames)
	slices.SortStableFunc(frames, func(a, b *frame) int {
		return cmp.Or(b.image.Height-a.image.Height, b.image.Width-a.image.Width)
	})
	area, widest := 0, 0
	for _, f := range frames {
		area += (f.image.Width + options.Padding) * (f.image.Height + options.Padding)
		widest = max(widest, f.image.Width)
	}
	// Among sheets of much the same area, the longer side favours the squarer.
	cost := func(size image.Point) int { return size.X*size.Y + max(size.X, size.Y)*max(size.X, size.Y)/8 }
	var best image.Point
	bestWidth, mostPlaced := 0, 0
	width := min(options.MaxSize, max(widest, int(math.Sqrt(float64(area)))*3/4))
	for ; ; width = min(options.MaxSize, width+width/8+1) {
		size, placed := fill(frames, width, options)
		if mostPlaced = max(mostPlaced, placed); placed == len(frames) && (bestWidth == 0 || cost(size) < cost(best)) {
			best, bestWidth = size, width
		}
		if width == options.MaxSize || bestWidth > 0 && width > 2*bestWidth {
			break
		}
	}
	if bestWidth == 0 {
		return best, &diag.Error{
			Message: fmt.Sprintf("the sprites do not fit in an atlas whose max_size is %d: there is room for %d of %d", options.MaxSize, mostPlaced, len(frames)),
			Help:    "raise max_size, lower padding, or split the sprites between two atlases",
		}
	}
	fill(frames, bestWidth, options)
	return best, nil
}

// fill puts each frame in turn as near the top as it can go. It returns the size used and how many frames fitted.
func fill(frames []*frame, width int, options Options) (size image.Point, placed int) {
	// Each point starts a stretch that is taken down to its Y. The last only marks the right edge.
	skyline := []image.Point{{}, {X: width + options.Padding}}
	for _, f := range frames {
		w := f.image.Width + options.Padding
		first, last, top := 0, 0, math.MaxInt
		for i := 0; skyline[i].X+w <= width+options.Padding; i++ {
			j, y := i, skyline[i].Y
			for ; y < top && skyline[j+1].X < skyline[i].X+w; j++ {
				y = max(y, skyline[j+1].Y)
			}
			if y < top {
				first, last, top = i, j, y
			}
		}
		if top > options.MaxSize-f.image.Height {
			continue
		}
		f.at = image.Pt(skyline[first].X, top)
		size = image.Pt(max(size.X, f.at.X+f.image.Width), max(size.Y, top+f.image.Height))
		placed++
		stretches := []image.Point{{f.at.X, top + f.image.Height + options.Padding}}
		if f.at.X+w < skyline[last+1].X {
			stretches = append(stretches, image.Pt(f.at.X+w, skyline[last].Y))
		}
		skyline = slices.CompactFunc(slices.Replace(skyline, first, last+1, stretches...), func(a, b image.Point) bool {
			return a.Y == b.Y && max(a.X, b.X) < width+options.Padding
		})
	}
	return size, placed
}
