// Package scene makes the world of a world() target, and places its models.
//
// It promises that a model is read only for a placement that survives resolve-state, unless a pass needs its geometry
// sooner, and that a model is stored once however often it is placed.
package scene

import (
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/prefab"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

// Version changes whenever Build would make another world of the same files.
const Version = "2." + gltf.Version

// Build returns the verified world that a target declares, and a warning for each override that has drifted. It holds
// the entities of Src, then those of the BUILD file, with prefabs expanded and no model read yet. Src is a source of the
// whole world, and a prefab is one of the entities that it makes. The result does not depend on declared.Pipeline, and only
// messages depend on the entities' positions.
func Build(label string, declared decl.World, host passes.Host) (*world.World, []*diag.Error, error) {
	w, fromFile, err := start(declared.Src, host)
	if err != nil {
		return nil, nil, err
	}
	fromBuild, err := prefab.Declared(label, declared)
	if err != nil {
		return nil, nil, err
	}
	library := prefab.NewLibrary(host.ReadFile)
	for _, f := range append(fromFile, fromBuild) {
		if err := library.Build(w, f); err != nil {
			return nil, nil, err
		}
		if err := declare(w, f); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", label, err)
		}
	}
	if err = w.Err(); err == nil {
		err = w.Verify()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", label, err)
	}
	return w, library.Drift(), nil
}

// start returns the world of a glTF source, or an empty world and the .world file.
func start(src string, host passes.Host) (w *world.World, files []*prefab.File, err error) {
	if src == "" {
		return world.New(), nil, nil
	}
	var data []byte
	switch {
	case names.IsLabel(src):
		w, err = host.Model(src)
	case passes.IsModel(src):
		if data, err = host.ReadFile(src); err == nil {
			w, err = gltf.Read(src, data, host.ReadFile)
		}
	case names.Ext(src) == ".world" || names.Ext(src) == ".prefab":
		w, files = world.New(), make([]*prefab.File, 1)
		if data, err = host.ReadFile(src); err == nil {
			files[0], err = prefab.Parse(src, data)
		}
	default:
		err = fmt.Errorf("the src of a world is a .world, .gltf or .glb file, and %s is not", src)
	}
	if err != nil {
		return nil, nil, err
	}
	w.AddSources(world.Root, 0, src)
	return w, files, nil
}

// declare adds the axes and the saved state of a file to the world's, in place of any with the same key.
func declare(w *world.World, f *prefab.File) error {
	if len(f.Axes) > 0 {
		axes, err := state.ParseAxes([]byte(w.Resource(world.Axes)))
		if err != nil {
			return err
		}
		axes = slices.DeleteFunc(axes, func(old state.Axis) bool {
			return slices.ContainsFunc(f.Axes, func(a state.Axis) bool { return a.Key == old.Key && a.Owner == old.Owner })
		})
		w.SetResource(world.Axes, world.JSON(append(axes, f.Axes...).JSON()))
	}
	if len(f.State) > 0 {
		old, err := state.ParseAssignment([]byte(w.Resource(world.State)))
		if err != nil {
			return err
		}
		saved := state.Assignment{}
		maps.Copy(saved, old)
		maps.Copy(saved, f.State)
		w.SetResource(world.State, world.JSON(saved.JSON()))
	}
	return nil
}

// Plan returns the steps that a world runs: its pipeline, with resolve-state first unless it is named, and place-models
// straight after that. Where an earlier step needs geometry, place-models comes before that step instead.
func Plan(steps []*passes.Step) []*passes.Step {
	resolve := state.Pass()
	at := slices.IndexFunc(steps, func(s *passes.Step) bool { return s.Pass.Name == resolve.Name })
	if at < 0 {
		steps, at = append([]*passes.Step{mustBind(resolve, nil)}, steps...), 0
	}
	options := steps[at].Options
	if early := slices.IndexFunc(steps[:at], needsGeometry); early >= 0 {
		at, options = early-1, passes.Options{"resolve": "false"}
	}
	return slices.Insert(slices.Clone(steps), at+1, mustBind(Pass(), options))
}

func mustBind(pass *passes.Pass, options map[string]string) *passes.Step {
	step, err := pass.Bind(options)
	if err != nil {
		panic(err) // the options are constants, or resolve-state has taken them already
	}
	return step
}

// needsGeometry reports whether a step reads or edits what models bring.
func needsGeometry(step *passes.Step) bool {
	c := step.Contract
	return step.Pass.World == nil || slices.ContainsFunc(slices.Concat(c.Requires, c.Modifies, c.Removes), func(name string) bool {
		_, isList := world.KindNamed(name)
		return isList || name == world.Anything || name == "mesh" || name == "skin" || name == "camera"
	})
}
