package mesh

import (
	"slices"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// splitGroup marks, in a cell, the copy of a group that partition-grid has split.
const splitGroup = world.Private + "group"

// Reindex brings the index of a partitioned world up to date with its cells, and drops those that have emptied, so that
// neither tells where something stood. It leaves any other world alone. The contract must provide world.Attachments.
func Reindex(ctx *passes.Context, w *world.World) error {
	attached := w.Attached()
	find := func(suffix string) (a world.Attachment) {
		if i, found := slices.BinarySearchFunc(attached, suffix, world.Attachment.Compare); found {
			a = attached[i]
		}
		return a
	}
	index := find(indexSuffix)
	if index.JSON == "" {
		return nil
	}
	var entries []world.JSON
	for _, entry := range index.JSON.Get("cells").Elements() {
		file, _ := entry.Get("file").Symbol()
		cell := find(file.Name).World
		if cell == nil {
			continue
		}
		b, err := (&editor{World: cell, ctx: ctx}).cellBounds()
		if err != nil {
			return err
		}
		if b.empty() {
			w.Detach(file.Name)
			ctx.Log.Drop("cells", 1)
			continue
		}
		entries = append(entries, entry.With("min", world.Floats(b.low[:]...)).With("max", world.Floats(b.high[:]...)))
	}
	index.JSON = index.JSON.With("cells", world.List(entries...))
	w.Attach(index)
	return nil
}

// cellBounds returns what partition-grid would state for a cell as it is now.
func (e *editor) cellBounds() (box, error) {
	all, globals := emptyBox(), e.Globals()
	bounds, err := e.subtreeBounds(e.hierarchy(), globals)
	if err != nil {
		return all, err
	}
	queue := e.Roots(e.MainScene())
	for i := 0; i < len(queue); i++ {
		if id := queue[i]; e.Get(id, splitGroup) != "" {
			queue = append(queue, e.Children(id)...)
		} else {
			all.include(bounds[id].orOrigin(globals[id]))
		}
	}
	return all, nil
}
