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

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

// apply runs one pass on what is in hand, as a world or as a file.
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
		if err == nil && (len(decodeRefs(found.data)) > 0 || c.resolvesCook && conditionOnCook(found) != "") {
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
