package world

import (
	"strings"
	"sync"
)

// A shape says where the indices are in a JSON value. A nil shape has none. A list has the shape of its elements.
type shape struct {
	members map[string]*shape
	others  *shape // of every member not listed
	leaf    leaf
	kind    Kind
}

type leaf uint8

const (
	notLeaf    leaf = iota
	index           // into kind
	peerIndex       // into the kind of the item that holds it
	pointer         // a JSON pointer of KHR_animation_pointer
	textureUse      // not a leaf: every member named "…Texture" is a textureInfo
)

type schema struct {
	kinds       [Root + 1]*shape
	extensions  map[string]*shape // every known extension, with nil for one that holds no index
	textureInfo *shape
}

// theSchema lists every index in core glTF and in the known extensions. Nothing else in Galley knows where they are.
var theSchema = sync.OnceValue(func() *schema {
	type of = map[string]*shape
	to := func(kind Kind) *shape { return &shape{leaf: index, kind: kind} }
	object := func(members of) *shape { return &shape{members: members} }
	one := func(name string, s *shape) *shape { return object(of{name: s}) }
	attributes, view, material := &shape{others: to(Accessor)}, one("bufferView", to(BufferView)), &shape{leaf: textureUse}

	s := &schema{textureInfo: one("index", to(Texture))}
	s.kinds = [...]*shape{
		Root: one("scene", to(Scene)),
		Node: object(of{"mesh": to(Mesh), "camera": to(Camera), "skin": to(Skin)}),
		Mesh: one("primitives", object(of{
			"attributes": attributes, "targets": attributes, "indices": to(Accessor), "material": to(Material),
		})),
		Material: {leaf: textureUse, members: of{"pbrMetallicRoughness": material}},
		Texture:  object(of{"source": to(Image), "sampler": to(Sampler)}),
		Image:    view,
		Skin:     object(of{"joints": to(Node), "skeleton": to(Node), "inverseBindMatrices": to(Accessor)}),
		Animation: object(of{
			"channels": one("target", one("node", to(Node))),
			"samplers": object(of{"input": to(Accessor), "output": to(Accessor)}),
		}),
		Accessor:   object(of{"bufferView": to(BufferView), "sparse": object(of{"indices": view, "values": view})}),
		BufferView: one("buffer", to(Buffer)),
		ImageLight: one("specularImages", to(Image)),
		IESProfile: view,
	}
	s.extensions = of{
		"KHR_animation_pointer":      one("pointer", &shape{leaf: pointer}),
		"KHR_draco_mesh_compression": view,
		"KHR_lights_punctual":        one("light", to(Light)),
		"KHR_materials_variants":     one("mappings", object(of{"material": to(Material), "variants": to(Variant)})),
		"KHR_xmp_json_ld":            one("packet", to(Packet)),
		"EXT_lights_ies":             one("light", to(IESProfile)),
		"EXT_lights_image_based":     one("light", to(ImageLight)),
		"EXT_mesh_gpu_instancing":    one("attributes", attributes),
		"CESIUM_primitive_outline":   one("indices", to(Accessor)),
		"MSFT_lod":                   one("ids", &shape{leaf: peerIndex}),
	}
	known := func(sh *shape, prefix, names string) {
		for name := range strings.FieldsSeq(names) {
			s.extensions[prefix+name] = sh
		}
	}
	known(one("buffer", to(Buffer)), "", "EXT_meshopt_compression KHR_meshopt_compression")
	known(one("source", to(Image)), "", "KHR_texture_basisu EXT_texture_webp EXT_texture_avif MSFT_texture_dds")
	known(material, "KHR_materials_", `anisotropy clearcoat diffuse_transmission dispersion emissive_strength ior iridescence
		pbrSpecularGlossiness sheen specular transmission unlit volume`)
	known(nil, "KHR_", "mesh_quantization texture_transform node_visibility node_selectability node_hoverability")
	return s
})

// KnownExtension reports whether Galley knows where an extension's indices are.
func KnownExtension(name string) bool {
	_, ok := theSchema().extensions[name]
	return ok
}

// pointerIndex finds the index in the text of a JSON pointer such as "/nodes/3/rotation".
func pointerIndex(text string) (kind Kind, start, end int, ok bool) {
	for k := range Root {
		prefix := "/" + kinds[k].name + "/"
		if kinds[k].extension != "" {
			prefix = "/extensions/" + kinds[k].extension + "/" + kinds[k].member + "/"
		}
		if rest, found := strings.CutPrefix(text, prefix); found {
			digits, _, _ := strings.Cut(rest, "/")
			return k, len(prefix), len(prefix) + len(digits), true
		}
	}
	return 0, 0, 0, false
}
