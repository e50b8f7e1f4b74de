// Package lang is the boundary between the engine and the BUILD language. The engine hands the language files and
// records what it asked for; the language hands back declarations and runs the scripts in them.
package lang

import (
	"context"

	"github.com/galley/galley/headless"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/scan"
)

// A Language evaluates the files that describe a project. Its methods may run at the same time, and each is a pure
// function of its arguments and of what the Host answers.
type Language interface {
	// Project evaluates PROJECT.galley.
	Project(ctx context.Context, source []byte, host Host) (*decl.Project, error)
	// Library evaluates the .star file at a path.
	Library(ctx context.Context, path string, source []byte, host Host) (Library, error)
	// Package evaluates the BUILD file at a path.
	Package(ctx context.Context, path string, source []byte, host Host) (*decl.Package, Scripts, error)
}

// A Library is an evaluated, frozen .star file. Only the Language that made it looks inside.
type Library interface{ Path() string }

// A Host answers one evaluation. The file is evaluated again when an answer changes, so ask only for what is needed.
// An error from the Host must be returned as it is, or wrapped, so that the engine can report it once.
type Host interface {
	// Load returns the library at a path of the project.
	Load(path string) (Library, error)
	// Glob returns the sorted paths from the root of the files that match some include and no exclude. Patterns are
	// in doublestar syntax, relative to folder.
	Glob(folder string, include, exclude []string) ([]string, error)
	// Project returns the project's settings. It fails while PROJECT.galley itself is being evaluated.
	Project() (*decl.Project, error)
	// Config returns the level and profile of the cook.
	Config() (decl.Config, error)
}

// Scripts are the functions of one evaluated BUILD file, found by the label that declared them. They may be called
// at the same time, and stop when the context ends.
type Scripts interface {
	// Pass returns a file_pass or world_pass, ready to run.
	Pass(ctx context.Context, label string) *passes.Pass
	// Scan runs a scanner over the file at a path.
	Scan(ctx context.Context, label, path string, data []byte) ([]scan.Ref, error)
	// Systems returns the systems of a playtest or a plugin, in the order declared, for one run.
	Systems(ctx context.Context, label string) []headless.System
}
