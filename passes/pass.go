// Package passes says what a pass is, and runs one: its declaration and options, pipeline text, the order of a
// pipeline's steps, the dry run over their contracts, and a single step with its report.
//
// It promises that a step's result follows from its pass, its canonical options, its input and what it asked its Host,
// so that those make a sound key; and that no pass, however wrong, breaks its contract unnoticed or takes the process
// down. It keeps no cache and opens no file.
package passes

import (
	"context"

	"github.com/galley/galley/passes/world"
)

// A Contract is what a pass needs and may do.
type Contract = world.Contract

// A Pass is one transformation. It has a World function, a File function, or both.
type Pass struct {
	Name string // as pipeline text spells it; the label, for a pass that a BUILD file declares
	// Version changes whenever the same input and options would give other bytes.
	Version string
	Doc     string // a sentence, then any detail
	Options []Option
	// Settings name what changes how it runs, never what it makes. The run must state each.
	Settings []string
	Contract Contract
	// Approximates says in words what is inexact, and is empty for an exact pass.
	Approximates string
	// Heavy marks a pass that takes longer to run than to fetch from a remote cache.
	Heavy bool

	// World edits a world. It need not check w.Err.
	World func(ctx *Context, w *world.World) error
	// File returns the new content of the file at a path. It must not change data.
	File func(ctx *Context, path string, data []byte) ([]byte, error)

	// Ext, if set, returns the extension that File leaves: ".ogg" replaces the path's, "+.spv" follows it, "" keeps it.
	Ext func(options Options, path string) string
	// Check, if set, refuses options that make no sense together, before anything runs.
	Check func(options Options) error
	// ContractFor, if set, gives the contract under some options, in place of Contract.
	ContractFor func(options Options) Contract
}

// A Context is what a running pass has besides its input.
type Context struct {
	context.Context
	Options  Options
	Settings map[string]string
	Log      *Log
	Host     Host
}

// A Host answers a running pass. Every answer enters the step's key, so a pass asks only for what it needs. Its methods
// may be called at the same time, and a pass returns their errors as they are, or wrapped.
type Host interface {
	// ReadFile returns the bytes of a source or generated file, which must not be changed.
	ReadFile(name string) ([]byte, error)
	// Model returns a fresh world: the model with a name, as its own pipeline leaves it.
	Model(name string) (*world.World, error)
	// Level returns the level of the cook.
	Level() string
	// Levels returns every level of the project, lowest first.
	Levels() []string
	// Profiles returns the profile of the cook, then its parent, and so on.
	Profiles() []string
	// AllProfiles returns every profile of the project.
	AllProfiles() []string
	// Memo returns what compute returns, and does that work once for a key, across assets and cooks. The key must cover
	// all that the result depends on, the version of the code included. Compute must not log.
	Memo(key string, compute func() ([]byte, error)) ([]byte, error)
	// Run runs an outside program as a cached step, in a folder that holds the input files, and returns the content of
	// each output file. Inputs, outputs and the arguments that mention them are plain file names.
	Run(program string, args []string, inputs map[string][]byte, outputs []string) ([][]byte, error)
	// Each calls do for 0 to n-1, in parallel within the job limit, and returns the error with the lowest number.
	Each(n int, do func(i int) error) error
}
