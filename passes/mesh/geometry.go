package mesh

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/galley/galley/passes/world"
)

// The modes of a primitive that the passes tell apart.
const (
	points        = 0
	lines         = 1
	triangles     = 4
	triangleStrip = 5
	triangleFan   = 6
)

// A stream is one attribute of some vertices.
type stream struct {
	world.Array
	name     string
	target   int      // the morph target, counting from 1; 0 for the vertices themselves
	accessor world.ID // that it was read from
	changed  bool     // it is no longer what the accessor holds
}

// vertices are the streams of a primitive, all of one length, in the primitive's order.
type vertices []stream

func (v vertices) count() int { return v[0].Count }

func (v vertices) find(name string, target int) *stream {
	for i := range v {
		if v[i].name == name && v[i].target == target {
			return &v[i]
		}
	}
	return nil
}

// A primitive is one of a mesh, decoded.
type primitive struct {
	json     world.JSON
	mode     int
	vertices vertices
	indices  []uint32 // counting from 0 where the primitive has none
	indexed  world.ID // their accessor, or None
	changed  bool     // the indices are no longer what that holds
}

// vertexKey is equal for primitives that share all their vertices.
func vertexKey(p world.JSON) world.JSON { return p.Get("attributes") + p.Get("targets") }

// readMesh decodes a mesh, or fails with errLeftAlone. Known, if not nil, keeps vertices that primitives share.
func (e *editor) readMesh(id world.ID, known map[world.JSON]vertices) ([]primitive, error) {
	mesh := e.Item(world.Mesh, id)
	if e.pinned(id) {
		return nil, errLeftAlone
	}
	if hasExtension(mesh.Get("extensions"), "KHR_xmp_json_ld") {
		return nil, e.leave("meshes with an extension")
	}
	var list []primitive
	for i, object := range mesh.Get("primitives").Elements() {
		p, err := e.readPrimitive(object, known)
		if errors.Is(err, world.ErrCompressed) {
			return nil, e.leave("compressed meshes")
		}
		if err != nil {
			return nil, fmt.Errorf("%s, primitive %d: %w", e.Describe(world.Mesh, id), i, err)
		}
		list = append(list, p)
	}
	return list, nil
}

func (e *editor) readPrimitive(object world.JSON, known map[world.JSON]vertices) (p primitive, err error) {
	p = primitive{json: object, mode: triangles, indexed: object.Get("indices").ID()}
	if extensions := object.Get("extensions"); extensions.Get("KHR_draco_mesh_compression") != "" {
		return p, world.ErrCompressed
	} else if hasExtension(extensions, "KHR_materials_variants") { // any other may count vertices or triangles
		return p, e.leave("meshes with an extension")
	}
	if mode := object.Get("mode"); mode != "" {
		p.mode = mode.Int()
	}
	key := vertexKey(object)
	if p.vertices = known[key]; p.vertices == nil {
		if p.vertices, err = e.readVertices(object); err != nil {
			return p, err
		}
		if known != nil {
			known[key] = p.vertices
		}
	}
	if p.indexed == world.None {
		p.indices = make([]uint32, p.vertices.count())
		for i := range p.indices {
			p.indices[i] = uint32(i)
		}
		return p, nil
	}
	a, err := e.readArray(p.indexed)
	if err != nil {
		return p, err
	}
	if a.Type != "SCALAR" || a.Component != world.Uint8 && a.Component != world.Uint16 && a.Component != world.Uint32 {
		return p, errors.New("its indices are not whole numbers")
	}
	p.indices = a.Uints()
	if highest := slices.Max(p.indices); int(highest) >= p.vertices.count() {
		return p, fmt.Errorf("it uses vertex %d, but has only %d", highest, p.vertices.count())
	}
	return p, nil
}

