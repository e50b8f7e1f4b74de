package texture

import (
	"errors"
	"fmt"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
)

// Resize returns the pass resize-textures.
func Resize() *passes.Pass {
	return &passes.Pass{
		Name:    "resize-textures",
		Version: version,
		Doc: "Shrinks each image that is larger than a limit, keeping its shape, format and depth. Colour is averaged as light, " +
			"and by opacity where alpha is that; data as numbers; normals as directions. An image used in two roles becomes two.",
		Options: append([]passes.Option{
			{Name: "max", Type: passes.Int, Required: true, Doc: "The most pixels on either side."},
		}, roleOptions()...),
		Check: func(options passes.Options) error {
			if options.Int("max") < 1 {
				return errors.New("max must be at least 1")
			}
			return nil
		},
		Contract:     contract(),
		Approximates: "each new pixel is the mean of the area that it covers; a lossy image is encoded again, at quality 90",
		Heavy:        true,
		World:        conversion(resize).world,
		File:         conversion(resize).file,
	}
}

func resize(ctx *passes.Context, s source) ([]byte, error) {
	width, height := s.Fit(ctx.Options.Int("max"))
	if width == s.Width && height == s.Height {
		return nil, nil
	}
	if s.role.Alpha == raster.AlphaUnused { // a later pass, or the game, may still want it
		s.role.Alpha = raster.AlphaData
	}
	quality := raster.Lossless
	if s.Lossy {
		quality = defaultQuality
	}
	return s.once(ctx, fmt.Sprintf("resize to %d by %d", width, height), func() ([]byte, error) {
		return encodeAs(s.Shrink(width, height, s.role), s.ext, quality, s.role)
	})
}
