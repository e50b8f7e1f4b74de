package rules

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// The settings that a step can ask about.
const (
	levelSetting       = "level"
	levelsSetting      = "list of levels"
	profileSetting     = "profile"
	allProfilesSetting = "list of profiles"
	linesSetting       = "place of its entities in the BUILD file"
)

// A passHost answers one run of a step, and notes the questions.
type passHost struct {
	task task

	lock    sync.Mutex
	asked   []question
	failure error // of a method that cannot return one
}

func (h *passHost) ask(topic, name string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.asked = append(h.asked, question{topic, name})
}

// finish gives a result the questions, in an order that does not depend on timing.
func (h *passHost) finish(made *result) error {
	slices.SortFunc(h.asked, func(a, b question) int { return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.name, b.name)) })
	made.asked = slices.Compact(h.asked)
	return h.failure
}

// answer returns what a passHost would now say to a question, in brief.
func (t task) answer(q question) (string, error) {
	switch q.topic {
	case askFile:
		if _, exists, err := t.entryAt(q.name); !exists && !strings.HasPrefix(q.name, "//") {
			return "", err
		}
		f, err := t.plainFile(q.name)
		return string(f.digest[:]), err
	case askModel:
		root, _, err := t.model(q.name)
		return string(root[:]), err
	case askLink, askSoftLink:
		link, err := t.link(q.name, q.topic == askSoftLink)
		return link.Path, err
	case askProgram:
		program, err := t.tool(q.name, "")
		return string(program.identity[:]), err
	}
	values, err := t.setting(q.name)
	return strings.Join(values, "\x00"), err
}

// plainFile returns the bytes of the one file that a name stands for.
func (t task) plainFile(name string) (file, error) {
	files, _, err := t.inputsOf("", name)
	if err == nil && len(files) != 1 {
		err = errors.New(name + " is not one file")
	}
	if err != nil {
		return file{}, err
	}
	return files[0].file, nil
}

func (t task) setting(name string) ([]string, error) {
	project, err := t.project()
	if err != nil {
		return []string{""}, err
	}
	switch name {
	case levelsSetting:
		return project.Levels, nil
	case allProfilesSetting:
		return project.ProfileNames(), nil
	case profileSetting:
		profile, err := t.input(profileInput)
		return project.Lineage(profile), err
	}
	level, err := t.input(levelInput)
	return []string{level}, err
}

func (h *passHost) setting(name string) []string {
	h.ask(askSetting, name)
	values, err := h.task.setting(name)
	h.lock.Lock()
	defer h.lock.Unlock()
	h.failure = cmp.Or(h.failure, err)
	return values
}

func (h *passHost) Level() string         { return h.setting(levelSetting)[0] }
func (h *passHost) Levels() []string      { return h.setting(levelsSetting) }
func (h *passHost) Profiles() []string    { return h.setting(profileSetting) }
func (h *passHost) AllProfiles() []string { return h.setting(allProfilesSetting) }

func (h *passHost) ReadFile(name string) ([]byte, error) {
	h.ask(askFile, name)
	f, err := h.task.plainFile(name)
	if err != nil {
		return nil, err
	}
	return h.task.bytesOf(f)
}

// model returns the world of a model as its own pipeline leaves it, and the warnings on the way there.
func (t task) model(name string) (root digest.Digest, warnings []string, err error) {
	asset, err := t.expandOne(name)
	if err != nil {
		return root, nil, err
	}
	// Said here, the fault is that of the entity that asks, which the message then names.
	if path, err := t.cookedPath(asset); err == nil && !names.IsLabel(asset) && !passes.IsModel(path) {
		return root, nil, errors.New(asset + " is not a glTF model, so it cannot be placed")
	}
	value, err := t.Get(graph.Key{Kind: modelKind, Name: asset})
	shape := shapeOf(value)
	return shape.Digest(), shape.Strings(), err
}

func (h *passHost) Model(name string) (*world.World, error) {
	h.ask(askModel, name)
	root, _, err := h.task.model(name)
	if err != nil {
		return nil, err
	}
	return world.Load(root, worldStore{h.task.session})
}

func (h *passHost) Each(n int, do func(i int) error) error {
	errs := make([]error, n)
	_ = h.task.Each(n, func(i int) error { errs[i] = do(i); return nil })
	return cmp.Or(errs...)
}

// A memo's own questions are kept with its result, and asked again of whoever finds it, so that a changed program
// reruns every step that its work went into.
func (h *passHost) Memo(key string, compute func() ([]byte, error)) ([]byte, error) {
	var data []byte
	st := step{name: "work on an item", recipe: newRecipe("memo"), heavy: true, quiet: true, answer: h.task.answer}
	st.recipe.add("its key", key)
	st.run = func(*result) (made *result, err error) {
		if data, err = compute(); err != nil {
			return nil, err
		}
		made = &result{}
		h.lock.Lock()
		for _, q := range h.asked {
			if q.topic == askProgram && !slices.Contains(made.asked, q) {
				made.asked = append(made.asked, q)
			}
		}
		h.lock.Unlock()
		return made, h.task.addFile(made, "item", data)
	}
	made, err := (&stepper{task: h.task, asset: "a pass"}).do(st)
	if err != nil || data != nil {
		return data, err
	}
	for _, q := range made.asked {
		h.ask(q.topic, q.name)
	}
	return h.task.bytesOf(made.files[0].file)
}

func (h *passHost) Run(name string, args []string, inputs map[string][]byte, outputs []string) ([][]byte, error) {
	h.ask(askProgram, name)
	program, err := h.task.tool(name, "")
	if err != nil {
		return nil, err
	}
	spec := process.Spec{Argv: append([]string{name}, args...), Program: program.disk, Outs: outputs}
	st := step{name: name, recipe: newRecipe("program of a pass"), heavy: true, quiet: true}
	st.recipe.addDigest("the program "+name, program.identity)
	st.recipe.addList("the command line", spec.Argv)
	st.recipe.addList("the list of outs", outputs)
	for _, path := range slices.Sorted(maps.Keys(inputs)) {
		input := process.Input{Path: path, Digest: digest.Of(inputs[path])}
		input.Write = func(w io.Writer) error { _, err := w.Write(inputs[path]); return err }
		spec.Inputs = append(spec.Inputs, input)
		st.recipe.addDigest(path, input.Digest)
	}
	st.run = func(*result) (*result, error) {
		made := &result{}
		_, err := h.task.runProgram(spec, []tool{program}, nil, made)
		return made, err
	}
	made, err := (&stepper{task: h.task, asset: "a pass"}).do(st)
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(made.files))
	for i, out := range made.files {
		if contents[i], err = h.task.bytesOf(out.file); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// jsonDigest returns a digest of plain data.
func jsonDigest[T any](value T) (digest.Digest, error) {
	hasher := digest.New()
	err := json.MarshalWrite(hasher, value, json.Deterministic(true))
	return hasher.Finish(), err
}

func encodeStrings(list []string) []byte {
	var w wire.Writer
	w.Strings(list)
	return w
}