func (e *editor) readVertices(object world.JSON) (vertices, error) {
	v := make(vertices, 0, 4)
	for target, attributes := range append([]world.JSON{object.Get("attributes")}, object.Get("targets").Slice()...) {
		for name, accessor := range attributes.Members() {
			a, err := e.readArray(accessor.ID())
			if err != nil {
				return nil, err
			}
			if v = append(v, stream{Array: a, name: name, target: target, accessor: accessor.ID()}); a.Count != v.count() {
				return nil, fmt.Errorf("its %s has %d elements, but its %s has %d", name, a.Count, v[0].name, v.count())
			}
			want := "VEC3"
			if name == "TANGENT" && target == 0 {
				want = "VEC4"
			}
			if spatial(name) && a.Type != want {
				return nil, fmt.Errorf("its %s is %s, not %s", name, a.Type, want)
			}
		}
	}
	if v.find("POSITION", 0) == nil {
		return nil, e.leave("meshes without positions")
	}
	return v, nil
}

// spatial reports whether an attribute changes with a transform.
func spatial(name string) bool { return name == "POSITION" || name == "NORMAL" || name == "TANGENT" }

// readArray reads an accessor that a pass may replace. Meshopt data counts as compressed even beside a fallback.
func (e *editor) readArray(accessor world.ID) (world.Array, error) {
	if len(e.pins.Used()) > 0 {
		if e.pinned(accessor) {
			return world.Array{}, errLeftAlone
		}
		view := e.Item(world.BufferView, e.Span(accessor).View)
		if view.Get("extensions") != "" || e.Item(world.Accessor, accessor).Get("extensions") != "" {
			return world.Array{}, world.ErrCompressed
		}
	}
	return e.ReadAccessor(accessor)
}

// addArray adds the accessor that takes the place of another, with its name and extras.
func (e *editor) addArray(a world.Array, target world.Target, bounds bool, old world.ID) world.ID {
	e.begin()
	id := e.AddAccessor(a, target, bounds, old)
	for name, value := range e.Item(world.Accessor, old).Members() {
		if name == "name" || name == "extras" {
			e.SetItem(world.Accessor, id, e.Item(world.Accessor, id).With(name, value))
		}
	}
	return id
}

// store gives each changed stream an accessor.
func (e *editor) store(v vertices) {
	for i := range v {
		if s := &v[i]; s.changed {
			s.accessor, s.changed = e.addArray(s.Array, world.Vertices, s.name == "POSITION", s.accessor), false
		}
	}
}

// write stores what has changed of a primitive, and returns it as it stands in a mesh.
func (e *editor) write(p *primitive) world.JSON {
	e.store(p.vertices)
	if p.changed {
		old := p.indexed
		if p.indexed, p.changed = e.addArray(world.IndexArray(p.indices), world.Indices, false, old), false; old == world.None {
			e.AddSources(world.Accessor, p.indexed, e.DataSources(world.Accessor, p.vertices[0].accessor)...)
		}
	}
	targets := p.json.Get("targets").Slice()
	objects := make([]world.JSON, 1+len(targets))
	for _, s := range p.vertices {
		objects[s.target] += "," + world.Text(s.name) + ":" + world.Int(s.accessor)
	}
	for i, members := range objects {
		objects[i] = "{" + members[min(1, len(members)):] + "}"
	}
	object := p.json.With("attributes", objects[0])
	if len(targets) > 0 {
		object = object.With("targets", world.List(objects[1:]...))
	}
	if p.indexed != world.None {
		object = object.With("indices", world.Int(p.indexed))
	}
	if object.Get("mode") != "" {
		object = object.With("mode", world.Int(p.mode))
	}
	return object
}

// withPrimitives returns a mesh with other primitives.
func (e *editor) withPrimitives(mesh world.JSON, list []primitive) world.JSON {
	objects := make([]world.JSON, len(list))
	for i := range list {
		objects[i] = e.write(&list[i])
	}
	return mesh.With("primitives", world.List(objects...))
}

