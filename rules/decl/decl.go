// Package decl is what BUILD files declare, as plain data: selects are resolved, and every file or target is a name
// in the sense of package names. It survives JSON unchanged, so a declaration outlives the run that evaluated it.
package decl

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
)

// A Package is what one BUILD file declares.
type Package struct {
	Targets  []Target      `json:",omitempty"` // in the order declared; labels are distinct
	Warnings []*diag.Error `json:",omitempty"`
}

// A Target is one named declaration. Exactly one of its pointers is set.
type Target struct {
	Label string
	Pos   diag.Pos `json:",omitzero"` // the line of the BUILD file that declared it, through any macro

	Assets      *Assets      `json:",omitzero"`
	Asset       *Asset       `json:",omitzero"`
	Command     *Command     `json:",omitzero"`
	World       *World       `json:",omitzero"`
	Atlas       *Atlas       `json:",omitzero"`
	Pipeline    *Pipeline    `json:",omitzero"`
	CommandPass *CommandPass `json:",omitzero"`
	FilePass    *FilePass    `json:",omitzero"`
	WorldPass   *WorldPass   `json:",omitzero"`
	Scanner     *Scanner     `json:",omitzero"`
	CookRule    *CookRule    `json:",omitzero"`
	Chunk       *Chunk       `json:",omitzero"`
	Plugin      *Plugin      `json:",omitzero"`
	Playtest    *Playtest    `json:",omitzero"`
}

// Refs are references that a declaration adds to those found in the content.
type Refs struct {
	Hard []string `json:",omitempty"`
	Soft []string `json:",omitempty"`
}

// Assets says how some files cook.
type Assets struct {
	Srcs     []string
	Pipeline Pipeline `json:",omitzero"`
	Refs     Refs     `json:",omitzero"`
}

// An Asset is one more product of a file.
type Asset struct {
	Src      string
	Out      string   // a path from the root
	Pipeline Pipeline `json:",omitzero"`
	Refs     Refs     `json:",omitzero"`
}

// A Program is what commands and command passes say about running something.
type Program struct {
	Argv        []string          `json:",omitempty"` // set for a list
	Shell       string            `json:",omitempty"` // set for a string
	Tools       []Tool            `json:",omitempty"`
	Env         map[string]string `json:",omitempty"`
	PassEnv     []string          `json:",omitempty"`
	VersionArgv []string          `json:",omitempty"` // version_cmd; a string becomes {"sh", "-c", text}
	Depfile     bool              `json:",omitzero"`
	MayRead     []string          `json:",omitempty"` // files, folders, trees and labels
	Timeout     Duration          `json:",omitzero"`
	Install     string            `json:",omitempty"` // how to install the program, shown when it is missing
}

// A Duration is a time.Duration that JSON spells as its nanoseconds.
type Duration time.Duration

// A Tool is a project file or label if Name exists, and otherwise the program OnPath.
type Tool struct {
	Name   string `json:",omitempty"` // empty for an absolute path
	OnPath string `json:",omitempty"` // set for a bare word or an absolute path
}

// A Command is a Make-like step.
type Command struct {
	Program Program
	Srcs    []string `json:",omitempty"`
	Outs    []string // paths from the root; a folder keeps its final slash
	Refs    Refs     `json:",omitzero"`
}

// A World is a scene. Its parts are JSON in the form of a .world file, with every path written "//from/the/root",
// or from the BUILD file's folder when it holds a colon.
type World struct {
	Src      string            `json:",omitempty"`
	Entities []Entity          `json:",omitempty"`
	Axes     jsontext.Value    `json:",omitzero"` // a list
	State    map[string]string `json:",omitempty"`
	Pipeline Pipeline          `json:",omitzero"`
}

// An Entity is one entry of a world, with a uid, and a parent where it has one.
type Entity struct {
	Pos  diag.Pos `json:",omitzero"`
	JSON jsontext.Value
}

// An Atlas is a sheet of sprites.
type Atlas struct {
	Srcs        []string
	Padding     int
	MaxSize     int
	StripPrefix string `json:",omitempty"`
}

