package starlark

import (
	"go.starlark.net/starlark"

	"github.com/galley/galley/rules/decl"
)

func declarePlaytest(c *call, t *decl.Target) {
	t.Playtest = &decl.Playtest{World: c.file("world"), Record: c.file("record"), Frames: c.integer("frames", 0, 1),
		MaxMemory: c.size("max_memory"), Systems: c.systems(t), Phases: c.phases(), Plugins: c.labels("plugins")}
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
	}
	return systems
}
