package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// An inventory is what a world held before it was resolved.
type inventory struct {
	used    *world.Set
	spare   []world.ID            // meshes with state that no entity shows
	readers map[world.ID][]reader // of each accessor of vertices
	solid   []world.Ref           // from an accessor to a view that can only be written whole
}

// A reader is the indices through which a primitive reads vertices; None reads them all.
type reader = world.ID

func take(w *world.World) inventory {
	before := inventory{used: w.Used()}
	for id, mesh := range w.Items(world.Mesh) {
		if !before.used.Has(world.Mesh, id) && meshHasState(mesh) {
			before.spare = append(before.spare, id)
		}
	}
	if len(before.spare) > 0 {
		before.used = w.Reach(world.Pins{}, func(kind world.Kind, id world.ID) bool {
			_, spare := slices.BinarySearch(before.spare, id)
			return world.Standing(kind, id) || kind == world.Mesh && spare
		})
		for _, id := range before.spare {
			before.used[world.Mesh][id] = false // it stays, but what it ceases to use goes
		}
	}
	before.readers = readersOf(w)
	pins := w.Pins()
	for id := range w.Items(world.Accessor) {
		w.RefsOf(world.Accessor, id, func(r world.Ref) {
			if r.To.Kind == world.BufferView && (pins.Has(r.To.ID) || w.Item(world.BufferView, r.To.ID).Get("extensions") != "") {
				before.solid = append(before.solid, r)
			}
		})
	}
	return before
}

func readersOf(w *world.World) map[world.ID][]reader {
	readers := map[world.ID][]reader{}
	for _, mesh := range w.Items(world.Mesh) {
		for _, primitive := range mesh.Get("primitives").Elements() {
			indices := primitive.Get("indices").ID()
			for _, attributes := range append(primitive.Get("targets").Slice(), primitive.Get("attributes")) {
				for _, accessor := range attributes.Members() {
					if list := readers[accessor.ID()]; !slices.Contains(list, indices) {
						readers[accessor.ID()] = append(list, indices)
					}
				}
			}
		}
	}
	return readers
}

// sweep deletes what only the removed content used.
func (r *resolver) sweep(before inventory) error {
	w, used := r.w, before.used
	if b := r.global.find(VariantKey); r.chosen || b != nil && b.value != "" {
		used[world.Variant] = slices.Repeat([]bool{true}, w.Len(world.Variant)) // a name is a trace, mapped or not
	}
	for id, variant := range w.Items(world.Variant) {
		if r.variants[variant.Get("name").Text()] {
			used[world.Variant][id] = false
		}
	}
	deleted := w.Sweep(used)
	for kind, n := range deleted {
		r.log.Drop(world.Kind(kind).String(), n)
	}
	views := w.Len(world.BufferView)
	if err := r.blankVertices(before.readers); err != nil {
		return err
	}
	blanked := w.Len(world.BufferView) > views
	if err := checkPins(w, used, blanked || deleted[world.Accessor]+deleted[world.BufferView] > 0); err != nil {
		return err
	}
	if err := checkViews(w, before.solid); err != nil {
		return err
	}
	if w.Resource(world.Chunks) != "" && (w.Count(world.Node) < w.Len(world.Node) || deleted != [world.Root]int{}) {
		r.log.Warn(&diag.Error{Message: "the GLB file has chunks that Galley cannot read, which may still tell of what is resolved away",
			Help: "put strip{chunks=true} before resolve-state"})
	}
	if b := r.global.find(VariantKey); b != nil && b.value == "" && w.Count(world.Variant) > 0 {
		r.noteOpen(VariantKey)
	}
	return nil
}

// checkPins fails if an unknown extension holds on to what was resolved away, which can then neither go nor ship.
func checkPins(w *world.World, before *world.Set, dataWent bool) error {
	pins := w.Pins()
	if len(pins.Extensions) == 0 {
		return nil
	}
	now := w.Used()
	for kind := range world.Root {
		for id := range w.Items(kind) {
			if before.Has(kind, id) && !now.Has(kind, id) && pins.Has(id) {
				return errHeld(w.Describe(kind, id), pins.Extensions)
			}
		}
	}
	if dataWent && pins.Bytes() {
		return errHeld("part of a buffer", pins.Extensions)
	}
	return nil
}

// checkViews fails if a view that is written whole has stayed, though an accessor that read it has gone or moved.
func checkViews(w *world.World, solid []world.Ref) error {
	for _, was := range solid {
		still := false
		w.RefsOf(world.Accessor, was.From.ID, func(r world.Ref) { still = still || r == was })
		view := w.Item(world.BufferView, was.To.ID)
		if still || view == "" {
			continue
		}
		what := w.Describe(world.BufferView, was.To.ID)
		if extension, _ := world.Compressed(view); extension != "" {
			return errInseparable(what)
		}
		var holders []string
		if pins := w.Pins(); pins.Has(was.To.ID) {
			holders = pins.Extensions
		}
		for name := range view.Get("extensions").Members() {
			holders = append(holders, name)
		}
		if slices.Sort(holders); len(holders) > 0 {
			return errHeld("part of "+what, slices.Compact(holders))
		}
	}
	return nil
}

func errHeld(what string, extensions []string) error {
	return &diag.Error{
		Message: fmt.Sprintf("%s is resolved away, but cannot be removed: %s might index it", what, strings.Join(extensions, " or ")),
		Help:    fmt.Sprintf("put strip{extensions=%s} before resolve-state, or keep the axis", strings.Join(extensions, ";")),
	}
}

func errInseparable(what string) error {
	return fmt.Errorf("%s is compressed, and holds both content that stays and content that is resolved away; "+
		"compress after resolve-state, not before", what)
}

// blankVertices takes the vertices of primitives that went out of accessors that others still use. Each becomes a copy
// of a vertex that stays, so no index changes.
func (r *resolver) blankVertices(before map[world.ID][]reader) error {
	w, after := r.w, readersOf(r.w)
	var used *world.Set
	for _, id := range slices.Sorted(maps.Keys(after)) {
		if len(after[id]) >= len(before[id]) || slices.Contains(after[id], world.None) {
			continue
		}
		array, err := w.ReadAccessor(id)
		read := make([]bool, array.Count)
		for i := 0; i < len(after[id]) && err == nil; i++ {
			var indices world.Array
			indices, err = w.ReadAccessor(after[id][i])
			for _, v := range indices.Uints() {
				if int(v) < len(read) {
					read[v] = true
				}
			}
		}
		if errors.Is(err, world.ErrCompressed) {
			return errInseparable(w.Describe(world.Accessor, id))
		} else if err != nil {
			return err
		}
		kept, size := slices.Index(read, true), array.ElementSize()
		if kept < 0 || !slices.Contains(read, false) {
			continue
		}
		if used == nil {
			used = w.Used()
		}
		array.Data = slices.Clone(array.Data)
		for v := range read {
			if !read[v] {
				copy(array.Data[v*size:(v+1)*size], array.Data[kept*size:])
			}
		}
		w.SetAccessor(id, array, world.Vertices)
	}
	if used != nil {
		w.Sweep(used)
	}
	return nil
}
