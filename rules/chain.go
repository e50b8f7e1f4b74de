package rules

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/scene"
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
	for _, step := range p.steps {
		if err == nil && !p.skips(step, c.path) {
			err = c.apply(step)
		}
	}
	return c, err
}

func (c *chain) open(e entry) (err error) {
	if e.maker == "" {
		c.file, err = c.sourceFile(c.path, e)
		c.source = output{c.path, c.file}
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
	_, err := c.advance(c.hosted("read", r, func(host *passHost, _ *result) error {
		data, err := c.bytesOf(c.file)
		if err == nil {
			c.world, err = gltf.Read(c.path, data, host.ReadFile)
		}
		return err
	}))
	if c.writer != "" {
		err = about("what the pass "+c.writer+" wrote", err)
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

func (c *chain) apply(pass *passes.Step) (err error) {
	origin := c.pipeline.origins[pass]
	next := pass.Path(c.path)
	r := newRecipe("pass")
	r.add("the version or code of the pass", pass.Pass.Name+" "+pass.Pass.Version+origin.Binary)
	for _, name := range slices.Sorted(maps.Keys(pass.Options)) {
		r.add("the option "+name, pass.Options[name])
	}
	switch {
	case origin.Target.CommandPass != nil:
		err = c.applyCommand(origin.Target, next)
	case !pass.OnWorld(c.path):
		err = c.applyToFile(pass, r)
	case !passes.IsModel(c.path):
		err = notAModel(pass, c.path)
	default:
		err = c.applyToWorld(pass, r, origin.Binary != "")
	}
	if c.path = next; !c.isWorld {
		c.writer = pass.Pass.Name
	}
	return err
}

func notAModel(pass *passes.Step, name string) error {
	return &diag.Error{
		Message: fmt.Sprintf("the pass %s works on glTF models, and this is a %s file", pass.Pass.Name, cmp.Or(path.Ext(name), "different kind of")),
		Help:    "give this pipeline only to .gltf and .glb files",
	}
}

func (c *chain) passContext() context.Context { return context.WithValue(c.ctx, taskKey{}, c.task) }

// settings are what every run states to its passes.
func (s *session) settings() map[string]string {
	return map[string]string{"threads": strconv.Itoa(s.request.Jobs)}
}

func (r *result) setReport(report *passes.Report) (err error) {
	r.warnings = texts(report.Warnings)
	r.report, err = json.Marshal(report, json.Deterministic(true))
	return err
}

// applyToWorld runs a pass on the world. A studio's pass is not trusted to say where the files that it reads end up.
func (c *chain) applyToWorld(pass *passes.Step, r recipe, studio bool) error {
	if err := c.toWorld(); err != nil {
		return err
	}
	r.add("the form of worlds", strconv.Itoa(world.FormatVersion))
	r.addDigest("its input", c.root)
	st := c.hosted(pass.Pass.Name, r, func(host *passHost, made *result) error {
		if err := c.load(); err != nil {
			return err
		}
		if far := c.passOnFarm(pass); far != nil {
			made.warnings, made.report = far.warnings, far.report
			var err error
			c.world, err = world.Load(far.world, worldStore{c.session})
			return err
		}
		report, err := pass.RunWorld(c.passContext(), c.world, host, c.settings())
		if err != nil {
			return err
		}
		return made.setReport(report)
	})
	st.heavy = c.worthSharing(pass)
	made, err := c.advance(st)
	if err != nil || !studio {
		return err
	}
	return c.addFound(filesAsked(made))
}

func (c *chain) applyToFile(pass *passes.Step, r recipe) error {
	if err := c.toFile(); err != nil {
		return err
	}
	r.addDigest(c.path, c.file.digest)
	st := c.hosted(pass.Pass.Name, r, func(host *passHost, made *result) error {
		if far := c.passOnFarm(pass); far != nil {
			*made = *far
			return nil
		}
		data, err := c.bytesOf(c.file)
		if err != nil {
			return err
		}
		data, report, err := pass.RunFile(c.passContext(), c.path, data, host, c.settings())
		if err != nil {
			return err
		}
		return cmp.Or(made.setReport(report), c.addFile(made, "file", data))
	})
	st.heavy = c.worthSharing(pass)
	made, err := c.do(st)
	if err != nil {
		return err
	}
	c.file = made.files[0].file
	return c.addFound(filesAsked(made))
}

// applyCommand runs a command_pass. A program gets a model as one GLB file, since it sees no other.
func (c *chain) applyCommand(target decl.Target, next string) error {
	if passes.IsModel(c.path) && !c.isWorld {
		found, err := c.scan(c.path, c.file)
		if err == nil && len(decodeRefs(found.data)) > 0 {
			err = c.toWorld()
		}
		if err != nil {
			return err
		}
	}
	if err := c.toFile(); err != nil {
		return err
	}
	if target.CommandPass.Ext == "" {
		next = c.path
	}
	// The output gets a folder of its own, since it may have the name of the input.
	folder, name := names.Split(next)
	out := names.Join(names.Join(folder, ".galley-out"), name)
	v, err := c.invoke("", names.Folder(target.Label), target.CommandPass.Program, []output{{c.path, c.file}}, []string{out})
	if err != nil {
		return c.shared(target.Label, err)
	}
	made, err := c.do(v.step(target.Label))
	if err == nil {
		err = checkOuts([]string{out}, made.files)
	}
	if err != nil {
		return about(target.Label, err)
	}
	c.file = made.files[0].file
	embeds, err := v.embedded(made)
	c.embed(embeds...)
	return err
}

// shared words a fault of a target that many assets use, so that it is reported once.
func (t task) shared(label string, err error) error { return settle(t.blame(label, about(label, err))) }
