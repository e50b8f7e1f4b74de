// Command studio is Galley with one more pass, written in Go.
package main

import (
	"os"

	"github.com/galley/galley/cli"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

func main() { os.Exit(cli.Main(hush())) }

func hush() *passes.Pass {
	return &passes.Pass{
		Name:     "hush",
		Version:  "1",
		Doc:      "Caps the volume of every speaker.",
		Options:  []passes.Option{{Name: "max", Type: passes.Float, Default: "1", Doc: "The highest volume."}},
		Contract: passes.Contract{Requires: []string{"speaker"}, MayLackInputs: true, Modifies: []string{"speaker"}},
		World: func(ctx *passes.Context, w *world.World) error {
			limit := ctx.Options.Float("max")
			for e, speaker := range w.Column("speaker") {
				if volume, _ := speaker.Get("volume").Float(); volume > limit {
					w.Set(e, "speaker", speaker.With("volume", world.Float(limit)))
					ctx.Log.Count("speakers hushed", 1)
				}
			}
			return nil
		},
	}
}
