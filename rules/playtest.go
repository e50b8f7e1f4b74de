package rules

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/galley/galley/headless"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/rules/decl"
)

// playtestVersion changes whenever the same run would give another verdict, trace or record.
const playtestVersion = "1"

const askCooked = "the cooked file"

// A Played is the result of one playtest. One that failed has the trace and the record up to its failure.
type Played struct {
	Label      string
	Frames     int
	PeakMemory int64
	Trace      []string
	Record     []byte
	Source     string // the name of the record that it played, if any
	Cached     bool
	Duration   time.Duration
	Err        error
}

// Test cooks the level's whole set, and then runs the playtests that the request's targets name, or all of them. Its
// error is one that kept them from running.
func (e *Engine) Test(ctx context.Context, request Request) (outcome *Outcome, played []Played, err error) {
	chosen := request.Targets
	request.Targets = nil
	outcome, err = e.cookThen(ctx, request, func(s *session) error {
		if s.solved.Load() == nil {
			if _, err := s.settleSet(true); err != nil {
				return err
			}
		}
		return s.run(func(t task) (err error) { played, err = t.playAll(s.solved.Load(), chosen); return err })
	})
	return outcome, played, err
}

func (t task) playAll(solved *solution, chosen []string) ([]Played, error) {
	labels, err := choosePlaytests(solved.catalog.Playtests, chosen)
	if err != nil {
		return nil, err
	}
	release, err := t.release(solved)
	if err != nil {
		return nil, err
	}
	played := make([]Played, len(labels))
	err = t.Each(len(labels), func(i int) error {
		start := time.Now()
		p := &player{task: t, solved: solved, release: release, Played: Played{Label: labels[i], Cached: true}}
		p.Err = t.blame(p.Label, p.play())
		p.Duration = time.Since(start)
		if played[i] = p.Played; retryable(p.Err) {
			return p.Err
		}
		return nil
	})
	return played, err
}

func choosePlaytests(all, chosen []string) ([]string, error) {
	if chosen == nil {
		return sortedSet(slices.Clone(all)), nil
	}
	var labels []string
	for _, name := range chosen {
		before := len(labels)
		for _, label := range all {
			if folder, tree := names.Tree(name); label == name || tree && names.Under(names.Folder(label), folder) {
				labels = append(labels, label)
			}
		}
		if len(labels) == before {
			return nil, &diag.Error{Message: name + " names no playtest",
				Help: cmp.Or(diag.DidYouMean(name, all), `name one by its label, as in ":smoke"`)}
		}
	}
	return sortedSet(labels), nil
}

// A player runs one playtest. It is the layer that the run mounts: what the cook shipped, and nothing else that the
// output folder may hold.
type player struct {
	Played
	task    task
	solved  *solution
	release *manifest.Manifest
	asked   []question

	declared decl.Playtest
	plugins  []decl.Target
	profile  decl.Profile
}

func (p *player) ReadFile(path string) ([]byte, error) {
	p.asked = append(p.asked, question{askCooked, path})
	var content bytes.Buffer
	f := p.release.Find(path)
	switch {
	case path == manifest.Name:
		err := p.release.Write(&content)
		return content.Bytes(), err
	case f == nil:
		return nil, fs.ErrNotExist
	case f.Size > headless.MaxFileSize:
		return nil, fmt.Errorf("it holds %d bytes, and the limit is %d", f.Size, headless.MaxFileSize)
	}
	content.Grow(int(f.Size))
	err := p.task.content(*f, &content)
	return content.Bytes(), err
}

func (p *player) answer(q question) (string, error) {
	if q.name == manifest.Name {
		sum, err := jsonDigest(p.release)
		return string(sum[:]), err
	} else if f := p.release.Find(q.name); f != nil {
		return string(f.Digest[:]), nil
	}
	return "", nil
}

// declare reads the playtest, with its world as a cooked path, and its plugins.
func (p *player) declare() error {
	t := p.task
	target, err := t.target(p.Label)
	project, projectErr := t.project()
	if err = errors.Join(err, projectErr); err != nil {
		return err
	}
	if p.declared, p.profile = *target.Playtest, project.Profile(t.config.Profile); p.declared.World != "" {
		link, err := t.link(p.declared.World, false)
		if p.declared.World = link.Path; err != nil {
			return err
		}
	}
	for _, label := range slices.Concat(project.Plugins, p.declared.Plugins) {
		plugin, err := t.target(label)
		if err != nil {
			return err
		} else if plugin.Plugin == nil {
			return fmt.Errorf("%s is not a plugin", label)
		}
		if !slices.ContainsFunc(p.plugins, func(other decl.Target) bool { return other.Label == label }) {
			p.plugins = append(p.plugins, decl.Target{Label: label, Plugin: plugin.Plugin})
		}
	}
	return nil
}

