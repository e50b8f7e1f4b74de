package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/rules/scan"
)

// scanVersion changes whenever package scan would find or rewrite something else.
const scanVersion = "2"

func encodeRefs(refs []scan.Ref) []byte {
	var w wire.Writer
	wire.WriteList(&w, refs, func(w *wire.Writer, ref scan.Ref) {
		w.String(ref.Target)
		w.Bool(ref.Soft)
		w.Bool(ref.Ingredient)
		w.Int(ref.Start)
		w.Int(ref.End)
	})
	return w
}

func decodeRefs(data []byte) []scan.Ref { return readRefs(wire.NewReader(data)) }

// conditionOnCook returns what state.OnCook said of a scanned model. It follows the references.
func conditionOnCook(scanned *result) string {
	r := wire.NewReader(scanned.data)
	readRefs(r)
	return string(r.Rest())
}

func readRefs(r *wire.Reader) []scan.Ref {
	return wire.ReadList(r, func(r *wire.Reader) scan.Ref {
		return scan.Ref{Target: r.String(), Soft: r.Bool(), Ingredient: r.Bool(), Start: r.Int(), End: r.Int()}
	})
}

// computeScanners indexes the project's own scanners by extension: each one's label, and the digest of its code.
func computeScanners(t task, _ string) (graph.Value, error) {
	c, err := t.catalog()
	if err != nil {
		return graph.Value{}, err
	}
	scanners := map[string]wire.Writer{}
	for _, label := range c.Scanners {
		target, err := t.target(label)
		if err != nil {
			return graph.Value{}, err
		}
		for _, ext := range target.Scanner.Exts {
			if other, taken := scanners[ext]; taken && wire.NewReader(other).String() != label {
				return graph.Value{}, at(target.Pos, fmt.Errorf("%s files already have the scanner %s", ext, t.describe(wire.NewReader(other).String())))
			}
			var w wire.Writer
			w.String(label)
			w.Digest(target.Scanner.Impl.Digest)
			scanners[ext] = w
		}
	}
	return graph.Value{Data: index.Append(nil, scanners)}, nil
}

// ownScanner returns the entry of the project's scanner for a path, or nil. The longest extension wins.
func (t task) ownScanner(path string) ([]byte, error) {
	value, err := t.Get(graph.Key{Kind: scannersKind})
	if scanners := index.Index(value); scanners.Len() > 0 {
		_, name := names.Split(strings.ToLower(path))
		for i := range name {
			if own, ok := scanners.Get(name[i:]); ok {
				return own, nil
			}
		}
	}
	return nil, err
}

// scanStep returns the step that finds the references in a file, and whether its type has any.
func (t task) scanStep(path string, f file) (step, bool, error) {
	own, err := t.ownScanner(path)
	if err != nil || own == nil && !passes.IsModel(path) && !scan.Handles(path) {
		return step{}, false, err
	}
	godotRoot, err := t.godotRoot(path)
	st := step{name: "scan", recipe: newRecipe("scan " + gltf.Version + " " + scanVersion)}
	st.recipe.addDigest(path, f.digest)
	st.recipe.add("the scanner", string(own)+godotRoot)
	st.run = func(*result) (*result, error) {
		data, err := t.bytesOf(f)
		if err != nil {
			return nil, err
		}
		made := &result{}
		var refs []scan.Ref
		var onCook string
		switch {
		case passes.IsModel(path):
			refs, err = gltf.Scan(path, data)
			made.requires = gltf.Required(data)
			if w := gltf.Mentioning(data, state.CookPrefix); w != nil {
				onCook = state.OnCook(w)
			}
		case own != nil:
			label := wire.NewReader(own).String()
			scripts, scriptErr := t.scriptsOf(label)
			if scriptErr != nil {
				return nil, scriptErr
			}
			refs, err = scripts.Scan(t.ctx, label, path, data)
		default:
			refs, err = scan.Scan(path, data, godotRoot)
		}
		made.data = append(encodeRefs(refs), onCook...)
		return made, err
	}
	return st, true, err
}

func (t task) godotRoot(path string) (string, error) {
	for folder := names.Folder(path); folder != "" && scan.IsGodot(path); folder = names.Folder(folder) {
		if _, found, err := t.entryAt(names.Join(folder, scan.GodotProject)); found || err != nil {
			return folder, err
		}
	}
	return "", nil
}

// scan returns a result whose data is the references in a file, or nil for a type that has none.
func (s *stepper) scan(path string, f file) (*result, error) {
	st, scannable, err := s.scanStep(path, f)
	if !scannable || err != nil {
		return nil, err
	}
	return s.do(st)
}

// computeScan finds the references in a source that may never be cooked, so what is wrong with it is no error here.
func computeScan(t task, path string) (graph.Value, error) {
	e, ok, err := t.entryAt(path)
	if !ok || e.maker != "" || e.problem != "" {
		return graph.Value{}, err
	}
	f, err := t.sourceFile(path, e)
	if err == nil {
		st, scannable, stepErr := t.scanStep(path, f)
		if !scannable || stepErr != nil {
			return graph.Value{}, stepErr
		}
		st.quiet = true
		var found *result
		if found, err = (&stepper{task: t, asset: path}).do(st); err == nil {
			return graph.Value{Data: found.data}, nil
		}
	}
	if _, moved := errors.AsType[*movedError](err); moved {
		return graph.Value{}, err
	}
	t.Volatile() // a failure is never remembered
	var guessed []scan.Ref
	if names.Ext(path) == ".gltf" { // exporters name the buffer after the model, and it must not ship in its stead
		guessed = []scan.Ref{{Target: path[:len(path)-len(".gltf")] + ".bin", Ingredient: true}}
	}
	return graph.Value{Data: encodeRefs(guessed)}, t.ctx.Err()
}

// mentions returns the targets of the references in some assets, as far as that is known without cooking.
func (t task) mentions(assets []string, keep func(scan.Ref) bool) ([][]string, error) {
	var places []int
	var paths []string
	for i, asset := range assets {
		own, err := t.ownScanner(asset)
		if err != nil {
			return make([][]string, len(assets)), err
		}
		if !names.IsLabel(asset) && (own != nil || passes.IsModel(asset) || scan.Handles(asset)) {
			places, paths = append(places, i), append(paths, asset)
		}
	}
	values, err := t.GetAll(keysOf(scanKind, paths))
	targets := make([][]string, len(assets))
	for i, value := range values {
		for _, ref := range decodeRefs(value) {
			if keep(ref) {
				targets[places[i]] = append(targets[places[i]], ref.Target)
			}
		}
	}
	return targets, err
}
