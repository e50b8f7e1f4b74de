package builtin

import (
	"github.com/galley/galley/passes/mesh"
	"github.com/galley/galley/passes/world"
)

// Remedy says how a pipeline can make a model that does not require a glTF extension, as the help of an error. It is
// empty when no pass can.
func Remedy(extension string) string {
	switch extension {
	case "EXT_mesh_gpu_instancing":
		return "add the pass uninstance, or leave out the pass instance"
	case "KHR_mesh_quantization":
		return "add the pass dequantize, or leave out the pass quantize"
	case "EXT_texture_webp":
		return "add the pass encode-textures{format=png}, or leave out encode-textures{format=webp}"
	case "KHR_texture_basisu":
		return "use encode-textures{format=png} in place of encode-textures{format=ktx2}, or export the model with PNG or JPEG images"
	}
	if world.KnownExtension(extension) && mesh.Strippable(extension) {
		return "add the pass strip{extensions=" + extension + "}, if the model can do without it"
	}
	return ""
}
