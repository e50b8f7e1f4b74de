package passtest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/world"
)

// A Store is a world.Store in memory.
type Store map[digest.Digest][]byte

// Put implements world.Store.
func (s Store) Put(d digest.Digest, data []byte) error {
	s[d] = data
	return nil
}

// Get implements world.Store.
func (s Store) Get(d digest.Digest) ([]byte, error) {
	if data, ok := s[d]; ok {
		return data, nil
	}
	return nil, fmt.Errorf("the blob %s: %w", d, os.ErrNotExist)
}

// Steps binds pipeline text to some passes.
func Steps(t testing.TB, text string, known ...*passes.Pass) []*passes.Step {
	t.Helper()
	var r passes.Registry
	if err := r.Add(known...); err != nil {
		t.Fatal(err)
	}
	steps, err := r.Steps(text)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

// Read returns the world of a glTF document that needs no other file.
func Read(t testing.TB, document string) *world.World {
	t.Helper()
	w, err := gltf.Read("test.gltf", []byte(document), (&Host{}).ReadFile)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// Run runs steps over a world, in place, stating each setting as "1".
func Run(t testing.TB, w *world.World, host passes.Host, steps ...*passes.Step) ([]*passes.Report, error) {
	var reports []*passes.Report
	for _, step := range steps {
		settings := map[string]string{}
		for _, name := range step.Pass.Settings {
			settings[name] = "1"
		}
		report, err := step.RunWorld(t.Context(), w, host, settings)
		if err != nil {
			return reports, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// Write returns the files of a world, by path, with every asset cooked to its own name.
func Write(w *world.World, output string) (map[string][]byte, error) {
	out, err := gltf.Write(w, output, func(name string) (string, bool) { return name, false })
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{output: out.GLB}
	for _, file := range out.Extra {
		files[file.Path] = file.Data
	}
	return files, nil
}

// A Suite is a pipeline, and what is expected of it.
type Suite struct {
	Steps []*passes.Step
	// StepsFor, if set, gives each model a pipeline of its own.
	StepsFor func(model string) []*passes.Step
	// Tolerance, unless zero, asks for the same triangles afterwards, as SameTriangles takes it. 1e-5 suits an exact pass.
	Tolerance float64
	// Skip, if set, leaves models out.
	Skip func(model string) bool
}

// Conform runs a pipeline over the valid models of the corpus, or every tenth under -short. Each must cook, pass the
// Khronos validator, and give the same bytes when it is saved and loaded around every step.
func Conform(t *testing.T, suite Suite) {
	t.Helper()
	host, files := CorpusHost(t), map[string][]byte{}
	for i, model := range ValidModels(t) {
		if testing.Short() && i%10 != 0 || suite.Skip != nil && suite.Skip(model.Name) {
			continue
		}
		steps := suite.Steps
		if suite.StepsFor != nil {
			steps = suite.StepsFor(model.Name)
		}
		written, err := conform(t, host, model.Name, steps, suite.Tolerance)
		if err != nil {
			t.Errorf("%s through %v: %v", model.Name, steps, err)
		}
		maps.Copy(files, written)
	}
	if len(files) == 0 {
		t.Fatal("no model was cooked")
	}
	found := Validate(t, files, host.Dir)
	for _, name := range slices.Sorted(maps.Keys(found)) {
		t.Errorf("%s: the validator finds %v", name, found[name])
	}
}

func conform(t testing.TB, host *Host, name string, steps []*passes.Step, tolerance float64) (map[string][]byte, error) {
	direct, err := host.Model(name)
	if err != nil {
		return nil, err
	}
	original, stored, store := direct.Clone(), direct.Clone(), Store{}
	if _, err := Run(t, direct, host, steps...); err != nil {
		return nil, err
	}
	for i := 0; i <= len(steps); i++ {
		root, _, err := stored.Save(store)
		if err == nil {
			stored, err = world.Load(root, store)
		}
		if err == nil {
			_, err = Run(t, stored, host, steps[i:min(i+1, len(steps))]...)
		}
		if err != nil {
			return nil, fmt.Errorf("with a save before each step: %w", err)
		}
	}
	files, err := Write(direct, name+".glb")
	again, errAgain := Write(stored, name+".glb")
	if err = errors.Join(err, errAgain); err != nil {
		return nil, err
	}
	if !maps.EqualFunc(files, again, bytes.Equal) {
		return files, errors.New("a second run, with a save before each step, gives other bytes")
	}
	if tolerance == 0 {
		return files, nil
	}
	before, err := Triangles(original)
	if err != nil {
		return files, err
	}
	var after []Triangle
	for path, data := range files {
		if !passes.IsModel(path) {
			continue
		}
		w, err := gltf.Read(path, data, host.ReadFile)
		if err != nil {
			return files, err
		}
		more, err := Triangles(w)
		if err != nil {
			return files, err
		}
		after = append(after, more...)
	}
	return files, SameTriangles(before, after, tolerance)
}

// Golden fails when what a pipeline makes of Sample changes and the version of no pass in it does, since caches would
// then serve the old bytes. The digests are in testdata/golden.txt; GALLEY_UPDATE_GOLDEN=1 records those of new versions.
func Golden(t *testing.T, steps ...*passes.Step) {
	t.Helper()
	w, host := Sample(t)
	_, err := Run(t, w, host, steps...)
	if err != nil {
		t.Fatal(err)
	}
	files, err := Write(w, "sample.glb")
	if err != nil {
		t.Fatal(err)
	}
	versions := []string{gltf.Version}
	for _, step := range steps {
		versions = append(versions, step.Pass.Version)
	}
	GoldenFiles(t, fmt.Sprint(steps), strings.Join(versions, " "), files)
}

// GoldenFiles is Golden for any files, made by the code with a name and a version.
func GoldenFiles(t *testing.T, name, version string, files map[string][]byte) {
	t.Helper()
	const record = "testdata/golden.txt"
	h := digest.New()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(h, "%s %s\n", path, digest.Of(files[path]))
	}
	want := fmt.Sprintf("%s\t%s\t%s\n", name, version, h.Finish())
	data, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(data)))
	starts := func(prefix string) func(string) bool {
		return func(line string) bool { return strings.HasPrefix(line, prefix) }
	}
	switch {
	case slices.Contains(lines, want):
	case slices.ContainsFunc(lines, starts(name+"\t"+version+"\t")):
		t.Errorf("%s makes other bytes than it did, under the same version; raise the version", name)
	case os.Getenv("GALLEY_UPDATE_GOLDEN") == "":
		t.Errorf("%s has no digest for %s at version %s; run with GALLEY_UPDATE_GOLDEN=1", record, name, version)
	default:
		lines = append(slices.DeleteFunc(lines, starts(name+"\t")), want)
		slices.Sort(lines)
		if err := errors.Join(os.MkdirAll("testdata", 0o750), os.WriteFile(record, []byte(strings.Join(lines, "")), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}
