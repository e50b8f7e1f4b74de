package starlark

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/lang"
)

// A fakeHost is a project in memory.
type fakeHost struct {
	files       map[string]string
	config      decl.Config
	askedConfig bool
}

// testLanguage stops a runaway script sooner than the real one does.
var testLanguage = language{steps: 200_000}

// hostWith returns a project of paths and their contents, in turn.
func hostWith(pairs ...string) *fakeHost {
	h := &fakeHost{files: map[string]string{}, config: decl.Config{Level: "development", Profile: decl.DefaultProfile}}
	for pair := range slices.Chunk(pairs, 2) {
		h.files[pair[0]] = pair[1]
	}
	return h
}

func (h *fakeHost) Load(path string) (lang.Library, error) {
	source, ok := h.files[path]
	if !ok {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	return testLanguage.Library(context.Background(), path, []byte(source), h)
}

func (h *fakeHost) Glob(folder string, include, exclude []string) (found []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(h.files)) {
		matches := func(pattern string) bool {
			return doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(path, folder+"/"))
		}
		if names.Under(path, folder) && slices.ContainsFunc(include, matches) && !slices.ContainsFunc(exclude, matches) {
			found = append(found, path)
		}
	}
	return found, nil
}

func (h *fakeHost) Project() (*decl.Project, error) {
	return testLanguage.Project(context.Background(), []byte(h.files[projectFile]), h)
}

func (h *fakeHost) Config() (decl.Config, error) {
	h.askedConfig = true
	return h.config, nil
}

// evaluate runs source as town/BUILD.
func (h *fakeHost) evaluate(source string) (*decl.Package, lang.Scripts, error) {
	return testLanguage.Package(context.Background(), "town/BUILD", []byte(source), h)
}

func (h *fakeHost) mustEvaluate(t testing.TB, source string) (*decl.Package, lang.Scripts) {
	t.Helper()
	pkg, scripts, err := h.evaluate(source)
	if err != nil {
		t.Fatal(err)
	}
	return pkg, scripts
}

// last returns the last target of a BUILD file as JSON, without its label and place.
func (h *fakeHost) last(t *testing.T, source string) string {
	t.Helper()
	pkg, _ := h.mustEvaluate(t, source)
	target := pkg.Targets[len(pkg.Targets)-1]
	target.Label, target.Pos.File, target.Pos.Line, target.Pos.Col = "", "", 0, 0
	return strings.TrimSuffix(strings.TrimPrefix(spell(t, target), `{"Label":"",`), "}")
}

func spell[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got: %s\nwant: %s", what, got, want)
	}
}
