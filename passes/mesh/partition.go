package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

const (
	cellsResource = "galley.cells"
	indexSuffix   = ".cells.json"
	maxCells      = 1 << 16
)

// PartitionGrid returns the pass partition-grid.
func PartitionGrid() *passes.Pass {
	return &passes.Pass{
		Name:    "partition-grid",
		Version: "2",
		Doc: "Splits the main scene into square cells on the ground plane, for streaming: <name>.cells/<x>_<z>.glb, listed with " +
			"their bounds in <name>.cells.json. An entity goes whole to the cell of its centre; only a plain group wider than a " +
			"cell is split. Cameras, directional lights and entities that refer to each other stay in <name>.glb. Put " +
			"extract-textures first, or each cell holds its own copy of an embedded image.",
		Options: []passes.Option{{Name: "size", Type: passes.Float, Required: true, Doc: "The side of a cell, in metres."}},
		Check: func(options passes.Options) error {
			if options.Float("size") <= 0 {
				return errors.New("size must be more than 0")
			}
			return nil
		},
		Contract: passes.Contract{
			Provides: []string{world.Attachments, cellsResource}, Removes: world.Lists(), Modifies: []string{"animations"}, Despawns: true,
		},
		World: editing(partition),
	}
}

// A cell is the entities that go to one file, each with all below it.
type cell struct {
	units  []world.ID
	bounds box
}

type partitioner struct {
	*editor
	hierarchy
	size    float64
	globals []world.Matrix
	bounds  []box
	axes    state.Axes
}

