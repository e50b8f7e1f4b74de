package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/lang"
)

func computeProject(t task, _ string) (graph.Value, error) {
	host := projectHost{task: t}
	source, err := host.read(ProjectFile)
	if err != nil {
		return graph.Value{}, err
	}
	project, err := t.options.Language.Project(t.Context(), source, host)
	if err != nil {
		return graph.Value{}, err
	}
	return jsonValue(project)
}

func jsonValue[T any](value T) (graph.Value, error) {
	data, err := json.Marshal(value, json.Deterministic(true))
	return graph.Value{Data: data}, err
}

func (t task) project() (*decl.Project, error) {
	value, err := t.Get(graph.Key{Kind: projectKind})
	if err != nil {
		return nil, err
	}
	return t.projects.get(string(value), func() (project *decl.Project, err error) { return project, json.Unmarshal(value, &project) })
}

// A projectHost reads straight from disk, since which files the project has is not yet known.
type projectHost struct {
	task    task
	loading []string
}

func (h projectHost) read(path string) ([]byte, error) {
	f, ok, err := h.task.diskFile(path)
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("%s does not exist", path)
	}
	return h.task.bytesOf(f)
}

func (h projectHost) Load(path string) (lang.Library, error) {
	chain := append(slices.Clone(h.loading), path)
	if slices.Contains(h.loading, path) {
		return nil, errors.New("dependency cycle: " + strings.Join(chain, " → "))
	}
	source, err := h.read(path)
	if err != nil {
		return nil, err
	}
	return h.task.options.Language.Library(h.task.Context(), path, source, projectHost{h.task, chain})
}

var errTooEarly = errors.New(ProjectFile + " defines the project's files, levels and profiles, so it cannot depend on them")

func (projectHost) Glob(string, []string, []string) ([]string, error) { return nil, errTooEarly }
func (projectHost) Project() (*decl.Project, error)                   { return nil, errTooEarly }
func (projectHost) Config() (decl.Config, error)                      { return decl.Config{}, errTooEarly }

// A buildHost answers the evaluation of a BUILD or .star file, and sums up its answers.
type buildHost struct {
	task    task
	answers wire.Writer
}

func (h *buildHost) find(path string) (entry, error) {
	e, ok, err := h.task.listed(path)
	if err == nil && (!ok || e.is(isFolder|ignored) || e.problem != "") {
		err = h.task.missing(listingKind, path)
	}
	return e, err
}

func (h *buildHost) read(path string) ([]byte, error) {
	e, err := h.find(path)
	if err != nil {
		return nil, err
	}
	f, err := h.task.sourceFile(path, e)
	if err != nil {
		return nil, err
	}
	h.answers.Digest(f.digest)
	return h.task.bytesOf(f)
}

func (h *buildHost) Load(path string) (lang.Library, error) {
	if _, err := h.find(path); err != nil { // the fault is then the loading file's, and has its line
		return nil, err
	}
	value, err := h.task.Get(graph.Key{Kind: libraryKind, Name: path})
	if err != nil {
		return nil, err
	}
	h.answers.Bytes(value)
	return h.task.libraries.get(path, func() (lang.Library, error) { return (&buildHost{task: h.task}).library(path) })
}

func (h *buildHost) library(path string) (lang.Library, error) {
	source, err := h.read(path)
	if err != nil {
		return nil, err
	}
	return h.task.options.Language.Library(h.task.Context(), path, source, h)
}

func (h *buildHost) Glob(folder string, include, exclude []string) ([]string, error) {
	found, err := h.task.glob(folder, include, exclude)
	h.answers.Strings(found)
	return found, err
}

func (h *buildHost) Project() (*decl.Project, error) {
	value, err := h.task.Get(graph.Key{Kind: projectKind})
	if err != nil {
		return nil, err
	}
	h.answers.Bytes(value)
	return h.task.project()
}

func (h *buildHost) Config() (decl.Config, error) {
	config, err := h.task.readConfig()
	h.answers.Strings([]string{config.Level, config.Profile})
	return config, err
}

// readConfig returns the cook's level and profile, and makes the node depend on both.
func (t task) readConfig() (decl.Config, error) {
	level, err := t.input(levelInput)
	profile, profileErr := t.input(profileInput)
	return decl.Config{Level: level, Profile: profile}, errors.Join(err, profileErr)
}

// computeLibrary gives a digest of all that a library's evaluation saw. The library itself lives only in memory.
func computeLibrary(t task, path string) (graph.Value, error) {
	host := &buildHost{task: t}
	library, err := host.library(path)
	if err != nil {
		return graph.Value{}, err
	}
	t.libraries.put(path, library)
	sum := digest.Of(host.answers)
	return graph.Value{Data: sum[:]}, nil
}

// evaluate runs the BUILD file of a folder. A folder without one declares nothing.
func (t task) evaluate(folder string) (*decl.Package, lang.Scripts, error) {
	shape, err := t.shape(graph.Key{Kind: listingKind, Name: folder})
	name := shape.String()
	if name == "" {
		return &decl.Package{}, nil, err
	}
	host := &buildHost{task: t}
	source, err := host.read(names.Join(folder, name))
	if err != nil {
		return nil, nil, err
	}
	return t.options.Language.Package(t.Context(), names.Join(folder, name), source, host)
}

// scriptsOf returns the functions of the BUILD file that declares a label, evaluating it again if this cook has not.
func (t task) scriptsOf(label string) (scripts lang.Scripts, err error) {
	folder := names.Folder(label)
	err = t.Exclusive("scripts "+folder, func() (err error) {
		scripts, err = t.scripts.get(folder, func() (scripts lang.Scripts, err error) {
			_, scripts, err = task{t.Unrecorded(), t.session}.evaluate(folder) // the script's digest stands for all this
			return scripts, err
		})
		return err
	})
	return scripts, err
}

// chooseConfig checks a level and a profile against the project, and fills in the defaults.
func chooseConfig(project *decl.Project, config decl.Config) (decl.Config, error) {
	choose := func(what, given string, known []string, preferred string) (string, error) {
		switch {
		case slices.Contains(known, given):
			return given, nil
		case given == "" && slices.Contains(known, preferred):
			return preferred, nil
		case given == "":
			return known[0], nil
		}
		return "", &UsageError{&diag.Error{
			Message: fmt.Sprintf("there is no %s %q; the project has %s", what, given, strings.Join(known, ", ")),
			Help:    diag.DidYouMean(given, known),
		}}
	}
	level, err := choose("level", config.Level, project.Levels, "development")
	profile, profileErr := choose("profile", config.Profile, project.ProfileNames(), decl.DefaultProfile)
	return decl.Config{Level: level, Profile: profile}, errors.Join(err, profileErr)
}

// A UsageError is a fault in the request, not in the project.
type UsageError struct{ error }

// Usage marks each error in err as a fault in the request.
func Usage(err error) error { return reword(err, func(err error) error { return &UsageError{err} }) }
