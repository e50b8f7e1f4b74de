package builtin

import (
	"slices"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/mesh"
	"github.com/galley/galley/passes/world"
)

// throughCells makes a pass also run over the worlds that partition-grid has split off. Otherwise whatever came later in
// a pipeline, such as strip or resolve-state, would pass over most of the content without a word.
func throughCells(p *passes.Pass) *passes.Pass {
	if slices.Contains(p.Contract.Provides, world.Attachments) {
		return p
	}
	inner := *p
	contractFor := func(options passes.Options) passes.Contract {
		if inner.ContractFor != nil {
			return inner.ContractFor(options)
		}
		return inner.Contract
	}
	p.ContractFor = func(options passes.Options) passes.Contract {
		contract := contractFor(options)
		contract.Provides = append(slices.Clip(contract.Provides), world.Attachments)
		return contract
	}
	p.World = func(ctx *passes.Context, w *world.World) error {
		for _, a := range w.Attached() {
			if a.World == nil {
				continue
			}
			a.World = a.World.Clone()
			cell := a.World.Under(p.Name, contractFor(ctx.Options))
			if err := inner.World(ctx, cell); err != nil {
				return err
			}
			if err := cell.Err(); err != nil {
				return err
			}
			w.Attach(a)
		}
		return inner.World(ctx, w)
	}
	return p
}

// reindexing makes a pass that takes content out of cells leave no trace of it in their index.
func reindexing(p *passes.Pass) *passes.Pass {
	run := p.World
	p.World = func(ctx *passes.Context, w *world.World) error {
		if err := run(ctx, w); err != nil {
			return err
		}
		return mesh.Reindex(ctx, w)
	}
	return p
}
