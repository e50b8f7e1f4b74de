package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/scene"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/scan"
)

// A chain takes one asset through its pipeline. What it has in hand is a file or a world, known by its digest: bytes
// are fetched only for a step that has to run.
type chain struct {
	stepper
	pipeline *pipeline
	path     string // of the source, with the extension that the steps so far have left
	source   output // what it started from; nothing for a world()

	writer  string // the pass that made the file in hand, if one did
	file    file
	isWorld bool
	root    digest.Digest
	needs   []digest.Digest // the blobs of that world
	world   *world.World    // nil, or the world that root names

	// resolvesCook says that a model has a pipeline with no resolve-state still to come, so reading it resolves the
	// conditions on the cook.
	resolvesCook bool

	edges []cookrule.Edge // besides those that can be read off what is in hand
	sheet []scan.Ref      // in the source, if that is an atlas's JSON
}

// start returns the chain of an asset, with its whole pipeline run.
func (t task) start(asset string) (*chain, error) {
	p, name, e, err := t.origin(asset)
	if err != nil {
		return nil, err
	}
	c := &chain{stepper: stepper{task: t, asset: asset}, pipeline: p, path: name}
	switch {
	case p.World:
		err = c.build()
	case p.Src != "":
		err = c.openSrc()
	default:
		err = c.open(e)
	}
	if err == nil {
		err = t.blame(cmp.Or(e.claim, asset), c.declare(p.Refs))
	}
	for i, step := range p.steps {
		c.resolvesCook = !slices.ContainsFunc(p.steps[i:], func(s *passes.Step) bool { return s.Pass.Name == state.Name })
		if err == nil && !p.skips(step, c.path) {
			err = c.apply(step)
		}
	}
	c.resolvesCook = p.Declared
	return c, err
}

func (c *chain) open(e entry) (err error) {
	if e.maker == "" {
		c.file, err = c.sourceFile(c.path, e)
		c.source = output{c.path, c.file}
		c.embed(e.aliases()...)
		return err
	}
	g, err := c.generated(e.maker)
	if err != nil {
		return err
	}
	c.file = g.file(c.path)
	if c.source = (output{c.path, c.file}); names.Ext(c.path) == ".json" {
		c.sheet = g.sheet
	}
	c.embed(g.embeds()...)
	return c.blame(e.maker, c.declare(g.refs))
}

func (c *chain) openSrc() error {
	files, embeds, err := c.inputsOf("", c.pipeline.Src)
	if err == nil && len(files) != 1 {
		err = fmt.Errorf("its src %s stands for %d files, not one", c.pipeline.Src, len(files))
	}
	if err != nil {
		return c.blame(c.asset, err)
	}
	c.source, c.path, c.file = files[0], files[0].path, files[0].file
	c.embed(embeds...)
	return nil
}

func (c *chain) embed(assets ...string) {
	for _, asset := range assets {
		c.edges = append(c.edges, cookrule.Edge{Target: asset, Kind: cookrule.Embed})
	}
}

// declare adds the references that a BUILD file states.
func (c *chain) declare(refs decl.Refs) error {
	for kind, list := range [][]string{cookrule.Hard: refs.Hard, cookrule.Soft: refs.Soft} {
		assets, err := c.expand(list...)
		if err != nil {
			return err
		}
		for _, asset := range assets {
			c.edges = append(c.edges, cookrule.Edge{Target: asset, Kind: cookrule.Kind(kind)})
		}
	}
	return nil
}

// hosted returns a step whose work may ask the engine questions.
func (c *chain) hosted(name string, r recipe, work func(*passHost, *result) error) step {
	return step{name: name, recipe: r, answer: c.answer, run: func(*result) (*result, error) {
		host, made := &passHost{task: c.task}, &result{}
		if err := work(host, made); err != nil {
			return nil, err
		}
		return made, host.finish(made)
	}}
}

// advance takes a step that leaves a world, which its work puts in c.world.
func (c *chain) advance(st step) (*result, error) {
	held, run := c.root, st.run
	st.run = func(cached *result) (*result, error) {
		made, err := run(cached)
		if err == nil && !c.private {
			made.world, made.needs, err = c.world.Save(worldStore{c.session})
			held = made.world
		}
		if err != nil {
			c.world = nil
		}
		return made, err
	}
	made, err := c.do(st)
	if err != nil {
		return nil, err
	}
	if c.isWorld, c.root, c.needs = true, made.world, made.needs; c.root != held {
		c.world = nil
	}
	for _, q := range made.asked {
		if q.topic == askModel {
			_, warnings, err := c.model(q.name)
			if err != nil {
				return nil, err
			}
			for _, warning := range warnings {
				c.warnings = append(c.warnings, q.name+": "+warning)
			}
		}
	}
	return made, nil
}

