package main

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
)

type material struct {
	name   string
	colour uint32 // sRGB
}

var (
	grass, meadow, earth = material{"grass", 0x7fb35a}, material{"meadow", 0x92c067}, material{"earth", 0x8a6648}
	sand, granite        = material{"sand", 0xe3cf9c}, material{"granite", 0x8d8f96}
	water, shallows      = material{"water", 0x3a9cbf}, material{"shallows", 0x45a9c8}
	stone, paving        = material{"stone", 0xc4bba8}, material{"paving", 0xffffff}
	needles, leaves      = material{"needles", 0x3f7d55}, material{"leaves", 0x69a84c}
	wood, timber, iron   = material{"wood", 0xb98a5a}, material{"timber", 0x6e4a32}, material{"iron", 0x39404a}
	tile, slate          = material{"tile", 0xc8603f}, material{"slate", 0x54708c}
	white, red, gold     = material{"white", 0xf6f0e2}, material{"red", 0xd5483f}, material{"gold", 0xf0b73e}
	glass, glow          = material{"glass", 0x3e5a74}, material{"glow", 0xffc860}
	gizmo                = material{"gizmo", 0xff2bd6}

	// What is drawn in plaster takes any of the paints, as a material variant.
	plaster = material{"plaster", 0xf3e7cf}
	paints  = []material{{"rose", 0xe79a8c}, {"ochre", 0xefc46b}, {"sky", 0x8fbcd9}, {"mint", 0xa3cfae}}
)

type object = map[string]any

// A document is a glTF file in the making.
type document struct {
	lists     map[string][]object
	materials []material
	buffer    []byte
}

func (d *document) add(list string, item object) int {
	d.lists[list] = append(d.lists[list], item)
	return len(d.lists[list]) - 1
}

// glb writes a model as an exporter might: every triangle has its own vertices, which leaves work for the pipeline.
func (m *model) glb() ([]byte, error) {
	d := &document{lists: map[string][]object{}}
	var roots []int
	var lights []object
	for _, p := range m.parts {
		node := object{"name": p.name}
		if p.time != "" {
			node["extras"] = object{"galley": object{"when": object{"time": p.time}}}
		}
		switch {
		case p.light != nil:
			node["extensions"] = object{"KHR_lights_punctual": object{"light": len(lights)}}
			lights = append(lights, p.light.attach(node))
		case p.surfaces != nil:
			node["mesh"] = d.mesh(p)
		default:
			continue
		}
		roots = append(roots, d.add("nodes", node))
	}
	root, extensions, used := object{"asset": object{"version": "2.0"}, "scene": d.add("scenes", object{"nodes": roots})}, object{}, []string{}
	if lights != nil {
		extensions["KHR_lights_punctual"], used = object{"lights": lights}, append(used, "KHR_lights_punctual")
	}
	if slices.Contains(d.materials, plaster) {
		var variants []object
		for _, paint := range paints {
			variants = append(variants, object{"name": paint.name})
		}
		extensions["KHR_materials_variants"], used = object{"variants": variants}, append(used, "KHR_materials_variants")
	}
	if len(used) > 0 {
		root["extensions"], root["extensionsUsed"] = extensions, used
	}
	if d.buffer != nil {
		d.add("buffers", object{"byteLength": len(d.buffer)})
	}
	for name, list := range d.lists {
		root[name] = list
	}
	text, err := json.Marshal(root)
	body := chunk(nil, "JSON", append(text, "   "[:-len(text)&3]...))
	if d.buffer != nil {
		body = chunk(body, "BIN\x00", d.buffer)
	}
	return append(binary.LittleEndian.AppendUint32([]byte("glTF\x02\x00\x00\x00"), uint32(12+len(body))), body...), err
}

func chunk(out []byte, kind string, data []byte) []byte {
	return append(append(binary.LittleEndian.AppendUint32(out, uint32(len(data))), kind...), data...)
}

// attach poses a node for the light, and returns the light's entry.
func (l *light) attach(node object) object {
	entry := object{"type": "point", "color": linear(l.colour), "intensity": l.intensity}
	if l.reach > 0 {
		node["translation"], entry["range"] = l.at, l.reach
		return entry
	}
	// A directional light shines along -z, so turn +z halfway to where it comes from.
	half := unit(unit(l.at).plus(vec{0, 0, 1}))
	node["rotation"], entry["type"] = []float32{float32(-half[1]), float32(half[0]), 0, float32(half[2])}, "directional"
	return entry
}

func (d *document) mesh(p *part) int {
	var primitives []object
	for _, s := range p.surfaces {
		var normals, uvs []vec
		for t := range slices.Chunk(s.corners, 3) {
			a, b := t[1].minus(t[0]), t[2].minus(t[0])
			normal := unit(vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]})
			for _, corner := range t {
				normals, uvs = append(normals, normal), append(uvs, vec{corner[0] / 4, corner[2] / 4})
			}
		}
		attributes := object{"POSITION": d.accessor(s.corners, 3), "NORMAL": d.accessor(normals, 3)}
		primitive := object{"attributes": attributes, "material": d.material(s.material)}
		switch s.material {
		case paving:
			attributes["TEXCOORD_0"] = d.accessor(uvs, 2)
		case plaster:
			var mappings []object
			for i, paint := range paints {
				mappings = append(mappings, object{"material": d.material(paint), "variants": []int{i}})
			}
			primitive["extensions"] = object{"KHR_materials_variants": object{"mappings": mappings}}
		}
		primitives = append(primitives, primitive)
	}
	return d.add("meshes", object{"name": p.name, "primitives": primitives})
}

func (d *document) accessor(values []vec, width int) int {
	start, low, high := len(d.buffer), values[0], values[0]
	for _, v := range values {
		for i := range width {
			low[i], high[i] = min(low[i], v[i]), max(high[i], v[i])
			d.buffer = binary.LittleEndian.AppendUint32(d.buffer, math.Float32bits(float32(v[i])))
		}
	}
	view := d.add("bufferViews", object{"buffer": 0, "byteOffset": start, "byteLength": len(d.buffer) - start, "target": 34962})
	return d.add("accessors", object{"bufferView": view, "componentType": 5126, "count": len(values),
		"type": "VEC" + string(rune('0'+width)), "min": low[:width], "max": high[:width]})
}

func (d *document) material(paint material) int {
	if i := slices.Index(d.materials, paint); i >= 0 {
		return i
	}
	colour := linear(paint.colour)
	pbr := object{"baseColorFactor": append(colour[:], 1), "metallicFactor": 0, "roughnessFactor": 0.9}
	entry := object{"name": paint.name, "pbrMetallicRoughness": pbr}
	switch paint {
	case glow, gizmo:
		entry["emissiveFactor"] = colour
	case water, shallows:
		pbr["roughnessFactor"] = 0.45
	case paving:
		pbr["baseColorTexture"] = object{"index": d.add("textures", object{"source": d.add("images", object{"uri": "../textures/cobbles.png"})})}
	}
	d.materials = append(d.materials, paint)
	return d.add("materials", entry)
}

func linear(colour uint32) (rgb vec) {
	for i := range rgb {
		rgb[i] = math.Pow(float64(colour>>(16-8*i)&0xff)/255, 2.2)
	}
	return snap(rgb, 1000)
}

func unit(v vec) vec {
	length := math.Hypot(math.Hypot(v[0], v[1]), v[2])
	return snap(vec{v[0] / length, v[1] / length, v[2] / length}, 1<<20)
}
