package rules

import (
	"slices"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/rules/scan"
)

// computeBuffers lists the files that models with an extension use as buffers. Those of models that do not ship count
// too, or excluding a model would leave its geometry behind.
func computeBuffers(t task, ext string) (graph.Value, error) {
	var models []string
	if err := t.walk(listingKind, "", func(path string, e entry) bool {
		if !e.is(isFolder) && names.Ext(path) == ext {
			models = append(models, path)
		}
		return true
	}); err != nil {
		return graph.Value{}, err
	}
	buffers, err := t.mentions(models, func(ref scan.Ref) bool { return ref.Ingredient })
	return graph.Value{Data: encodeStrings(sortedSet(slices.Concat(buffers...)))}, err
}

// ingredients returns those of some assets that are never roots.
func (t task) ingredients(c *catalog, assets []string) (map[string]bool, error) {
	found := map[string]bool{}
	for _, tool := range c.Tools {
		x := expansion{task: t, static: true}
		if found[tool] = true; strings.HasPrefix(tool, "//") && x.add([]string{tool}) == nil {
			for _, asset := range x.assets {
				found[asset] = true
			}
		}
	}
	var maybeBuffers []string
	for _, asset := range assets {
		switch names.Ext(asset) {
		case ".prefab", ".world":
			found[asset] = true
		case ".gltf", ".glb", ".png", ".jpg", ".jpeg", ".webp", ".ktx2", ".wav", ".ogg", ".mp3", ".json", ".txt", ".md":
		default:
			maybeBuffers = append(maybeBuffers, asset)
		}
	}
	buffers, err := t.generatedBuffers(assets, maybeBuffers)
	if err != nil {
		return nil, err
	}
	for _, buffer := range buffers {
		found[buffer] = true
	}
	// A GLB file has its buffer inside, so those are opened only for a .bin file that nothing else explains.
	for _, ext := range []string{".gltf", ".glb"} {
		if len(maybeBuffers) == 0 {
			break
		}
		value, err := t.Get(graph.Key{Kind: buffersKind, Name: ext})
		if err != nil {
			return nil, err
		}
		for _, buffer := range wire.NewReader(value).Strings() {
			found[buffer] = true
		}
		maybeBuffers = slices.DeleteFunc(maybeBuffers, func(asset string) bool { return found[asset] || names.Ext(asset) != ".bin" })
	}
	return found, nil
}

// isIngredient reports whether an asset is never a root, which it takes to be so if that cannot be told.
func (t task) isIngredient(c *catalog, asset string) bool {
	found, err := t.ingredients(c, []string{asset})
	e, _, _ := t.entryAt(asset)
	return err != nil || found[asset] || e.maker != "" && names.Ext(asset) == ".bin"
}

// generatedBuffers returns the buffers of the generated .gltf files among some assets. It runs only commands that would
// run anyway, since they also make one of the candidates, and no exclusion lists that.
func (t task) generatedBuffers(assets, candidates []string) (buffers []string, err error) {
	models := map[string][]string{} // by their maker
	for _, asset := range assets {
		if len(candidates) > 0 && names.Ext(asset) == ".gltf" && !names.IsLabel(asset) {
			if e, _, _ := t.entryAt(asset); e.maker != "" {
				models[e.maker] = append(models[e.maker], asset)
			}
		}
	}
	for _, candidate := range candidates {
		if len(models) == 0 {
			break
		}
		e, _, _ := t.entryAt(candidate)
		if models[e.maker] == nil {
			continue
		}
		if listed, _ := t.listedAsExcluded(candidate); listed {
			continue
		}
		// What is wrong with the command or a model is reported when they are cooked.
		if g, failed := t.generated(e.maker); failed == nil {
			for _, model := range models[e.maker] {
				data, err := t.bytesOf(g.file(model))
				if err != nil {
					return nil, err
				}
				refs, _ := gltf.Scan(model, data)
				for _, ref := range refs {
					if ref.Ingredient {
						buffers = append(buffers, ref.Target)
					}
				}
			}
		}
		delete(models, e.maker)
	}
	return buffers, nil
}
