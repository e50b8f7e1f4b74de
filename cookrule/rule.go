// Package cookrule decides what ships: it takes cook rules and a way to learn what an asset references, and returns the
// cook set at one level, its chunks, and the reason for each decision. It touches no disk.
//
// It promises that an excluded asset is never a member and is never asked for its references, and that no result
// depends on the order of the rules.
package cookrule

import (
	"strings"

	"github.com/galley/galley/internal/diag"
)

// A Rule manages the assets that it lists and, when it is recursive, whatever those reach.
type Rule struct {
	Label     string
	Pos       diag.Pos
	Include   string // the highest level that includes, or empty
	Exclude   string // the lowest level that excludes, or empty
	Priority  int
	Recursive bool
	Chunk     string   // empty when it names none
	Assets    []string // asset names: paths, and labels of worlds and of asset()s
	Folders   []string // every path below one counts as listed, for exclusion only
	Soft      []string // soft references from the rule itself, which never outrank an exclusion of their target
}

// String returns the rule's label and line, as in "//:game (BUILD:12)".
func (r *Rule) String() string {
	if r.Pos.File == "" {
		return r.Label
	}
	return r.Label + " (" + r.Pos.Short() + ")"
}

// A Kind is what an asset needs of another.
type Kind uint8

const (
	Hard  Kind = iota // the target must ship too
	Soft              // the target ships unless it is excluded
	Embed             // the target's content is in the output, so it must not be excluded; its own file need not ship
)

func (k Kind) String() string { return [...]string{"hard", "soft", "embed"}[k] }

// An Edge is one reference of a cooked asset.
type Edge struct {
	Target string
	Kind   Kind
	Via    string // the part that holds the reference, such as `entity "grid"`; may be empty
}

// MainChunk is the chunk that all others descend from. It needs no declaration.
const MainChunk = "main"

// A Chunk is a unit of packing.
type Chunk struct {
	Name    string
	Parents []string // MainChunk when empty
	Pos     diag.Pos
}

// A Problem is all that decides a cook set. Its functions are called from one goroutine, and nothing in it is changed.
type Problem struct {
	Levels []string // lowest first
	Level  string
	Rules  []Rule
	Chunks []Chunk
	// Targets, unless nil, take the place of the rules' roots. An exclusion that only the rest of the set could
	// outrank holds.
	Targets []string
	// Ingredient reports whether an asset is never a root. It may be nil.
	Ingredient func(asset string) bool
	// Edges cooks assets and returns the references of each, with what is embedded at any depth. It is asked only about
	// members, and about each once. The Set keeps the lists.
	Edges func(assets []string) [][]Edge
	// Mentions returns, as far as is known without cooking, what each of some excluded assets references. It may be nil.
	Mentions func(excluded []string) [][]string
}

// An end is the lowest level, the highest, or neither.
type end uint8

const (
	neither end = iota
	lowest
	highest
)

// A Preset is one of the named rules, which fit any list of levels.
type Preset struct {
	Constant string // as in "ALWAYS_COOK"
	Unreal   string // as in "AlwaysCook"

	include, exclude end
}

// Presets returns the named rules.
func Presets() []Preset {
	return []Preset{
		{"UNKNOWN", "Unknown", neither, neither},
		{"NEVER_COOK", "NeverCook", neither, lowest},
		{"PRODUCTION_NEVER_COOK", "ProductionNeverCook", neither, highest},
		{"DEVELOPMENT_ALWAYS_PRODUCTION_NEVER_COOK", "DevelopmentAlwaysProductionNeverCook", lowest, highest},
		{"DEVELOPMENT_ALWAYS_PRODUCTION_UNKNOWN_COOK", "DevelopmentAlwaysProductionUnknownCook", lowest, neither},
		{"ALWAYS_COOK", "AlwaysCook", highest, neither},
	}
}

// FindPreset returns the named rule that a constant's name or one of Unreal's spellings stands for, in any case.
func FindPreset(name string) (Preset, bool) {
	switch strings.ToLower(name) {
	case "developmentcook":
		name = "ProductionNeverCook"
	case "developmentalwayscook":
		name = "DevelopmentAlwaysProductionNeverCook"
	}
	for _, preset := range Presets() {
		if strings.EqualFold(name, preset.Constant) || strings.EqualFold(name, preset.Unreal) {
			return preset, true
		}
	}
	return Preset{}, false
}

// Levels returns the Include and Exclude of a rule, given a project's levels, of which there is at least one.
func (p Preset) Levels(levels []string) (include, exclude string) {
	at := [...]string{neither: "", lowest: levels[0], highest: levels[len(levels)-1]}
	return at[p.include], at[p.exclude]
}