// rearrange calls edit for each set of primitives that share their vertices, and writes those that it says it changed.
func (e *editor) rearrange(edit func(group []*primitive) bool) error {
	known, numbers := map[world.JSON]vertices{}, map[*stream]int{}
	meshes := make([][]primitive, e.Len(world.Mesh))
	var groups [][]*primitive
	for id := range e.Items(world.Mesh) {
		list, err := e.readMesh(id, known)
		if unlessLeftAlone(err) != nil {
			return err
		}
		meshes[id] = list
		for i := range list {
			n, ok := numbers[&list[i].vertices[0]]
			if !ok {
				n, groups = len(groups), append(groups, nil)
				numbers[&list[i].vertices[0]] = n
			}
			groups[n] = append(groups[n], &list[i])
		}
	}
	for _, group := range groups {
		if edit(group) {
			for _, p := range group {
				p.changed = true
			}
		}
	}
	for id, list := range meshes {
		if slices.ContainsFunc(list, func(p primitive) bool { return p.changed }) {
			e.SetItem(world.Mesh, world.ID(id), e.withPrimitives(e.Item(world.Mesh, world.ID(id)), list))
		}
	}
	return e.ctx.Err()
}

// renumber gives some primitives that share vertices a set of their own: those that they use, in order of first use. It
// reports whether that differs from what they had.
func renumber(group ...*primitive) bool {
	old := group[0].vertices
	numbers, kept := make([]uint32, old.count()), make([]uint32, 0, min(old.count(), len(group[0].indices)))
	for _, p := range group {
		indices := make([]uint32, len(p.indices))
		for i, v := range p.indices {
			if numbers[v] == 0 {
				kept = append(kept, v)
				numbers[v] = uint32(len(kept))
			}
			indices[i] = numbers[v] - 1
		}
		p.indices = indices
	}
	if len(kept) == old.count() && slices.IsSorted(kept) {
		return false
	}
	fresh := slices.Clone(old)
	for i := range fresh {
		s := &fresh[i]
		s.Data, s.Count, s.changed = pick(s.Data, s.ElementSize(), kept), len(kept), true
	}
	for _, p := range group {
		p.vertices = fresh
	}
	return true
}

// pick returns some elements of a size.
func pick(data []byte, size int, which []uint32) []byte {
	out := make([]byte, size*len(which))
	switch size { // the usual sizes are copied without a call
	case 8:
		for i, v := range which {
			binary.LittleEndian.PutUint64(out[8*i:], binary.LittleEndian.Uint64(data[8*int(v):]))
		}
	case 12:
		for i, v := range which {
			element := [12]byte(data[12*int(v):])
			*(*[12]byte)(out[12*i:]) = element
		}
	default:
		for i, v := range which {
			copy(out[size*i:size*i+size], data[size*int(v):])
		}
	}
	return out
}

// unstrip turns a strip or a fan into a list of triangles.
func (p *primitive) unstrip() {
	if p.mode != triangleStrip && p.mode != triangleFan || len(p.indices) < 3 {
		return
	}
	list := make([]uint32, 0, 3*len(p.indices))
	for i := range len(p.indices) - 2 {
		if p.mode == triangleFan {
			list = append(list, p.indices[i+1], p.indices[i+2], p.indices[0])
		} else {
			list = append(list, p.indices[i], p.indices[i+1+i%2], p.indices[i+2-i%2])
		}
	}
	p.mode, p.indices, p.changed = triangles, list, true
}

// anyMaterial reports whether a test holds for a primitive's material, or for that of one of its variants.
func (e *editor) anyMaterial(p world.JSON, test func(material world.JSON) bool) bool {
	return slices.ContainsFunc(append(p.Get("extensions", "KHR_materials_variants", "mappings").Slice(), p), func(user world.JSON) bool {
		return test(e.Item(world.Material, user.Get("material").ID()))
	})
}