func (p *player) play() error {
	if err := p.declare(); err != nil {
		return err
	}
	p.Source = p.declared.Record
	r := newRecipe(strings.Join([]string{"playtest", playtestVersion, gltf.Version, raster.Version, state.Pass().Version}, " "))
	declared, declaredErr := jsonDigest(p.declared)
	plugins, pluginsErr := jsonDigest(p.plugins)
	facts, factsErr := jsonDigest(p.profile.Facts)
	r.addDigest("its declaration", declared)
	r.addDigest("its plugins", plugins)
	r.addDigest("the profile's facts", facts)
	if p.declared.Record != "" {
		record, err := p.task.plainFile(p.declared.Record)
		if r.addDigest("its record", record.digest); err != nil {
			return err
		}
	}
	if err := errors.Join(declaredErr, pluginsErr, factsErr); err != nil {
		return err
	}
	made, err := (&stepper{task: p.task, asset: p.Label}).do(step{name: "playtest", recipe: r, heavy: true, answer: p.answer, run: p.run})
	if err != nil || !p.Cached {
		return err
	}
	data, err := p.task.bytesOf(made.files[0].file)
	stored := wire.NewReader(data)
	p.Frames, p.PeakMemory, p.Trace, p.Record = stored.Int(), int64(stored.Uint()), stored.Strings(), stored.Bytes()
	return err
}

func (p *player) run(*result) (*result, error) {
	p.Cached = false
	options, frames := headless.Options{Layers: []headless.Layer{p}, Facts: p.profile.Facts}, 1
	config, err := p.loopConfig()
	if err == nil && p.declared.Record != "" {
		if options.Record, err = p.task.readRecord(p.declared.Record); err == nil {
			frames = len(options.Record.Frames)
		}
	}
	if err != nil {
		return nil, err
	}
	backend := headless.NewBackend(options)
	loop, err := headless.NewLoop(backend, config)
	if err != nil {
		return nil, p.explain(err)
	}
	failure := loop.Run(p.task.ctx, cmp.Or(p.declared.Frames, frames))
	p.Frames, p.PeakMemory, p.Trace = loop.Frame.Number, backend.Memory().Stats().Peak, loop.Trace()
	if p.Record, err = loop.Record().Encode(); failure != nil || err != nil {
		return nil, errors.Join(p.explain(failure), err)
	}
	var w wire.Writer
	w.Int(p.Frames)
	w.Uint(uint64(p.PeakMemory))
	w.Strings(p.Trace)
	w.Bytes(p.Record)
	slices.SortFunc(p.asked, func(a, b question) int { return strings.Compare(a.name, b.name) })
	made := &result{asked: slices.Compact(p.asked)}
	return made, p.task.addFile(made, "run", w)
}

func (p *player) loopConfig() (config headless.Config, err error) {
	var errs []error
	systems := func(label string, declared []decl.System) []headless.System {
		if len(declared) == 0 {
			return nil
		}
		scripts, err := p.task.scriptsOf(label)
		if errs = append(errs, err); err != nil {
			return nil
		}
		return scripts.Systems(p.task.ctx, label)
	}
	phases := func(declared []decl.Phase, kindless bool) (list []headless.Phase) {
		for _, phase := range declared {
			if phase.Kind != "" || kindless {
				list = append(list, headless.Phase{Name: phase.Name, Kind: headless.PhaseKind(phase.Kind), After: phase.After, Before: phase.Before})
			}
		}
		return list
	}
	d := p.declared
	config = headless.Config{Name: p.Label, World: d.World, MaxMemory: d.MaxMemory, Phases: phases(d.Phases, true), Systems: systems(p.Label, d.Systems)}
	for _, target := range p.plugins {
		// A phase with no kind is a pipeline's, unless its plugin has only systems.
		plugin := target.Plugin
		config.Plugins = append(config.Plugins, headless.Plugin{Name: target.Label, Requires: plugin.Requires,
			Phases: phases(plugin.Phases, len(plugin.Steps) == 0 && len(plugin.Systems) > 0), Systems: systems(target.Label, plugin.Systems)})
	}
	return config, errors.Join(errs...)
}
