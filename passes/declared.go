package passes

import (
	"fmt"

	"github.com/galley/galley/rules/decl"
)

// Declared returns the file_pass, world_pass or command_pass that a target declares, with no function to run yet.
func Declared(target decl.Target) *Pass {
	pass := &Pass{Name: target.Label}
	var options []decl.Option
	var ext string
	switch {
	case target.CommandPass != nil:
		ext = target.CommandPass.Ext
	case target.FilePass != nil:
		pass.Doc = target.FilePass.Doc
		pass.Version, options, ext = target.FilePass.Impl.Digest.String(), target.FilePass.Options, target.FilePass.Ext
	case target.WorldPass != nil:
		p := target.WorldPass
		pass.Doc = p.Doc
		pass.Contract = Contract{Requires: p.Requires, Provides: p.Provides, Removes: p.Removes, Modifies: p.Modifies,
			Settles: p.Settles, Despawns: p.Despawns, MayLackInputs: p.MayLackInputs}
		// A narrower contract must fail a script that a wider one let through, so it is part of the key.
		pass.Version, options = fmt.Sprintf("%s %#v", p.Impl.Digest, pass.Contract), p.Options
	}
	if ext != "" {
		pass.Ext = func(Options, string) string { return ext }
	}
	for _, option := range options {
		pass.Options = append(pass.Options, Option{Name: option.Name, Type: Type(option.Type), Default: option.Default})
	}
	return pass
}
