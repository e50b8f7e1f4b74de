package mesh

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// maxInstances bounds the instances of one entity that a pass reads.
const maxInstances = 1 << 22

// Uninstance returns the pass uninstance.
func Uninstance() *passes.Pass {
	return &passes.Pass{
		Name:    "uninstance",
		Version: "1",
		Doc: "Turns each instance of " + instancing + " into a child entity, for an engine that lacks the extension. An " +
			"instance's own attributes, such as _ID, become components.",
		Contract: passes.Contract{
			Provides: []string{world.Anything},
			Removes:  []string{"mesh", "weights", "extensions", "accessors", "bufferViews", "buffers"},
			Modifies: []string{"extensions"},
		},
		World: editing(uninstance),
	}
}

// instances are those of one entity.
type instances struct {
	poses []pose
	own   []stream // the attributes that are no part of a pose
}

func (e *editor) readInstances(entity world.ID) (all instances, err error) {
	for name, accessor := range e.Get(entity, "extensions").Get(instancing, "attributes").Members() {
		if count := e.Span(accessor.ID()).Count; count > maxInstances {
			return all, fmt.Errorf("%s has %d instances, over the limit of %d", e.Describe(world.Node, entity), count, maxInstances)
		}
		a, err := e.ReadAccessor(accessor.ID())
		if err != nil {
			return all, err
		}
		if all.poses == nil {
			all.poses = slices.Repeat([]pose{restPose()}, a.Count)
		}
		part := slices.Index(instanceAttributes[:], name)
		if a.Count != len(all.poses) || part >= 0 && a.Width() != len(all.poses[0].parts()[part]) {
			return all, fmt.Errorf("the %s of the instances of %s has the wrong length or type", name, e.Describe(world.Node, entity))
		}
		if part < 0 {
			all.own = append(all.own, stream{Array: a, name: name})
			continue
		}
		width := a.Width()
		for i, v := range a.Floats() {
			all.poses[i/width].parts()[part][i%width] = float64(v)
		}
	}
	for i := range all.poses {
		all.poses[i].rotation = unitQuaternion(all.poses[i].rotation)
	}
	return all, nil
}

// morphed returns the entities whose weights an animation sets, so that their mesh cannot move to another.
func (e *editor) morphed() map[world.ID]bool {
	set := map[world.ID]bool{}
	for _, animation := range e.Items(world.Animation) {
		for _, channel := range animation.Get("channels").Elements() {
			target := channel.Get("target")
			path := target.Get("path").Text() + target.Get("extensions", "KHR_animation_pointer", "pointer").Text()
			if item := world.ChannelTarget(channel); item.Kind == world.Node && strings.Contains(path, "weights") {
				set[item.ID] = true
			}
		}
	}
	return set
}

func uninstance(e *editor) error {
	morphed := e.morphed()
	for _, entity := range e.Query("extensions", "mesh") {
		extensions := e.Get(entity, "extensions")
		if extensions.Get(instancing) == "" {
			continue
		}
		all, err := e.readInstances(entity)
		if errors.Is(err, world.ErrCompressed) || morphed[entity] || e.Get(entity, "skin") != "" {
			e.ctx.Log.Warnf("%s keeps its instances, which are compressed, skinned or morphed", e.Describe(world.Node, entity))
			continue
		}
		if err != nil {
			return err
		}
		e.begin()
		sources := e.Sources(world.Node, entity)
		for _, accessor := range extensions.Get(instancing, "attributes").Members() {
			sources = append(sources, e.DataSources(world.Accessor, accessor.ID())...)
		}
		e.AddSources(world.Node, entity, sources...)
		children := make([]world.ID, len(all.poses))
		for i, p := range all.poses {
			children[i] = e.delegate(entity, p)
		}
		for _, s := range all.own {
			for i, value := range numbersOf(s.Array) {
				e.Set(children[i], world.Extra(world.Node, s.name), value)
			}
		}
		if len(children) > 0 {
			e.Remove(entity, "weights")
			e.Remove(entity, "mesh")
		}
		e.Set(entity, "extensions", extensions.With(instancing, "").NonEmpty())
		e.ctx.Log.Count("instances made entities", len(children))
	}
	return nil
}

// delegate spawns a child that shows an entity's mesh in a pose.
func (e *editor) delegate(entity world.ID, p pose) world.ID {
	child := e.Spawn("", entity)
	e.Set(child, "mesh", e.Get(entity, "mesh"))
	e.Set(child, "weights", e.Get(entity, "weights"))
	e.setPose(child, p)
	e.AddSources(world.Node, child, e.Sources(world.Node, entity)...)
	return child
}

// numbersOf returns each element as a number or a list of them.
func numbersOf(a world.Array) []world.JSON {
	var numbers, elements []world.JSON
	if a.Component == world.Uint32 { // a float could not hold it
		for _, v := range a.Uints() {
			numbers = append(numbers, world.Int(int(v)))
		}
	} else {
		for _, v := range a.Floats() {
			numbers = append(numbers, world.Float(float64(v)))
		}
	}
	if a.Width() == 1 {
		return numbers
	}
	for element := range slices.Chunk(numbers, a.Width()) {
		elements = append(elements, world.List(element...))
	}
	return elements
}