// load puts the world in c.world.
func (c *chain) load() (err error) {
	if c.world == nil {
		c.download(c.needs...)
		c.world, err = world.Load(c.root, worldStore{c.session})
	}
	return err
}

func worldRecipe(step string) recipe {
	return newRecipe(step + " " + gltf.Version + " " + strconv.Itoa(world.FormatVersion))
}

// build makes the world of a world().
func (c *chain) build() error {
	target, err := c.target(c.asset)
	if err != nil {
		return err
	}
	plain := *target.World
	plain.Pipeline, plain.Entities = decl.Pipeline{}, slices.Clone(plain.Entities)
	lines := make([]diag.Pos, len(plain.Entities))
	for i := range plain.Entities {
		lines[i], plain.Entities[i].Pos = plain.Entities[i].Pos, diag.Pos{}
	}
	declared, err := jsonDigest(plain)
	if err != nil {
		return err
	}
	r := worldRecipe("build " + scene.Version)
	r.add("its label", c.asset)
	r.addDigest("its declaration", declared)
	st := c.hosted("build", r, func(host *passHost, made *result) (err error) {
		var warnings []*diag.Error
		if c.world, warnings, err = scene.Build(c.asset, *target.World, host); len(warnings) > 0 {
			made.warnings = texts(warnings)
			host.ask(askSetting, linesSetting) // warnings quote them
		}
		return err
	})
	st.answer = func(q question) (string, error) {
		if q == (question{askSetting, linesSetting}) {
			d, err := jsonDigest(lines)
			return string(d[:]), err
		}
		return c.answer(q)
	}
	_, err = c.advance(st)
	return at(target.Pos, err)
}

// toWorld reads the file in hand, unless that has been done.
func (c *chain) toWorld() error {
	if c.isWorld {
		return nil
	}
	r := worldRecipe("read")
	r.addDigest(c.path, c.file.digest)
	if c.resolvesCook {
		r.add("the resolving of conditions on the cook", state.Version)
	}
	_, err := c.advance(c.hosted("read", r, func(host *passHost, made *result) error {
		data, err := c.bytesOf(c.file)
		if err == nil {
			c.world, err = gltf.Read(c.path, data, host.ReadFile)
		}
		if err != nil || !c.resolvesCook || state.OnCook(c.world) == "" {
			return err
		}
		return c.resolveCook(host, made)
	}))
	if c.writer != "" {
		err = about("what the pass "+c.writer+" wrote", err)
	}
	return err
}

// resolveCook takes out of the world in hand what the level and the profile rule out.
func (c *chain) resolveCook(host *passHost, made *result) error {
	pass, err := state.CookPass().Bind(nil)
	if err != nil {
		return err
	}
	report, err := pass.RunWorld(c.passContext(), c.world, host, c.settings())
	if err == nil {
		made.warnings = texts(report.Warnings)
	}
	return err
}

// toFile writes the world in hand, if it is one, as a GLB file that needs no other.
func (c *chain) toFile() error {
	if !c.isWorld {
		return nil
	}
	r := worldRecipe("write whole")
	r.addDigest("its input", c.root)
	made, err := c.do(c.hosted("write", r, func(host *passHost, made *result) error {
		if err := c.load(); err != nil {
			return err
		}
		data, err := gltf.SelfContained(c.world, host.ReadFile)
		if err != nil {
			return err
		}
		made.edges = edgesOf(gltf.Needs{Embedded: gltf.Survey(c.world).Embedded})
		return c.addFile(made, "model.glb", data)
	}))
	if err != nil {
		return err
	}
	c.isWorld, c.world, c.root, c.file, c.path = false, nil, digest.Digest{}, made.files[0].file, asGLB(c.path)
	return c.addFound(append(made.edges, filesAsked(made)...))
}

// filesAsked returns an Embed edge to each file that a step read.
func filesAsked(made *result) []cookrule.Edge {
	var edges []cookrule.Edge
	for _, q := range made.asked {
		if q.topic == askFile || q.topic == askModel {
			edges = append(edges, cookrule.Edge{Target: q.name, Kind: cookrule.Embed})
		}
	}
	return edges
}
