package state_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

var keys, domain = []string{"a", "b", "c", "d"}, []string{"x", "y", "z"}

// A condition is clauses as a file spells them; nil is none.
type condition []map[string][]string

func (c condition) holds(values state.Assignment) bool {
	return c == nil || slices.ContainsFunc(c, func(clause map[string][]string) bool {
		for key, allowed := range clause {
			if !slices.Contains(allowed, values[key]) {
				return false
			}
		}
		return true
	})
}

func (c condition) json() world.JSON {
	if c == nil {
		return ""
	}
	text, _ := json.Marshal(c)
	return world.JSON(text)
}

type thing struct {
	parent     world.ID
	when       condition
	overrides  []condition
	primitives []condition
}

func drawCondition(t *rapid.T) condition {
	if rapid.Bool().Draw(t, "plain") {
		return nil
	}
	clause := rapid.MapOfN(rapid.SampledFrom(keys), rapid.SliceOfN(rapid.SampledFrom(domain), 1, 3), 1, 2)
	return rapid.SliceOfN(clause, 1, 3).Draw(t, "clauses")
}

func build(things []thing, axes state.Axes, saved state.Assignment) *world.World {
	w := world.New()
	w.SetResource(world.Axes, world.JSON(axes.JSON()))
	w.SetResource(world.State, world.JSON(saved.JSON()))
	for i, thing := range things {
		e := w.Spawn(fmt.Sprint("e", i), thing.parent)
		w.Set(e, world.When, thing.when.json())
		var overrides, primitives []world.JSON
		for j, when := range thing.overrides {
			overrides = append(overrides, world.JSON("").With("when", when.json()).With("at", world.Floats(float64(j), 0, 0)))
		}
		for j, when := range thing.primitives {
			position := w.AddAccessor(world.FloatArray("VEC3", []float32{float32(i), float32(j), 0}), world.Vertices, true)
			primitives = append(primitives, world.JSON("{}").WithPath(world.Int(position), "attributes", "POSITION").
				WithPath(world.Int(j), "extras", "n").WithPath(when.json(), "extras", "galley", "when"))
		}
		w.Set(e, world.States, world.List(overrides...).NonEmpty())
		if primitives != nil {
			w.Set(e, "mesh", world.Int(w.Add(world.Mesh, world.JSON("").With("primitives", world.List(primitives...)))))
		}
	}
	return w
}

// naive says what is shown when every axis has a value.
func naive(things []thing, values state.Assignment) (shown []string) {
	alive := map[world.ID]bool{world.None: true}
	for i, thing := range things {
		var primitives []int
		for j, when := range thing.primitives {
			if when.holds(values) {
				primitives = append(primitives, j)
			}
		}
		if alive[thing.parent] && thing.when.holds(values) && (primitives != nil || len(thing.primitives) == 0) {
			alive[world.ID(i)] = true
			shown = append(shown, fmt.Sprint("e", i, slices.IndexFunc(thing.overrides, func(c condition) bool { return c.holds(values) }), primitives))
		}
	}
	return shown
}

func shownIn(w *world.World) (shown []string) {
	for _, e := range w.Entities() {
		at := []float64{-1, 0, 0}
		w.Get(e, "translation").Floats(at)
		var primitives []int
		for _, primitive := range w.Item(world.Mesh, w.Get(e, "mesh").ID()).Get("primitives").Elements() {
			primitives = append(primitives, primitive.Get("extras", "n").Int())
		}
		shown = append(shown, fmt.Sprint(w.Name(e)+" ", int(at[0]), primitives))
	}
	return shown
}

func TestTwoStepsEqualOne(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		things := make([]thing, rapid.IntRange(1, 8).Draw(t, "things"))
		for i := range things {
			conditions := rapid.SliceOfN(rapid.Custom(drawCondition), 0, 3)
			things[i] = thing{world.ID(rapid.IntRange(-1, i-1).Draw(t, "parent")), drawCondition(t), conditions.Draw(t, "overrides"), conditions.Draw(t, "primitives")}
		}
		var axes state.Axes
		var later, kept []string
		values, saved, all, first, second := state.Assignment{}, state.Assignment{}, state.Assignment{}, state.Assignment{}, state.Assignment{}
		for _, key := range keys {
			value := rapid.SampledFrom(domain)
			axis := state.Axis{Key: key, Values: domain, Default: value.Draw(t, "default")}
			axes, values[key] = append(axes, axis), axis.Default
			if rapid.Bool().Draw(t, "saved") {
				saved[key] = value.Draw(t, "state")
				values[key] = saved[key]
			}
			step := first
			if rapid.Bool().Draw(t, "later") {
				later, step = append(later, key), second
			}
			switch rapid.IntRange(0, 3).Draw(t, "how") {
			case 0:
				later, kept = append(later, key), append(kept, key)
			case 1, 2:
				values[key] = value.Draw(t, "assigned")
				all[key], step[key] = values[key], values[key]
			}
		}
		step := func(w *world.World, assign state.Assignment, keep []string) (*world.World, []byte) {
			if _, err := resolve(outer, w, "assign="+assign.String()+",keep="+strings.Join(keep, ";")); err != nil {
				t.Fatal(err)
			}
			files, err := passtest.Write(w, "a.glb")
			if err != nil {
				t.Fatal(err)
			}
			return passtest.Read(outer, string(files["a.glb"])), files["a.glb"]
		}
		once, want := step(build(things, axes, saved), all, kept)
		half, _ := step(build(things, axes, saved), first, later)
		_, got := step(half, second, kept)
		if !bytes.Equal(layoutFree(got), layoutFree(want)) {
			t.Fatalf("in two steps: %q\nin one: %q", got, want)
		}
		whole, glb := step(once, nil, nil)
		if got, want := shownIn(whole), naive(things, values); !slices.Equal(got, want) || bytes.Contains(glb, []byte("galley")) {
			t.Fatalf("got %v, want %v, in %q", got, want, glb)
		}
	})
}

// layoutFree decodes and encodes the JSON of a GLB, so that the order of members does not count.
func layoutFree(glb []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(glb[20:]))
	var document any
	if err := decoder.Decode(&document); err != nil {
		return glb
	}
	text, _ := json.Marshal(document)
	return append(text, bytes.TrimLeft(glb[20+decoder.InputOffset():], " ")...)
}
