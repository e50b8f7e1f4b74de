package world

import (
	"fmt"
	"strings"
)

// An ID is the place of an item among those of its kind. It never changes, and is not used again after the item goes.
type ID int32

// None is no item.
const None ID = -1

// A Kind is one of the lists that glTF indexes into. Nodes are the entities; each other list is a resource of the world,
// with the name that String gives.
type Kind uint8

// The kinds.
const (
	Scene Kind = iota
	Node
	Mesh
	Material
	Texture
	Image
	Sampler
	Skin
	Animation
	Camera
	Accessor
	BufferView
	Buffer
	Light      // of KHR_lights_punctual
	Variant    // of KHR_materials_variants
	Packet     // of KHR_xmp_json_ld
	ImageLight // of EXT_lights_image_based
	IESProfile // of EXT_lights_ies
	// Root is the world itself, as the holder of resources. It also counts the other kinds: for k := range Root.
	Root
)

var kinds = [...]struct{ name, one, extension, member string }{
	Scene:      {name: "scenes", one: "scene"},
	Node:       {name: "nodes", one: "entity"},
	Mesh:       {name: "meshes", one: "mesh"},
	Material:   {name: "materials", one: "material"},
	Texture:    {name: "textures", one: "texture"},
	Image:      {name: "images", one: "image"},
	Sampler:    {name: "samplers", one: "sampler"},
	Skin:       {name: "skins", one: "skin"},
	Animation:  {name: "animations", one: "animation"},
	Camera:     {name: "cameras", one: "camera"},
	Accessor:   {name: "accessors", one: "accessor"},
	BufferView: {name: "bufferViews", one: "buffer view"},
	Buffer:     {name: "buffers", one: "buffer"},
	Light:      {"punctualLights", "light", "KHR_lights_punctual", "lights"},
	Variant:    {"materialVariants", "variant", "KHR_materials_variants", "variants"},
	Packet:     {"xmpPackets", "XMP packet", "KHR_xmp_json_ld", "packets"},
	ImageLight: {"imageLights", "image light", "EXT_lights_image_based", "lights"},
	IESProfile: {"iesProfiles", "IES profile", "EXT_lights_ies", "lights"},
	Root:       {name: "root", one: "the world"},
}

// String returns the name that contracts know the list by: "meshes", "bufferViews".
func (k Kind) String() string { return kinds[k].name }

// KindNamed is the reverse of String.
func KindNamed(name string) (Kind, bool) {
	for k := range Root {
		if kinds[k].name == name {
			return k, true
		}
	}
	return Root, false
}

// An Item is one entity, or one element of a list.
type Item struct {
	Kind Kind
	ID   ID
}

// Describe names an item for a message: `entity "gate"`, `mesh 3`.
func (w *World) Describe(kind Kind, id ID) string {
	if kind == Root {
		return kinds[Root].one
	}
	name := w.tables[kind].rows.get(id).Get("name").Text()
	if kind == Node {
		name = w.Name(id)
	}
	for i := 0; i < len(w.lastNames) && name == "" && !w.Exists(kind, id); i++ {
		if w.lastNames[i].Item == (Item{kind, id}) {
			name = w.lastNames[i].name
		}
	}
	if name != "" {
		return fmt.Sprintf("%s %q", kinds[kind].one, name)
	}
	return fmt.Sprintf("%s %d", kinds[kind].one, id)
}

// Components and resources that are Galley's own. Each is a member of extras.galley in a glTF file.
const (
	When   = "galley.when"
	Axes   = "galley.axes"
	State  = "galley.state"
	States = "galley.states"
	Model  = "galley.model" // a HardRef to a model that is yet to be placed under the entity
)

// Children is the name by which contracts know the hierarchy. Get shows it; SetParent changes it.
const Children = "children"

const (
	galleyPrefix = "galley."
	extrasPrefix = "extras." // a key of extras that glTF or Galley has a use for
	gltfPrefix   = "gltf."   // a member that glTF does not define
)

// Private starts the name of a component or resource that is kept in the world, but is never listed or written.
const Private = "private."

// core reports whether name is a member that glTF defines for a node, or for the root.
func core(holder Kind, name string) bool {
	switch name {
	case "extensions", "extras":
		return true
	case "name", "translation", "rotation", "scale", "matrix", "mesh", "camera", "skin", "weights", Children:
		return holder == Node
	case "asset", "scene", "extensionsUsed", "extensionsRequired":
		return holder == Root
	}
	return holder == Root && isList(name)
}

// Extra returns the name of the component (holder Node) or resource (holder Root) that is a key of extras. That is the
// key itself, unless glTF or Galley has a use for it: the key "scale" is the component "extras.scale".
func Extra(holder Kind, key string) string {
	if core(holder, key) || key == "galley" || prefix(key) != "" {
		return extrasPrefix + key
	}
	return key
}

// IsExtra reports whether a component or resource is the user's own.
func IsExtra(holder Kind, name string) bool {
	p := prefix(name)
	return p == extrasPrefix || p == "" && !core(holder, name)
}

func prefix(name string) string {
	switch p := name[:strings.IndexByte(name, '.')+1]; p {
	case galleyPrefix, extrasPrefix, gltfPrefix, Private:
		return p
	}
	return ""
}

func isList(name string) bool {
	_, ok := KindNamed(name)
	return ok
}
