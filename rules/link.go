package rules

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/rules/scan"
)

// link says where the target of a reference goes.
func (t task) link(name string, soft bool) (scan.Link, error) {
	asset, err := t.expandOne(name)
	if err != nil {
		return scan.Link{}, err
	}
	if soft {
		if dropped, err := t.dropped(asset); dropped || err != nil {
			return scan.Link{Dropped: true}, err
		}
	}
	path, err := t.cookedPath(asset)
	return scan.Link{Path: path}, err
}

// links looks up the targets of some edges, by name. One that is both hard and soft is hard.
func (h *passHost) links(edges []cookrule.Edge) (map[string]scan.Link, error) {
	links := map[string]scan.Link{}
	var errs []error
	for kind, topic := range []string{cookrule.Hard: askLink, cookrule.Soft: askSoftLink} {
		for _, edge := range edges {
			if _, known := links[edge.Target]; edge.Kind == cookrule.Kind(kind) && !known {
				link, err := h.task.link(edge.Target, edge.Kind == cookrule.Soft)
				if links[edge.Target] = link; err != nil && edge.Via != "" {
					err = about(edge.Via, err)
				}
				h.ask(topic, edge.Target)
				errs = append(errs, err)
			}
		}
	}
	return links, errors.Join(errs...)
}

func linker(links map[string]scan.Link) gltf.Link {
	return func(name string) (string, bool) { return links[name].Path, links[name].Dropped }
}

func edgesOf(needs gltf.Needs) []cookrule.Edge {
	var edges []cookrule.Edge
	for kind, mentions := range [][]gltf.Mention{cookrule.Hard: needs.Hard, cookrule.Soft: needs.Soft, cookrule.Embed: needs.Embedded} {
		for _, mention := range mentions {
			edge := cookrule.Edge{Target: mention.Name, Kind: cookrule.Kind(kind)}
			if mention.Entity != "" {
				edge.Via = "entity " + strconv.Quote(mention.Entity)
			}
			edges = append(edges, edge)
		}
	}
	return edges
}

// addFound adds edges that were read off content. What is embedded brings along all that went into it, and the
// references that its declaration states.
func (c *chain) addFound(edges []cookrule.Edge) error {
	for _, edge := range edges {
		if edge.Kind == cookrule.Embed && !names.IsLabel(edge.Target) {
			if _, exists, err := c.entryAt(edge.Target); err != nil {
				return err
			} else if !exists {
				continue // a pass looked for it in vain
			}
		}
		asset, err := c.expandOne(edge.Target)
		if err != nil {
			return err
		}
		edge.Target = asset
		if c.edges = append(c.edges, edge); edge.Kind != cookrule.Embed || asset == c.asset {
			continue
		}
		p, _, e, err := c.origin(asset)
		c.embed(e.aliases()...)
		if err == nil && passes.IsModel(asset) || names.IsLabel(asset) && err == nil {
			err = c.declare(p.Refs)
		}
		if err == nil && e.maker != "" {
			var g generated
			g, err = c.generated(e.maker)
			c.embed(g.embeds()...)
			err = errors.Join(err, c.declare(g.refs))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write turns the world in hand into its files.
func (c *chain) write(out string) (*result, error) {
	r := worldRecipe("write")
	r.add("its cooked path", out)
	r.addDigest("its input", c.root)
	made, err := c.do(c.hosted("write", r, func(host *passHost, made *result) error {
		if err := c.load(); err != nil {
			return err
		}
		made.edges = edgesOf(gltf.Survey(c.world))
		links, err := host.links(made.edges)
		if err != nil {
			return err
		}
		written, err := gltf.Write(c.world, out, linker(links))
		if err != nil {
			return err
		}
		if found := state.OnCook(c.world); found != "" {
			warning := diag.Error{Message: found + ", which a pass added too late to be resolved, so it ships regardless",
				Help: "put resolve-state after that pass"}
			made.warnings = []string{warning.Error()}
		}
		made.requires = written.Required
		errs := []error{c.addFile(made, out, written.GLB)}
		for _, extra := range written.Extra {
			errs = append(errs, c.addFile(made, extra.Path, extra.Data))
		}
		return errors.Join(errs...)
	}))
	if err != nil {
		return nil, err
	}
	return made, c.addFound(made.edges)
}

// relink points the references in the file in hand at cooked paths. The file stays as it is unless a target moved.
func (c *chain) relink(out string) (*result, error) {
	made := &result{files: []output{{out, c.file}}}
	refs, err := c.references(made)
	if len(refs) == 0 || err != nil {
		return made, err
	}
	edges := make([]cookrule.Edge, len(refs))
	for i, ref := range refs {
		if edges[i].Target = ref.Target; ref.Soft {
			edges[i].Kind = cookrule.Soft
		}
	}
	r := newRecipe("link " + gltf.Version + " " + scanVersion)
	r.add("its cooked path", out)
	r.addDigest(c.path, c.file.digest)
	r.add("its references", string(encodeRefs(refs)))
	linked, err := c.do(c.hosted("link", r, func(host *passHost, made *result) error {
		links, err := host.links(edges)
		if err != nil {
			return err
		}
		before, err := c.bytesOf(c.file)
		if err != nil {
			return err
		}
		var after []byte
		if passes.IsModel(c.path) {
			if after, err = gltf.Relink(c.path, before, out, linker(links)); err == nil && !bytes.Equal(before, after) {
				made.requires = gltf.Required(after) // an image may have changed its format
			}
		} else {
			after, err = scan.Relink(c.path, out, before, refs, func(ref scan.Ref) scan.Link { return links[ref.Target] })
		}
		if err != nil || bytes.Equal(before, after) {
			return err
		}
		return c.addFile(made, out, after)
	}))
	if err != nil {
		return nil, err
	}
	if len(linked.files) > 0 {
		made.files[0].file, made.requires = linked.files[0].file, linked.requires
	}
	return made, c.addFound(edges)
}

// An unresolvedError refuses to ship a model's bytes as they are, since they hold a condition on the cook.
type unresolvedError struct{ condition string }

func (e *unresolvedError) Error() string {
	return (&diag.Error{
		Message: e.condition + ", but the model is merely copied, so nothing would resolve it",
		Help:    "give the model a pipeline in an assets(); pipeline = [] is enough",
	}).Error()
}

// references returns those of the file in hand, and notes the extensions that it requires. If a pipeline has made it
// into something that cannot be scanned, the source's references still hold, but can no longer be rewritten.
func (c *chain) references(made *result) ([]scan.Ref, error) {
	found, err := c.scan(c.path, c.file)
	if err != nil {
		return nil, err
	}
	refs := c.sheet
	if found != nil {
		if condition := conditionOnCook(found); condition != "" {
			return nil, &unresolvedError{condition}
		}
		if made.requires = found.requires; c.file == c.source.file || refs == nil {
			return append(decodeRefs(found.data), refs...), nil
		}
	} else if c.file == c.source.file && c.path == c.source.path {
		return refs, nil
	} else if c.source.path != "" && !passes.IsModel(c.source.path) {
		if found, err = c.scan(c.source.path, c.source.file); err != nil {
			return nil, fmt.Errorf("in its source: %w", err)
		} else if found != nil {
			refs = append(decodeRefs(found.data), refs...)
		}
	}
	refs = slices.Clone(refs)
	for i := range refs {
		refs[i].Start, refs[i].End = 0, 0
	}
	return refs, nil
}
