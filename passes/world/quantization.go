package world

import (
	"slices"
	"strings"
)

// Quantization is the extension that allows vertices as integers. It has no object: only the accessors show its use.
const Quantization = "KHR_mesh_quantization"

// Quantized reports whether only Quantization allows an attribute, of a primitive or a morph target, in this layout.
func (l Layout) Quantized(attribute string, morph bool) bool {
	if strings.HasPrefix(attribute, "TEXCOORD_") {
		return l.Component != Float32 && (!l.Normalized || !morph && (l.Component == Int8 || l.Component == Int16))
	}
	return l.Component != Float32 && (attribute == "POSITION" || attribute == "NORMAL" || attribute == "TANGENT")
}

// usesQuantization reports whether the world declares Quantization, and still has a mesh that needs it.
func (w *World) usesQuantization() bool {
	if !slices.Contains(w.Resource("extensionsUsed").Slice(), Text(Quantization)) {
		return false
	}
	for _, mesh := range w.Items(Mesh) {
		for _, primitive := range mesh.Get("primitives").Elements() {
			for i, attributes := range slices.Insert(primitive.Get("targets").Slice(), 0, primitive.Get("attributes")) {
				for name, accessor := range attributes.Members() {
					if w.Span(accessor.ID()).Quantized(name, i > 0) {
						return true
					}
				}
			}
		}
	}
	return false
}
