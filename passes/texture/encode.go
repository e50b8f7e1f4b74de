package texture

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

const defaultQuality = 90

// Encode returns the pass encode-textures.
func Encode() *passes.Pass {
	return &passes.Pass{
		Name:    "encode-textures",
		Version: version,
		Doc: "Stores each image in another format. Colour under alpha 0 is kept. JPEG has no alpha: a model's image that needs it " +
			"is left as it is, and a loose one is an error. KTX2 runs the program basisu, with ETC1S for colour and UASTC for data " +
			"and normals, and stretches a model's image to a multiple of 4 pixels, as glTF demands.",
		Options: append([]passes.Option{
			{Name: "format", Type: passes.String, Required: true, Choices: []string{"png", "jpeg", "webp", "ktx2"}, Doc: "The format."},
			{
				Name: "quality", Type: passes.Int, Default: strconv.Itoa(defaultQuality),
				Doc: "From 1 to 100, for JPEG, WebP and ETC1S. WebP at 100 is lossless.",
			},
			{Name: "mipmaps", Type: passes.Bool, Default: "true", Doc: "Whether a KTX2 file holds mipmaps."},
		}, roleOptions()...),
		Check: func(options passes.Options) error {
			if quality := options.Int("quality"); quality < 1 || quality > 100 {
				return fmt.Errorf("quality is from 1 to 100, not %d", quality)
			}
			return nil
		},
		Ext: func(options passes.Options, path string) string {
			if format, _ := world.FormatOfPath(path); format.Ext == extOf(options) {
				return ""
			}
			return extOf(options)
		},
		Contract:     contract(),
		Approximates: "JPEG, KTX2 and WebP below quality 100 are lossy, and only PNG holds 16 bits a sample",
		Heavy:        true,
		World:        conversion(encode).world,
		File:         conversion(encode).file,
	}
}

func extOf(options passes.Options) string {
	if format := options.String("format"); format != "jpeg" {
		return "." + format
	}
	return ".jpg"
}

func encode(ctx *passes.Context, s source) ([]byte, error) {
	ext, quality := extOf(ctx.Options), ctx.Options.Int("quality")
	switch {
	case ext == ".ktx2":
		return encodeKTX2(ctx, s)
	case ext == ".png" && s.ext == ext:
		return nil, nil
	}
	out, err := s.once(ctx, fmt.Sprintf("encode as %s at %d", ext, quality), func() ([]byte, error) {
		out, err := encodeAs(s.Image, ext, quality, s.role)
		if errors.Is(err, raster.ErrAlpha) {
			return nil, nil // an answer like any other, and as much worth remembering
		}
		return out, err
	})
	switch {
	case err != nil || len(out) > 0:
		return out, err
	case s.inModel:
		ctx.Log.Count("images left alone, since JPEG cannot hold their alpha", 1)
		return nil, nil
	}
	return nil, &diag.Error{Message: raster.ErrAlpha.Error(), Help: "choose the format png or webp, or drop the alpha with alpha=unused"}
}

func encodeAs(im *raster.Image, ext string, quality int, role raster.Role) ([]byte, error) {
	switch ext {
	case ".jpg":
		return im.EncodeJPEG(quality, role)
	case ".webp":
		return im.EncodeWebP(quality, role)
	}
	return im.EncodePNG()
}
