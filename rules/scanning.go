package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/rules/scan"
)

// scanVersion changes whenever package scan would find or rewrite something else.
const scanVersion = "1"

func encodeRefs(refs []scan.Ref) []byte {
	var w wire.Writer
	wire.WriteList(&w, refs, func(w *wire.Writer, ref scan.Ref) {
		w.String(ref.Target)
		w.Bool(ref.Soft)
		w.Bool(ref.Ingredient)
		w.Int(ref.Start)
		w.Int(ref.End)
	})
	return w
}

func decodeRefs(data []byte) []scan.Ref {
	return wire.ReadList(wire.NewReader(data), func(r *wire.Reader) scan.Ref {
		return scan.Ref{Target: r.String(), Soft: r.Bool(), Ingredient: r.Bool(), Start: r.Int(), End: r.Int()}
	})
}

// computeScanners indexes the project's own scanners by extension: each one's label, and the digest of its code.
func computeScanners(t task, _ string) (graph.Value, error) {
	c, err := t.catalog()
	if err != nil {
		return graph.Value{}, err
	}
	scanners := map[string]wire.Writer{}
	for _, label := range c.Scanners {
		target, err := t.target(label)
		if err != nil {
			return graph.Value{}, err
		}
		for _, ext := range target.Scanner.Exts {
			if other, taken := scanners[ext]; taken && wire.NewReader(other).String() != label {
				return graph.Value{}, at(target.Pos, fmt.Errorf("%s files already have the scanner %s", ext, t.describe(wire.NewReader(other).String())))
			}
			var w wire.Writer
			w.String(label)
			w.Digest(target.Scanner.Impl.Digest)
			scanners[ext] = w
		}
	}
	return graph.Value{Data: index.Append(nil, scanners)}, nil
}

// ownScanner returns the entry of the project's scanner for a path, or nil. The longest extension wins.
func (t task) ownScanner(path string) ([]byte, error) {
	value, err := t.Get(graph.Key{Kind: scannersKind})
	if scanners := index.Index(value); scanners.Len() > 0 {
		_, name := names.Split(strings.ToLower(path))
		for i := range name {
			if own, ok := scanners.Get(name[i:]); ok {
				return own, nil
			}
		}
	}
	return nil, err
}

// scanStep returns the step that finds the references in a file, and whether its type has any.
func (t task) scanStep(path string, f file) (step, bool, error) {
	own, err := t.ownScanner(path)
	if err != nil || own == nil && !passes.IsModel(path) && !scan.Handles(path) {
		return step{}, false, err
	}
	godotRoot, err := t.godotRoot(path)
	st := step{name: "scan", recipe: newRecipe("scan " + gltf.Version + " " + scanVersion)}
	st.recipe.addDigest(path, f.digest)
	st.recipe.add("the scanner", string(own)+godotRoot)
	st.run = func(*result) (*result, error) {
		data, err := t.bytesOf(f)
		if err != nil {
			return nil, err
		}
		made := &result{}
		var refs []scan.Ref
		switch {
		case passes.IsModel(path):
			refs, err = gltf.Scan(path, data)
			made.requires = gltf.Required(data)
		case own != nil:
			label := wire.NewReader(own).String()
			scripts, scriptErr := t.scriptsOf(label)
			if scriptErr != nil {
				return nil, scriptErr
			}
			refs, err = scripts.Scan(t.ctx, label, path, data)
		default:
			refs, err = scan.Scan(path, data, godotRoot)
		}
		made.data = encodeRefs(refs)
		return made, err
	}
	return st, true, err
}

func (t task) godotRoot(path string) (string, error) {
	for folder := names.Folder(path); folder != "" && scan.IsGodot(path); folder = names.Folder(folder) {
		if _, found, err := t.entryAt(names.Join(folder, scan.GodotProject)); found || err != nil {
			return folder, err
		}
	}
	return "", nil
}

// scan returns a result whose data is the references in a file, or nil for a type that has none.
func (s *stepper) scan(path string, f file) (*result, error) {
	st, scannable, err := s.scanStep(path, f)
	if !scannable || err != nil {
		return nil, err
	}
	return s.do(st)
}

// computeScan finds the references in a source that may never be cooked, so what is wrong with it is no error here.
func computeScan(t task, path string) (graph.Value, error) {
	e, ok, err := t.entryAt(path)
	if !ok || e.maker != "" || e.problem != "" {
		return graph.Value{}, err
	}
	f, err := t.sourceFile(path, e)
	if err == nil {
		st, scannable, stepErr := t.scanStep(path, f)
		if !scannable || stepErr != nil {
			return graph.Value{}, stepErr
		}
		st.quiet = true
		var found *result
		if found, err = (&stepper{task: t, asset: path}).do(st); err == nil {
			return graph.Value{Data: found.data}, nil
		}
	}
	if _, moved := errors.AsType[*movedError](err); moved {
		return graph.Value{}, err
	}
	t.Volatile() // a failure is never remembered
	var guessed []scan.Ref
	if names.Ext(path) == ".gltf" { // exporters name the buffer after the model, and it must not ship in its stead
		guessed = []scan.Ref{{Target: path[:len(path)-len(".gltf")] + ".bin", Ingredient: true}}
	}
	return graph.Value{Data: encodeRefs(guessed)}, t.ctx.Err()
}

// mentions returns the targets of the references in some assets, as far as that is known without cooking.
func (t task) mentions(assets []string, keep func(scan.Ref) bool) ([][]string, error) {
	var places []int
	var paths []string
	for i, asset := range assets {
		own, err := t.ownScanner(asset)
		if err != nil {
			return make([][]string, len(assets)), err
		}
		if !names.IsLabel(asset) && (own != nil || passes.IsModel(asset) || scan.Handles(asset)) {
			places, paths = append(places, i), append(paths, asset)
		}
	}
	values, err := t.GetAll(keysOf(scanKind, paths))
	targets := make([][]string, len(assets))
	for i, value := range values {
		for _, ref := range decodeRefs(value) {
			if keep(ref) {
				targets[places[i]] = append(targets[places[i]], ref.Target)
			}
		}
	}
	return targets, err
}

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