func partition(e *editor) (err error) {
	if e.Resource(cellsResource) != "" {
		return errors.New("the world is already split into cells")
	}
	p := &partitioner{editor: e, hierarchy: e.hierarchy(), size: e.ctx.Options.Float("size"), globals: e.Globals()}
	if p.bounds, err = e.subtreeBounds(p.hierarchy, p.globals); err != nil {
		return err
	}
	if axes := e.Resource(world.Axes); axes != "" {
		if p.axes, err = state.ParseAxes([]byte(axes)); err != nil {
			return err
		}
	}
	cells, err := p.assign(p.movable(p.units()))
	if err != nil {
		return err
	}
	var entries []world.JSON
	places := slices.SortedFunc(maps.Keys(cells), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	for _, at := range places {
		c, suffix := cells[at], fmt.Sprintf(".cells/%d_%d.glb", at[0], at[1])
		w := p.worldOf(c)
		if err := cmp.Or(w.Err(), e.ctx.Err()); err != nil {
			return err
		}
		e.Attach(world.Attachment{Suffix: suffix, World: w})
		entries = append(entries, world.JSON("").With("x", world.Int(at[0])).With("z", world.Int(at[1])).
			With("file", world.Symbol{Form: world.FileRef, Name: suffix}.JSON()).
			With("min", world.Floats(c.bounds.low[:]...)).With("max", world.Floats(c.bounds.high[:]...)))
	}
	index := world.JSON(`{"version":1}`).With("size", world.Float(p.size)).With("cells", world.List(entries...))
	e.Attach(world.Attachment{Suffix: indexSuffix, JSON: index})
	e.SetResource(cellsResource, world.Symbol{Form: world.FileRef, Name: indexSuffix}.JSON())
	e.ctx.Log.Count("cells", len(cells))
	p.remove(cells)
	return nil
}

// units returns the entities that are placed as a whole. Those that another scene shows too are not among them.
func (p *partitioner) units() (units []world.ID) {
	main, shared := p.MainScene(), map[world.ID]bool{}
	for scene := range p.Items(world.Scene) {
		for _, root := range p.Roots(scene) {
			shared[root] = shared[root] || scene != main
		}
	}
	queue := slices.DeleteFunc(p.Roots(main), func(root world.ID) bool { return shared[root] })
	for i := 0; i < len(queue); i++ {
		n, b := &p.nodes[queue[i]], &p.bounds[queue[i]]
		children := p.Children(n.id)
		wide := b.empty() || max(b.high[0]-b.low[0], b.high[2]-b.low[2]) > p.size
		if n.freedom == plain && n.mesh == world.None && len(children) > 0 && wide && p.splittable(n.id) {
			queue = append(queue, children...)
		} else {
			units = append(units, n.id)
		}
	}
	return units
}

// splittable reports whether a group has anything to split: several entities, at once or below a chain of single ones.
func (p *partitioner) splittable(id world.ID) bool {
	children := p.Children(id)
	for len(children) == 1 {
		children = p.Children(children[0])
	}
	return len(children) > 1 && !p.ownsAxis(id)
}

func (p *partitioner) ownsAxis(id world.ID) bool {
	return slices.ContainsFunc(p.axes, func(a state.Axis) bool { return a.Owner != "" && a.Owner == p.Name(id) })
}

// movable returns the units that mean the same in another file.
func (p *partitioner) movable(units []world.ID) []world.ID {
	unitOf := slices.Repeat([]world.ID{world.None}, len(p.nodes))
	for _, unit := range units {
		for _, id := range p.Subtree(unit) {
			unitOf[id] = unit
		}
	}
	shown := make([]bool, len(p.nodes))
	for scene := range p.Items(world.Scene) {
		for _, root := range p.Roots(scene) {
			shown[root] = true
		}
	}
	stays, opaque := map[world.ID]bool{}, map[world.Item]bool{}
	worn := map[world.ID]bool{}
	for _, skin := range p.Column("skin") {
		worn[skin.ID()] = true
	}
	for skin := range p.Items(world.Skin) {
		p.RefsOf(world.Skin, skin, func(r world.Ref) {
			if !worn[skin] && r.To.Kind == world.Node { // no entity takes the skin along
				stays[unitOf[r.To.ID]] = true
			}
		})
	}
	for _, n := range p.order {
		unit := unitOf[n.id]
		light := p.Item(world.Light, p.Get(n.id, "extensions").Get("KHR_lights_punctual", "light").ID())
		if p.Get(n.id, "camera") != "" || light.Get("type") == `"directional"` || p.ownsAxis(n.id) ||
			p.opaque(world.Item{Kind: world.Node, ID: n.id}, opaque) {
			stays[unit] = true
		}
		var visit func(world.Ref)
		visit = func(r world.Ref) {
			switch {
			case r.To.Kind == world.Skin:
				p.RefsOf(world.Skin, r.To.ID, visit)
			// A level of detail is in no scene, and goes along with whatever names it.
			case r.To.Kind == world.Node && unitOf[r.To.ID] != unit && (r.From.Kind == world.Skin || shown[p.nodes[r.To.ID].root]):
				stays[unit], stays[unitOf[r.To.ID]] = true, true
			}
		}
		p.RefsOf(world.Node, n.id, visit)
	}
	return slices.DeleteFunc(units, func(unit world.ID) bool { return stays[unit] })
}

// opaque reports whether an item, or anything that it uses, holds an unknown extension with indices or might be indexed by
// one. Another file would number it differently.
func (p *partitioner) opaque(item world.Item, known map[world.Item]bool) bool {
	if is, seen := known[item]; seen || len(p.pins.Extensions) == 0 {
		return is
	}
	text := p.Item(item.Kind, item.ID)
	if item.Kind == world.Node {
		text = p.Get(item.ID, "extensions")
	}
	is := p.pins.Has(item.ID) || slices.ContainsFunc(p.pins.Extensions, func(name string) bool { return strings.Contains(string(text), name) })
	known[item] = is
	p.RefsOf(item.Kind, item.ID, func(r world.Ref) { is = is || r.To.Kind != world.Buffer && p.opaque(r.To, known) })
	known[item] = is
	return is
}

func (p *partitioner) assign(units []world.ID) (map[[2]int]*cell, error) {
	cells := map[[2]int]*cell{}
	for _, unit := range units {
		b := p.bounds[unit].orOrigin(p.globals[unit])
		x, z := math.Floor((b.low[0]+b.high[0])/(2*p.size)), math.Floor((b.low[2]+b.high[2])/(2*p.size))
		if near := max(math.Abs(x), math.Abs(z)) < math.MaxInt32; !near {
			return nil, fmt.Errorf("%s lies too far out for cells of size %v", p.Describe(world.Node, unit), p.size)
		}
		at := [2]int{int(x), int(z)}
		if cells[at] == nil {
			cells[at] = &cell{bounds: b}
		}
		cells[at].units = append(cells[at].units, unit)
		cells[at].bounds.include(b)
	}
	if len(cells) > maxCells {
		return nil, &diag.Error{Message: fmt.Sprintf("it would make %d cells, over the limit of %d", len(cells), maxCells), Help: "raise size"}
	}
	return cells, nil
}

// worldOf copies a cell's units, below copies of the groups that were split.
func (p *partitioner) worldOf(c *cell) *world.World {
	w := world.New()
	w.SetResource("asset", p.Resource("asset").With("extensions", ""))
	if global := slices.DeleteFunc(slices.Clone(p.axes), func(a state.Axis) bool { return a.Owner != "" }); len(global) > 0 {
		w.SetResource(world.Axes, world.JSON(global.JSON()))
		w.SetResource(world.State, p.Resource(world.State))
	}
	groups := map[world.ID]world.ID{world.None: world.None}
	var groupFor func(world.ID) world.ID
	groupFor = func(id world.ID) world.ID {
		if _, made := groups[id]; !made {
			groups[id] = w.Spawn("", groupFor(p.Parent(id)))
			for name, value := range p.Components(id) {
				w.Set(groups[id], name, value)
			}
			w.Set(groups[id], splitGroup, "true")
			w.AddSources(world.Node, groups[id], p.Sources(world.Node, id)...)
		}
		return groups[id]
	}
	// One call copies every unit, so that an animation of several stays one animation.
	for i, copied := range w.CopierFrom(p.World).Place(c.units, world.None) {
		w.SetParent(copied, groupFor(p.Parent(c.units[i])))
	}
	return w
}

// remove takes what went to the cells out of the world.
func (p *partitioner) remove(cells map[[2]int]*cell) {
	p.begin()
	had, levels := p.occupancy(), p.levelsOfDetail()
	for _, c := range cells {
		for _, unit := range c.units {
			p.Despawn(unit)
		}
		p.ctx.Log.Count("entities moved to cells", len(c.units))
	}
	for _, n := range p.order {
		if had[n.id] && n.freedom == plain && !p.occupied(n.id) {
			p.Despawn(n.id) // a group that was split, and lives on in the cells
		}
	}
	named := p.levelsOfDetail()
	for id := range levels {
		if !named[id] && p.Parent(id) == world.None && p.ScenesOf(id) == nil && !p.pins.Has(id) {
			p.Despawn(id)
		}
	}
	remains := func(target world.Item) bool { return target.Kind != world.Node || p.Exists(world.Node, target.ID) }
	for id, animation := range p.Items(world.Animation) {
		if animation = world.KeepChannels(animation, remains); animation == "" {
			p.Delete(world.Animation, id)
		} else {
			p.SetItem(world.Animation, id, animation)
		}
	}
}

// levelsOfDetail returns the entities that stand in for others.
func (p *partitioner) levelsOfDetail() map[world.ID]bool {
	set := map[world.ID]bool{}
	for _, extensions := range p.Column("extensions") {
		for _, id := range extensions.Get("MSFT_lod", "ids").Elements() {
			set[id.ID()] = true
		}
	}
	return set
}
