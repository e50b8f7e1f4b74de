package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/rules/decl"
)

// The body of a package is an index with these prefixes, so that one target of a huge BUILD file is found at once.
const (
	targetPrefix = "t" // + name: the decl.Target, without the srcs of an assets()
	srcsPrefix   = "s" // + name: those srcs
	outsPrefix   = "o" // + name: what a command or an atlas generates, which is asked far more often than the rest
	placedPrefix = "f" // + folder: its placements
)

// A placement is one thing that a target says about one name in a folder.
type placement struct {
	name, label string
	generates   bool // otherwise it claims the file
}

func (p placement) encode(w *wire.Writer) { w.String(p.name); w.String(p.label); w.Bool(p.generates) }

func decodePlacements(data []byte) (list []placement) {
	for r := wire.NewReader(data); len(r.Rest()) > 0; {
		list = append(list, placement{r.String(), r.String(), r.Bool()})
	}
	return list
}

// A labelled is a name, and the target that mentions it.
type labelled struct{ Name, Label string }

// A summary is the shape of a package: what the rest of the project must know of it.
type summary struct {
	Folders    []string      `json:",omitempty"` // in which it has placements
	Generates  []string      `json:",omitempty"` // the folders in which it generates something
	Claims     []labelled    `json:",omitempty"` // trees and labels in the srcs of an assets()
	OutFolders []labelled    `json:",omitempty"`
	Products   []string      `json:",omitempty"` // labels that stand for more than the files under the package's folder
	Tools      []string      `json:",omitempty"`
	Scanners   []string      `json:",omitempty"`
	Rules      []string      `json:",omitempty"`
	Chunks     []string      `json:",omitempty"`
	Playtests  []string      `json:",omitempty"`
	Warnings   []*diag.Error `json:",omitempty"`
}

// A packageBuilder sorts a package's declarations into its summary and its index.
type packageBuilder struct {
	folder                    string
	summary                   summary
	index                     map[string]wire.Writer
	folders, generates, tools map[string]bool
}

func computePackage(t task, folder string) (graph.Value, error) {
	declared, scripts, err := t.evaluate(folder)
	if err != nil {
		return graph.Value{}, err
	}
	b := packageBuilder{folder: folder, summary: summary{Warnings: declared.Warnings}, index: map[string]wire.Writer{},
		folders: map[string]bool{}, generates: map[string]bool{}, tools: map[string]bool{}}
	for _, target := range declared.Targets {
		if target.FilePass != nil || target.WorldPass != nil || target.Scanner != nil {
			t.scripts.put(folder, scripts)
		}
		if err := b.add(target); err != nil {
			return graph.Value{}, at(target.Pos, err)
		}
	}
	b.summary.Folders = slices.Sorted(maps.Keys(b.folders))
	b.summary.Generates = slices.Sorted(maps.Keys(b.generates))
	b.summary.Tools = slices.Sorted(maps.Keys(b.tools))
	shape, err := json.Marshal(b.summary)
	return shaped(shape, func(w *wire.Writer) { *w = index.Append(*w, b.index) }), err
}

func (b *packageBuilder) add(target decl.Target) error {
	s, label := &b.summary, target.Label
	_, name := names.SplitLabel(label)
	switch {
	case target.Assets != nil:
		var srcs wire.Writer
		srcs.Strings(target.Assets.Srcs)
		b.index[srcsPrefix+name] = srcs
		for _, src := range target.Assets.Srcs {
			if strings.HasPrefix(src, "//") {
				s.Claims = append(s.Claims, labelled{src, label})
			} else {
				b.place(src, label, false)
			}
		}
		b.noteProduct(label, target.Assets.Srcs)
		target.Assets = &decl.Assets{Pipeline: target.Assets.Pipeline, Refs: target.Assets.Refs}
	case target.Command != nil || target.Atlas != nil:
		for _, out := range outsOf(target) {
			if folder, ok := strings.CutSuffix(out, "/"); ok {
				s.OutFolders = append(s.OutFolders, labelled{folder, label})
			} else {
				b.place(out, label, true)
			}
		}
		b.index[outsPrefix+name] = encodeStrings(outsOf(target))
		b.noteProduct(label, outsOf(target))
		if target.Command != nil {
			b.noteTools(target.Command.Program)
		}
	case target.CommandPass != nil:
		b.noteTools(target.CommandPass.Program)
	case target.Asset != nil || target.World != nil:
		s.Products = append(s.Products, label)
	case target.Scanner != nil:
		s.Scanners = append(s.Scanners, label)
	case target.CookRule != nil:
		s.Rules = append(s.Rules, label)
	case target.Chunk != nil:
		s.Chunks = append(s.Chunks, label)
	case target.Playtest != nil:
		s.Playtests = append(s.Playtests, label)
	}
	data, err := json.Marshal(&target, json.Deterministic(true))
	b.index[targetPrefix+name] = data
	return err
}

// outsOf returns the paths that a command or an atlas generates.
func outsOf(target decl.Target) []string {
	if target.Command != nil {
		return target.Command.Outs
	}
	stem := names.Join(names.SplitLabel(target.Label))
	return []string{stem + ".json", stem + ".png"}
}

func (b *packageBuilder) place(path, label string, generates bool) {
	folder, name := names.Split(path)
	list := b.index[placedPrefix+folder]
	placement{name, label, generates}.encode(&list)
	b.index[placedPrefix+folder], b.folders[folder] = list, true
	if generates {
		b.generates[folder] = true
	}
}

func (b *packageBuilder) noteProduct(label string, members []string) {
	if slices.ContainsFunc(members, func(name string) bool { return !names.Under(name, b.folder) }) {
		b.summary.Products = append(b.summary.Products, label)
	}
}

func (b *packageBuilder) noteTools(program decl.Program) {
	for _, tool := range program.Tools {
		if tool.Name != "" {
			b.tools[tool.Name] = true
		}
	}
	if name := projectProgram(b.folder, program.Argv); name != "" {
		b.tools[name] = true
	}
}

func (t task) packageOf(folder string) (index.Index, error) {
	value, err := t.Get(graph.Key{Kind: packageKind, Name: folder})
	return index.Index(body(value)), err
}

// target returns what a label names. The srcs of an assets() are left out: see namesOf.
func (t task) target(label string) (target decl.Target, err error) {
	folder, name := names.SplitLabel(label)
	declared, err := t.packageOf(folder)
	if err != nil {
		return target, err
	}
	if data, ok := declared.Get(targetPrefix + name); ok {
		return target, json.Unmarshal(data, &target)
	}
	var known []string
	for name := range declared.Prefixed(targetPrefix) {
		known = append(known, name)
	}
	problem := &diag.Error{Message: fmt.Sprintf("there is no target %s", label), Help: diag.DidYouMean(name, known)}
	if len(known) == 0 {
		problem.Help = fmt.Sprintf("no BUILD file in //%s declares anything", folder)
	}
	return target, problem
}

// namesOf returns the list under srcsPrefix or outsPrefix, and whether the target has one.
func (t task) namesOf(prefix, label string) ([]string, bool, error) {
	folder, name := names.SplitLabel(label)
	declared, err := t.packageOf(folder)
	list, ok := declared.Get(prefix + name)
	return wire.NewReader(list).Strings(), ok, err
}

// describe returns a label with its place, as in "//:game (BUILD:12)".
func (t task) describe(label string) string {
	target, _ := t.target(label)
	return fmt.Sprintf("%s (%s)", label, target.Pos.Short())
}
