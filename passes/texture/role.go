// Package texture is the passes over images: resize-textures, encode-textures, embed-textures and extract-textures.
//
// It promises that a loose image and one in a model are treated alike, that an image is filtered as its use demands, and
// that work on an image is done once however many models hold it. An image that needs no change keeps its bytes.
package texture

import (
	"slices"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

// roleOptions say what an image is where no material does.
func roleOptions() []passes.Option {
	return []passes.Option{
		{
			Name: "role", Type: passes.String, Default: string(raster.Color),
			Choices: []string{string(raster.Color), string(raster.Data), string(raster.Normal)},
			Doc:     "What a loose image holds. In a model, the material's slot decides.",
		},
		{
			Name: "alpha", Type: passes.String, Default: "auto",
			Choices: []string{"auto", string(raster.Opacity), string(raster.AlphaData), string(raster.AlphaUnused)},
			Doc:     "What a loose image's alpha holds; auto is opacity for the role color, and otherwise data.",
		},
	}
}

func statedRole(options passes.Options) raster.Role {
	role := raster.Role{Content: raster.Content(options.String("role")), Alpha: raster.Alpha(options.String("alpha"))}
	if role.Alpha == "auto" {
		if role.Alpha = raster.AlphaData; role.Content == raster.Color {
			role.Alpha = raster.Opacity
		}
	}
	return role
}

// slotRole returns the role of the texture that a material refers to, as glTF and its extensions define each slot.
func slotRole(w *world.World, r world.Ref) raster.Role {
	role := raster.Role{Content: raster.Data, Alpha: raster.AlphaUnused}
	switch r.Slot {
	case "baseColorTexture", "diffuseTexture":
		role.Content = raster.Color
		if mode := w.Item(world.Material, r.From.ID).Get("alphaMode").Text(); mode == "BLEND" || mode == "MASK" {
			role.Alpha = raster.Opacity
		}
	case "emissiveTexture", "sheenColorTexture", "specularColorTexture", "diffuseTransmissionColorTexture":
		role.Content = raster.Color
	case "specularGlossinessTexture":
		role = raster.Role{Content: raster.Color, Alpha: raster.AlphaData}
	case "normalTexture", "clearcoatNormalTexture":
		role.Content = raster.Normal
	case "metallicRoughnessTexture", "occlusionTexture", "clearcoatTexture", "clearcoatRoughnessTexture", "transmissionTexture",
		"thicknessTexture", "iridescenceTexture", "iridescenceThicknessTexture", "anisotropyTexture":
	default:
		role.Alpha = raster.AlphaData
	}
	return role
}

// rolesOfImages returns, by ID, the roles in which the materials use each image, in order of first use.
func rolesOfImages(w *world.World) [][]raster.Role {
	roles := make([][]raster.Role, w.Len(world.Image))
	for material := range w.Items(world.Material) {
		w.RefsOf(world.Material, material, func(use world.Ref) {
			if use.To.Kind != world.Texture {
				return
			}
			role := slotRole(w, use)
			w.RefsOf(world.Texture, use.To.ID, func(r world.Ref) {
				if r.To.Kind == world.Image && !slices.Contains(roles[r.To.ID], role) {
					roles[r.To.ID] = append(roles[r.To.ID], role)
				}
			})
		})
	}
	return roles
}
