package rules

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/scene"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

// A plan is how the files of one target cook, with labels, plugins and order resolved. It holds no positions, so an edit
// that only moves lines disturbs nothing.
type plan struct {
	Steps    []plannedStep `json:",omitempty"`
	Refs     decl.Refs     `json:",omitzero"`
	Declared bool          `json:",omitzero"` // there is a pipeline, if only an empty one
	World    bool          `json:",omitzero"`
	Out      string        `json:",omitempty"` // of an asset() or a world()
	Src      string        `json:",omitempty"` // of an asset()
}

type plannedStep struct {
	Pass    string
	Options map[string]string `json:",omitempty"`
	Target  decl.Target       `json:",omitzero"`  // of a pass that a BUILD file declares
	Binary  string            `json:",omitempty"` // the digest of this program, for a studio's own pass
	// General marks a step that the project installs everywhere. It passes over files that it cannot read.
	General bool `json:",omitzero"`
}

// A pipeline is a plan, ready to run.
type pipeline struct {
	plan
	steps   []*passes.Step
	origins map[*passes.Step]plannedStep // without the steps that Galley adds to a world's
}

func computePipeline(t task, label string) (graph.Value, error) {
	target, err := t.target(label)
	if err != nil {
		return graph.Value{}, err
	}
	var p plan
	var declared decl.Pipeline
	switch {
	case target.Assets != nil:
		declared, p.Refs = target.Assets.Pipeline, target.Assets.Refs
	case target.Asset != nil:
		declared, p.Refs, p.Src, p.Out = target.Asset.Pipeline, target.Asset.Refs, target.Asset.Src, target.Asset.Out
	case target.World != nil:
		declared, p.World, p.Out = target.World.Pipeline, true, names.Join(names.SplitLabel(label))+".glb"
	case target.Pipeline != nil:
		declared = *target.Pipeline
	default:
		return graph.Value{}, fmt.Errorf("%s is not an asset", label)
	}
	if p.Declared = len(declared.Steps) > 0 || declared.Empty || p.World || target.Pipeline != nil; p.Declared {
		project, err := t.project()
		if err != nil {
			return graph.Value{}, err
		}
		if p.Steps, err = t.flatten([]string{label}, declared, project.Plugins); err != nil {
			return graph.Value{}, at(target.Pos, err)
		}
	}
	bound, err := t.bind(p)
	if err == nil {
		err = passes.DryRun(bound.steps)
	}
	if err != nil {
		return graph.Value{}, at(target.Pos, about(label, err))
	}
	return jsonValue(p)
}

// flatten orders the steps of a pipeline, and opens those that are pipelines. chain is the labels on the way to it.
func (t task) flatten(chain []string, declared decl.Pipeline, general []string) ([]plannedStep, error) {
	owner := chain[len(chain)-1]
	if slices.Contains(chain[:len(chain)-1], owner) {
		return nil, errors.New("a pipeline holds itself: " + strings.Join(chain, " → "))
	}
	// A mere label stands for that pipeline, so that the project's plugins find its phases and steps.
	if len(declared.Steps) == 1 && declared.Plugins == nil && declared.Phases == nil && names.IsLabel(declared.Steps[0].Pass) {
		if target, _ := t.target(declared.Steps[0].Pass); target.Pipeline != nil && len(declared.Steps[0].Options) == 0 {
			steps, err := t.flatten(append(chain, target.Label), *target.Pipeline, general)
			return steps, at(target.Pos, err)
		}
	}
	var plugins []passes.Plugin
	for _, label := range slices.Concat(general, declared.Plugins) {
		target, err := t.target(label)
		if err != nil {
			return nil, err
		} else if target.Plugin == nil {
			return nil, fmt.Errorf("%s is not a plugin", label)
		}
		plugins = append(plugins, passes.Plugin{Label: label, Plugin: *target.Plugin})
	}
	arranged, err := passes.Arrange(owner, declared, plugins)
	var steps []plannedStep
	errs := []error{err}
	for _, item := range arranged {
		more, err := t.planStep(chain, item.Step)
		for _, step := range more {
			step.General = slices.Contains(general, item.Owner) && !slices.Contains(declared.Plugins, item.Owner)
			steps = append(steps, step)
		}
		errs = append(errs, t.blame(item.Owner, err))
	}
	return steps, errors.Join(errs...)
}