// A Pipeline is passes in order. Wherever one is wanted, a label, a list and pipeline text all become Steps.
type Pipeline struct {
	Steps   []Step   `json:",omitempty"`
	Phases  []Phase  `json:",omitempty"`
	Plugins []string `json:",omitempty"` // labels
	Empty   bool     `json:",omitzero"`  // it was given with no steps, which is not the same as having none
}

// Order places a step or a system among the others.
type Order struct {
	Name   string   `json:",omitempty"` // empty when the declaration gave none
	Phase  string   `json:",omitempty"` // empty for the default
	After  []string `json:",omitempty"`
	Before []string `json:",omitempty"`
}

// A Step is one use of a pass.
type Step struct {
	Pass    string            // the name of a pass written in Go, or the label of a pass or of a pipeline
	Options map[string]string `json:",omitempty"` // as pipeline text would spell them
	Order   Order             `json:",omitzero"`
}

// A Phase is a named stage of a pipeline or of a playtest's frame.
type Phase struct {
	Name   string
	Kind   string   `json:",omitempty"` // for playtests, "step" or "frame"; empty when not given
	After  []string `json:",omitempty"`
	Before []string `json:",omitempty"`
}

// A Plugin adds to the pipelines and playtests that install it.
type Plugin struct {
	Steps    []Step   `json:",omitempty"`
	Phases   []Phase  `json:",omitempty"`
	Systems  []System `json:",omitempty"`
	Requires []string `json:",omitempty"` // labels
}

// A CommandPass is an outside program as a pass.
type CommandPass struct {
	Program Program
	Ext     string `json:",omitempty"`
}

// A Script is a Starlark function. Evaluating its BUILD file again gives the function itself.
type Script struct {
	// Digest covers the function's code, what that calls and loads, and the values that it closes over.
	Digest digest.Digest
}

// An Option is one option of a scripted pass.
type Option struct {
	Name    string
	Type    string // "bool", "int", "float", "string" or "list"
	Default string // as pipeline text would spell it
}

// A FilePass is a script over the content of one file.
type FilePass struct {
	Doc     string `json:",omitempty"` // the function's docstring
	Impl    Script
	Ext     string   `json:",omitempty"`
	Options []Option `json:",omitempty"`
}

// A WorldPass is a script over a world, with its contract.
type WorldPass struct {
	Doc           string `json:",omitempty"` // the function's docstring
	Impl          Script
	Options       []Option `json:",omitempty"`
	Requires      []string `json:",omitempty"`
	Provides      []string `json:",omitempty"`
	Removes       []string `json:",omitempty"`
	Modifies      []string `json:",omitempty"`
	Settles       []string `json:",omitempty"`
	Despawns      bool     `json:",omitzero"`
	MayLackInputs bool     `json:",omitzero"`
}

// A Scanner finds references in a file type of the user's own.
type Scanner struct {
	Exts []string // lower case, with the dot
	Impl Script
}

// A CookRule manages assets.
type CookRule struct {
	Assets    []string `json:",omitempty"`
	LoadedBy  []string `json:",omitempty"` // records whose loaded paths are listed as soft references
	Include   string   `json:",omitempty"` // the highest level that includes, or empty
	Exclude   string   `json:",omitempty"` // the lowest level that excludes, or empty
	Priority  int
	Recursive bool   `json:",omitzero"`
	Chunk     string `json:",omitempty"` // a chunk's bare name
	// Globbed lists the folders of which Assets holds a recursive glob.
	Globbed []string `json:",omitempty"`
}

// A Chunk is a unit of packing. Chunks are known by their bare names throughout a project.
type Chunk struct {
	Parents []string
	Budget  int64 `json:",omitzero"` // bytes
}

// A System is a script that runs in each frame of a playtest.
type System struct {
	Order        Order
	Impl         Script
	Assimilation bool `json:",omitzero"`
}

// A Playtest is a run against the cooked output.
type Playtest struct {
	World     string   `json:",omitempty"`
	Record    string   `json:",omitempty"`
	Frames    int      `json:",omitzero"`
	MaxMemory int64    `json:",omitzero"` // bytes
	Systems   []System `json:",omitempty"`
	Phases    []Phase  `json:",omitempty"`
	Plugins   []string `json:",omitempty"` // labels
}
