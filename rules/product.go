package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/world"
)

// A product is what cooking one asset gives.
type product struct {
	outline
	trail   trail
	outputs []output // its own file first
	refs    []string // the cooked paths that its own file references
}

// An outline is the shape of a product: all that the cook set depends on. An edit that leaves it alone costs no solving.
type outline struct {
	paths    []string
	edges    []cookrule.Edge
	warnings []string
	requires []string // glTF extensions
	steps    int
}

// Most files keep their path, and lie at it; that is written as nothing.
func shorten(path, asset string) string {
	if path == asset {
		return ""
	}
	return path
}

func (p product) encode(asset string) graph.Value {
	var shape wire.Writer
	wire.WriteList(&shape, p.outputs, func(w *wire.Writer, o output) { w.String(shorten(o.path, asset)) })
	wire.WriteList(&shape, p.edges, encodeEdge)
	shape.Strings(p.warnings)
	shape.Strings(p.requires)
	shape.Int(len(p.trail))
	return shaped(shape, func(w *wire.Writer) {
		p.trail.encode(w)
		for _, o := range p.outputs {
			w.Bool(o.disk == asset)
			o.disk = shorten(o.disk, asset)
			o.encode(w)
		}
		w.Strings(p.refs)
	})
}

func decodeOutline(asset string, value []byte) outline {
	r := shapeOf(value)
	paths := wire.ReadList(r, func(r *wire.Reader) string { return cmp.Or(r.String(), asset) })
	return outline{paths, wire.ReadList(r, decodeEdge), r.Strings(), r.Strings(), r.Int()}
}

func decodeProduct(asset string, value []byte) product {
	r := wire.NewReader(body(value))
	p := product{outline: decodeOutline(asset, value), trail: decodeTrail(r)}
	p.outputs = make([]output, len(p.paths))
	for i, path := range p.paths {
		inPlace := r.Bool()
		if p.outputs[i] = (output{path, decodeFile(r)}); inPlace {
			p.outputs[i].disk = asset
		}
	}
	p.refs = r.Strings()
	return p
}

// sharedImage reports whether the nth file of a product is an image named by its content, which other products may
// have too. The cook set takes each for an asset of its own.
func sharedImage(n int, path string) bool { return n > 0 && names.Under(path, gltf.ImageFolder) }

func plainPath(path string) bool { return manifest.CheckPath(path) == nil }

func computeProduct(t task, asset string) (graph.Value, error) {
	defer func() { t.request.Observer.Progress(int(t.done.Add(1)), int(t.total.Load())) }()
	p, err := t.produce(asset)
	if err != nil {
		return graph.Value{}, about(asset, err)
	}
	return p.encode(asset), nil
}

func (t task) produce(asset string) (product, error) {
	c, err := t.start(asset)
	if err != nil {
		return product{}, err
	}
	out := cmp.Or(c.pipeline.Out, c.source.path)
	if out = c.pipeline.cookedPath(out); c.pipeline.Declared && passes.IsModel(c.path) && (names.Ext(c.path) != ".glb" || c.file == c.source.file) {
		err = c.toWorld()
	}
	var made *result
	switch {
	case err != nil:
	case c.isWorld && names.Ext(out) == ".gltf":
		err = t.blame(asset, fmt.Errorf("a model with a pipeline cooks to a .glb file, so its out cannot be %s", out))
	case c.isWorld:
		made, err = c.write(out)
	default:
		made, err = c.relink(out)
		if _, unresolved := errors.AsType[*unresolvedError](err); unresolved && c.resolvesCook {
			if err = c.toWorld(); err == nil {
				made, err = c.write(out)
			}
		}
	}
	if err != nil {
		return product{}, err
	}

	p := product{outline: outline{requires: made.requires}, trail: c.trail, outputs: made.files}
	for _, warning := range sortedSet(c.warnings) {
		p.warnings = append(p.warnings, asset+": "+warning)
	}
	p.edges = distinctEdges(asset, c.edges)
	for _, edge := range p.edges {
		if edge.Kind != cookrule.Embed {
			link, err := t.link(edge.Target, edge.Kind == cookrule.Soft)
			if err != nil {
				return product{}, err
			} else if !link.Dropped {
				p.refs = append(p.refs, link.Path)
			}
		}
	}
	for i, extra := range p.outputs[1:] {
		if p.refs = append(p.refs, extra.path); sharedImage(i+1, extra.path) {
			p.edges = append(p.edges, cookrule.Edge{Target: extra.path})
		}
	}
	p.refs = sortedSet(p.refs)
	return p, nil
}

// distinctEdges sorts edges and keeps one of each, the one that says most, and none to the asset itself.
func distinctEdges(asset string, edges []cookrule.Edge) []cookrule.Edge {
	edges = slices.DeleteFunc(edges, func(e cookrule.Edge) bool { return e.Target == asset })
	slices.SortFunc(edges, func(a, b cookrule.Edge) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Target, b.Target), cmp.Compare(b.Via, a.Via))
	})
	return slices.CompactFunc(edges, func(a, b cookrule.Edge) bool { return a.Kind == b.Kind && a.Target == b.Target })
}

// computeModel takes an asset through its pipeline, for a world that places it. Its shape is the digest of that world,
// and its warnings.
func computeModel(t task, asset string) (graph.Value, error) {
	c, err := t.start(asset)
	if err == nil && !c.isWorld && !passes.IsModel(c.path) {
		err = fmt.Errorf("%s is not a glTF model, so it cannot be placed", asset)
	}
	if err == nil {
		err = c.toWorld()
	}
	if err == nil {
		err = c.seal()
	}
	if err != nil {
		return graph.Value{}, about(asset, err)
	}
	var shape wire.Writer
	shape.Digest(c.root)
	shape.Strings(sortedSet(c.warnings))
	return shaped(shape, c.trail.encode), nil
}

// seal stores the world in hand, with whatever went into it on the way marked on every entity.
func (c *chain) seal() (err error) {
	embeds := sortedSet(embeddedBy(c.edges))
	if len(embeds) == 0 && !c.private {
		return nil
	}
	if err := c.load(); err != nil {
		return err
	}
	if len(embeds) > 0 {
		for entity := range c.world.Items(world.Node) {
			c.world.AddSources(world.Node, entity, embeds...)
		}
	}
	c.storeUsed.Store(true)
	c.root, _, err = c.world.Save(worldStore{c.session})
	return err
}
