package report

import (
	"cmp"
	"encoding/base64"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/texture/raster"
)

// These keep the page small and quick to write. The largest images get thumbnails first: they are the ones asked about.
const (
	thumbnailSide  = 128
	mostThumbnails = 2000
	mostPageBytes  = 16 << 20
	mostReadBytes  = 1 << 30
)

type thumbnail struct {
	URI    string `json:"uri"`
	Width  int    `json:"width"` // of the image itself
	Height int    `json:"height"`
}

// thumbnails returns them by index. An image that cannot be read has none.
func thumbnails(assets []*Asset, read func(*Asset) ([]byte, error)) map[int]thumbnail {
	var images []int
	for i, a := range assets {
		switch names.Ext(a.Path) {
		case ".png", ".jpg", ".jpeg", ".webp":
			if a.Status == Ships && read != nil {
				images = append(images, i)
			}
		}
	}
	slices.SortStableFunc(images, func(a, b int) int { return cmp.Compare(assets[b].Size, assets[a].Size) })
	made := make([]thumbnail, min(len(images), mostThumbnails))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	toRead := int64(mostReadBytes)
	for i := range made {
		if a := assets[images[i]]; a.Size <= toRead {
			toRead -= a.Size
			workers.Go(func() error {
				if data, err := read(a); err == nil {
					made[i] = newThumbnail(data)
				}
				return nil
			})
		}
	}
	_ = workers.Wait()
	byIndex, room := map[int]thumbnail{}, mostPageBytes
	for i, t := range made {
		if t.URI != "" && len(t.URI) <= room {
			byIndex[images[i]], room = t, room-len(t.URI)
		}
	}
	return byIndex
}

func newThumbnail(data []byte) thumbnail {
	const smallEnough, quality = 4 << 10, 80
	image, err := raster.Open(data)
	if err != nil {
		return thumbnail{}
	}
	if len(data) > smallEnough {
		role := raster.Role{Content: raster.Color, Alpha: raster.Opacity}
		width, height := image.Fit(thumbnailSide)
		pixels, err := image.Shrink(width, height, role).NRGBA()
		if err != nil {
			return thumbnail{}
		}
		if pixels.Opaque() {
			data, err = raster.FromNRGBA(pixels).EncodeJPEG(quality, role)
		} else {
			data, err = raster.FromNRGBA(pixels).EncodePNG()
		}
		if err != nil {
			return thumbnail{}
		}
	}
	// Browsers tell an image's format by its bytes.
	return thumbnail{"data:image/*;base64," + base64.StdEncoding.EncodeToString(data), image.Width, image.Height}
}
