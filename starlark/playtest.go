package starlark

import (
	"context"

	"go.starlark.net/starlark"

	"github.com/galley/galley/headless"
	"github.com/galley/galley/rules/decl"
)

// maxFrames is two days of play at sixty a second. A run keeps every frame, for its record.
const maxFrames = 10_000_000

func declarePlaytest(c *call, t *decl.Target) {
	t.Playtest = &decl.Playtest{World: c.file("world"), Record: c.file("record"), Frames: c.integer("frames", 0, 1),
		MaxMemory: c.size("max_memory"), Systems: c.systems(t), Phases: c.phases(), Plugins: c.labels("plugins")}
	if t.Playtest.Frames > maxFrames {
		c.failf("frames", "expected at most %d, not %d", maxFrames, t.Playtest.Frames)
	}
}

func (c *call) systems(t *decl.Target) []decl.System {
	var impls []*starlark.Function
	systems := eachPart(c, "systems", "system", func(c *call) decl.System {
		system := decl.System{Order: c.order(), Assimilation: c.flag("assimilation", false)}
		if system.Order.Name == "" {
			c.failf("name", "a system needs a name")
		}
		if !system.Assimilation {
			impls = append(impls, c.impl("ctx"))
			return system
		}
		if phase := system.Order.Phase; phase != "" && phase != "input" {
			c.failf("phase", `an assimilation runs in the phase "input", not in %q`, phase)
		}
		impls = append(impls, c.impl("ctx", "fed"))
		return system
	})
	for i, impl := range impls {
		c.register(t, &systems[i].Impl, impl)
		c.pkg.scripts.byLabel[t.Label].systems = systems
	}
	return systems
}

func (s *scripts) Systems(ctx context.Context, label string) []headless.System {
	target := s.byLabel[label]
	if target == nil {
		return nil
	}
	var systems []headless.System
	for i, declared := range target.systems {
		order, vars := declared.Order, new(starlark.Dict)
		system := headless.System{Name: order.Name, Phase: order.Phase, After: order.After, Before: order.Before}
		run := func(loop *headless.Loop, more ...starlark.Value) error {
			size := 0
			if scene := loop.Scene(); scene != nil {
				size = len(scene.Entities())
			}
			_, err := s.call(ctx, target.impls[i], size, loop.Note, append([]starlark.Value{&frameValue{loop: loop, vars: vars}}, more...)...)
			return err
		}
		if declared.Assimilation {
			system.Assimilate = func(loop *headless.Loop, fed headless.Fed) error { return run(loop, fedValue(fed)) }
		} else {
			system.Run = func(loop *headless.Loop) error { return run(loop) }
		}
		systems = append(systems, system)
	}
	return systems
}