func (t task) planStep(chain []string, step decl.Step) ([]plannedStep, error) {
	planned := plannedStep{Pass: step.Pass, Options: step.Options}
	if names.IsLabel(step.Pass) {
		target, err := t.target(step.Pass)
		switch {
		case err != nil:
			return nil, err
		case target.Pipeline != nil && len(step.Options) > 0:
			return nil, fmt.Errorf("%s is a pipeline, and takes no options", step.Pass)
		case target.Pipeline != nil:
			return t.flatten(append(chain, step.Pass), *target.Pipeline, nil)
		case target.CommandPass == nil && target.FilePass == nil && target.WorldPass == nil:
			return nil, fmt.Errorf("%s is neither a pass nor a pipeline", step.Pass)
		}
		target.Pos = diag.Pos{}
		planned.Target = target
	} else if slices.Contains(t.options.Studio, step.Pass) {
		program, err := os.Executable()
		if err != nil {
			return nil, err
		}
		binary, _, err := t.diskFile(filepath.ToSlash(program))
		if planned.Binary = binary.digest.String(); err != nil {
			return nil, err
		}
	}
	_, err := t.bindStep(planned)
	if err != nil && planned.Target.Label == "" && !slices.Contains(t.options.Passes.Names(), step.Pass) {
		if target, absent := t.target("//" + names.Folder(chain[len(chain)-1]) + ":" + step.Pass); absent == nil {
			err = &diag.Error{Message: fmt.Sprintf("there is no pass %q", step.Pass), Help: "a target is named with a colon: " + target.Label}
		}
	}
	return []plannedStep{planned}, err
}

func (t task) pipeline(label string) (*pipeline, error) {
	if label == "" {
		return &pipeline{}, nil
	}
	value, err := t.Get(graph.Key{Kind: pipelineKind, Name: label})
	if err != nil {
		return nil, err
	}
	return t.pipelines.get(label, func() (*pipeline, error) {
		var p plan
		if err := json.Unmarshal(value, &p); err != nil {
			return nil, err
		}
		return t.bind(p)
	})
}

func (s *session) bind(p plan) (*pipeline, error) {
	bound := &pipeline{plan: p, origins: map[*passes.Step]plannedStep{}}
	for _, planned := range p.Steps {
		step, err := s.bindStep(planned)
		if err != nil {
			return nil, err
		}
		bound.steps, bound.origins[step] = append(bound.steps, step), planned
	}
	if p.World {
		bound.steps = scene.Plan(bound.steps)
	}
	return bound, nil
}

func (s *session) bindStep(planned plannedStep) (*passes.Step, error) {
	if planned.Target.Label == "" {
		return s.options.Passes.Bind(planned.Pass, planned.Options)
	}
	return declaredPass(planned.Target).Bind(planned.Options)
}

// A taskKey finds in a context the task that runs a pass.
type taskKey struct{}

// declaredPass returns the pass of a BUILD file. That file is evaluated again only if the pass has to run.
func declaredPass(target decl.Target) *passes.Pass {
	script := func(ctx context.Context) (*passes.Pass, error) {
		scripts, err := ctx.Value(taskKey{}).(task).scriptsOf(target.Label)
		if err != nil {
			return nil, err
		}
		return scripts.Pass(ctx, target.Label), nil
	}
	pass := passes.Declared(target)
	if target.WorldPass != nil {
		pass.World = func(ctx *passes.Context, w *world.World) error {
			real, err := script(ctx)
			if err != nil {
				return err
			}
			return real.World(ctx, w)
		}
		return pass
	}
	pass.File = func(ctx *passes.Context, path string, data []byte) ([]byte, error) {
		real, err := script(ctx) // never for a command_pass, which the chain runs itself
		if err != nil {
			return nil, err
		}
		return real.File(ctx, path, data)
	}
	return pass
}

// skips reports whether a step leaves out the file at a path.
func (p *pipeline) skips(step *passes.Step, path string) bool {
	return p.origins[step].General && step.OnWorld(path) && !passes.IsModel(path)
}

// cookedPath returns where the file at a path goes.
func (p *pipeline) cookedPath(name string) string {
	if p.Src != "" {
		return p.Out
	}
	for _, step := range p.steps {
		if !p.skips(step, name) {
			name = step.Path(name)
		}
	}
	if p.Declared && passes.IsModel(name) {
		return asGLB(name)
	}
	return name
}

func asGLB(name string) string { return strings.TrimSuffix(name, path.Ext(name)) + ".glb" }

// origin returns the pipeline of an asset and the path that it starts from, with the entry of an asset that is a file.
func (t task) origin(asset string) (p *pipeline, start string, e entry, err error) {
	if names.IsLabel(asset) {
		if p, err = t.pipeline(asset); err != nil {
			return nil, "", e, err
		}
		return p, p.Out, e, nil
	}
	if e, err = t.find(asset); err == nil {
		p, err = t.pipeline(e.claim)
	}
	return p, asset, e, err
}

// cookedPath returns the path of an asset in the output folder. It follows from declarations alone.
func (t task) cookedPath(asset string) (string, error) {
	p, start, _, err := t.origin(asset)
	if err != nil {
		return "", err
	}
	return p.cookedPath(start), nil
}
