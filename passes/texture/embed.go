package texture

import (
	"errors"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Embed returns the pass embed-textures.
func Embed() *passes.Pass {
	return moving("embed-textures", "Puts a model's images inside it, so that it is one file. Each is taken from its source, "+
		"not from what its own pipeline makes. A loose image is left as it is.", true)
}

// Extract returns the pass extract-textures.
func Extract() *passes.Pass {
	return moving("extract-textures", "Takes the images out of a model, to _images/<content hash>.<ext>, where every model "+
		"that holds the same image shares one file. A loose image is left as it is.", false)
}

func moving(name, doc string, inside bool) *passes.Pass {
	return &passes.Pass{
		Name: name, Version: "1", Doc: doc, Contract: contract(),
		World: func(ctx *passes.Context, w *world.World) error { return move(ctx, w, inside) },
		File:  func(_ *passes.Context, _ string, data []byte) ([]byte, error) { return data, nil },
	}
}

func move(ctx *passes.Context, w *world.World, inside bool) error {
	var errs []error
	before := w.Used()
	for image := range w.Items(world.Image) {
		if w.ImageEmbedded(image) == inside {
			continue
		}
		switch data, err := readImage(ctx, w, image); {
		case data == nil:
			errs = append(errs, err)
		case inside:
			w.EmbedImage(image, data)
			ctx.Log.Count("images embedded", 1)
		default:
			w.ExtractImage(image, data)
			ctx.Log.Count("images extracted", 1)
		}
	}
	w.Sweep(before)
	return errors.Join(errs...)
}
