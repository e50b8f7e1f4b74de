package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes/atlas"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/scan"
)

// generated is the files that a command or an atlas made.
type generated struct {
	trail    trail
	refs     decl.Refs
	sheet    []scan.Ref // in an atlas's JSON
	embedded []byte     // for embeds
	files    index.Index
}

func decodeGenerated(value []byte) generated {
	r := wire.NewReader(body(value))
	return generated{decodeTrail(r), decl.Refs{Hard: r.Strings(), Soft: r.Strings()}, decodeRefs(r.Bytes()), r.Bytes(), r.Rest()}
}

// embeds returns every asset that went into the files, at any depth.
func (g generated) embeds() []string { return wire.NewReader(g.embedded).Strings() }

func (g generated) file(path string) file {
	data, _ := g.files.Get(path)
	return decodeFile(wire.NewReader(data))
}

func (t task) generated(label string) (generated, error) {
	value, err := t.Get(graph.Key{Kind: generatedKind, Name: label})
	if err != nil {
		return generated{}, err
	}
	return decodeGenerated(value), nil
}

// computeGenerated runs a command or packs an atlas. Its shape is the files in its out folders.
func computeGenerated(t task, label string) (graph.Value, error) {
	target, err := t.target(label)
	if err != nil {
		return graph.Value{}, err
	}
	s := &stepper{task: t, asset: label}
	var made *result
	var embeds []string
	var refs decl.Refs
	if target.Command != nil {
		refs = target.Command.Refs
		made, embeds, err = s.runCommand(target.Command)
	} else {
		made, embeds, err = s.packAtlas(target)
	}
	if err == nil {
		err = checkOuts(outsOf(target), made.files)
	}
	if err != nil {
		return graph.Value{}, at(target.Pos, about(label, err))
	}

	var inFolders []string
	files := make(map[string]wire.Writer, len(made.files))
	hasFolder := slices.ContainsFunc(outsOf(target), func(out string) bool { return strings.HasSuffix(out, "/") })
	for _, out := range made.files {
		var w wire.Writer
		out.encode(&w)
		if files[out.path] = w; hasFolder {
			inFolders = append(inFolders, out.path)
		}
	}
	var shape, embedded wire.Writer
	shape.Strings(inFolders)
	embedded.Strings(sortedSet(embeds))
	return shaped(shape, func(w *wire.Writer) {
		s.trail.encode(w)
		w.Strings(refs.Hard)
		w.Strings(refs.Soft)
		w.Bytes(made.data)
		w.Bytes(embedded)
		*w = index.Append(*w, files)
	}), nil
}

// checkOuts refuses a result that is not of these outs, which only another machine could have stored.
func checkOuts(outs []string, files []output) error {
	wanted := make(map[string]bool, len(outs))
	for _, out := range outs {
		wanted[out] = !strings.HasSuffix(out, "/")
	}
	for _, f := range files {
		if wanted[f.path] {
			wanted[f.path] = false
		} else if !slices.ContainsFunc(outs, func(out string) bool { return strings.HasSuffix(out, "/") && strings.HasPrefix(f.path, out) }) {
			return fmt.Errorf("its result has the file %s, which is none of its outs", f.path)
		}
	}
	for _, out := range outs {
		if wanted[out] {
			return fmt.Errorf("its result lacks the out %s", out)
		}
	}
	return nil
}

func (s *stepper) runCommand(command *decl.Command) (*result, []string, error) {
	ins, embeds, err := s.inputsOf(s.asset, command.Srcs...)
	if err != nil {
		return nil, nil, err
	}
	v, err := s.invoke(s.asset, names.Folder(s.asset), command.Program, ins, command.Outs)
	if err != nil {
		return nil, nil, err
	}
	made, err := s.do(v.step("command"))
	if err != nil {
		return nil, nil, err
	}
	read, err := v.embedded(made)
	return made, append(embeds, read...), err
}

func (s *stepper) packAtlas(target decl.Target) (*result, []string, error) {
	ins, embeds, err := s.inputsOf(s.asset, target.Atlas.Srcs...)
	if err != nil {
		return nil, nil, err
	}
	outs := outsOf(target)
	folder, image := names.Split(outs[1])
	options := atlas.Options{Padding: target.Atlas.Padding, MaxSize: target.Atlas.MaxSize, StripPrefix: target.Atlas.StripPrefix, Image: image}
	// A prefix is a path like any other, so it may be written from the BUILD file's folder.
	if local := names.Join(folder, options.StripPrefix); options.StripPrefix != "" &&
		!slices.ContainsFunc(ins, func(in output) bool { return !strings.HasPrefix(in.path, local) }) {
		options.StripPrefix = local
	}
	st := step{name: "atlas", recipe: newRecipe("atlas " + atlas.Version), heavy: true}
	st.recipe.addList("its options", []string{strconv.Itoa(options.Padding), strconv.Itoa(options.MaxSize), options.StripPrefix, outs[1]})
	for _, in := range ins {
		st.recipe.addDigest(in.path, in.digest)
	}
	st.run = func(*result) (*result, error) {
		sprites := make([]atlas.Sprite, len(ins))
		if err := s.Each(len(ins), func(i int) (err error) {
			sprites[i].Name = ins[i].path
			sprites[i].Data, err = s.bytesOf(ins[i].file)
			return err
		}); err != nil {
			return nil, err
		}
		sheet, err := atlas.Pack(sprites, options)
		if err != nil {
			return nil, err
		}
		made := &result{data: encodeRefs([]scan.Ref{{Target: outs[1], Start: sheet.ImageStart, End: sheet.ImageEnd}})}
		if err := s.addFile(made, outs[0], sheet.JSON); err != nil {
			return nil, err
		}
		return made, s.addFile(made, outs[1], sheet.PNG)
	}
	made, err := s.do(st)
	return made, embeds, err
}

// addFile stores some bytes as a file of a result.
func (s *session) addFile(to *result, path string, data []byte) error {
	f, err := s.keep(data)
	to.files = append(to.files, output{path, f})
	return err
}
