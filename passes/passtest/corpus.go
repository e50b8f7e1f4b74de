// Package passtest is the conformance suite that every pass shares, a studio's own included, and the parts that it is
// made of: a Host, the corpus of third-party models, the Khronos validator, and a comparison of triangles.
package passtest

import (
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/internal/testenv"
	"github.com/galley/galley/passes"
)

// A Model is a file of the corpus.
type Model struct {
	Name   string   // its path in the corpus
	Errors []string // the codes of the errors that the Khronos validator finds in it
}

var corpus struct {
	sync.Mutex
	models []Model
}

// CorpusHost returns a Host over the corpus.
func CorpusHost(t testing.TB) *Host { return &Host{Dir: testenv.Corpus(t)} }

// ModelNames returns the path of every model in the corpus, sorted.
func ModelNames(t testing.TB) []string {
	t.Helper()
	var list []string
	err := fs.WalkDir(os.DirFS(testenv.Corpus(t)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && passes.IsModel(name) {
			list = append(list, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// Models returns every model in the corpus, valid or not.
func Models(t testing.TB) []Model {
	t.Helper()
	corpus.Lock()
	defer corpus.Unlock()
	if corpus.models == nil {
		list := ModelNames(t)
		for i, errors := range validate(t, list, testenv.Corpus(t)) {
			corpus.models = append(corpus.models, Model{list[i], errors})
		}
	}
	return slices.Clone(corpus.models)
}

// ValidModels returns the models in which the validator finds no error.
func ValidModels(t testing.TB) []Model {
	t.Helper()
	return slices.DeleteFunc(Models(t), func(m Model) bool { return len(m.Errors) > 0 })
}

// Validate runs the Khronos validator, once, over the models among some files, which are given by path. A file that they
// refer to is looked for among them, then in the folders. It returns the codes of the errors in each model that has any.
func Validate(t testing.TB, files map[string][]byte, folders ...string) map[string][]string {
	t.Helper()
	dir := t.TempDir()
	var models []string
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if passes.IsModel(name) {
			models = append(models, name)
		}
	}
	found := map[string][]string{}
	for i, errors := range validate(t, models, append([]string{dir}, folders...)...) {
		if len(errors) > 0 {
			found[models[i]] = errors
		}
	}
	return found
}

//go:embed validate.js
var validateScript string

func validate(t testing.TB, models []string, folders ...string) [][]string {
	t.Helper()
	module := testenv.NodeModule(t, "gltf-validator")
	job, err := json.Marshal(struct {
		Module          string
		Models, Folders []string
	}{module, models, folders})
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "-e", validateScript)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(job), &stderr
	out, err := cmd.Output()
	var codes [][]string
	if err == nil {
		err = json.Unmarshal(out, &codes)
	}
	if err != nil || len(codes) != len(models) {
		t.Fatalf("the validator failed: %v\n%s", err, &stderr)
	}
	return codes
}
