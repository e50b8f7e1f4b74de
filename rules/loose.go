package rules

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

// A looseHost answers passes outside any project. Names are paths from the top of the file system.
type looseHost struct {
	*passHost
	top    string
	config decl.Config
}

func (h looseHost) ReadFile(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(h.top, name))
}

func (h looseHost) Model(name string) (*world.World, error) {
	data, err := h.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return gltf.Read(name, data, h.ReadFile)
}

func (h looseHost) Level() string { return h.config.Level }

func (h looseHost) Levels() []string {
	return sortedSet([]string{"development", "production", h.config.Level})
}

func (h looseHost) Profiles() []string { return []string{h.config.Profile} }

func (h looseHost) AllProfiles() []string {
	return sortedSet([]string{decl.DefaultProfile, h.config.Profile})
}

// RunFile takes the file at an absolute path through some steps, with no project and no cache. A model comes out as one
// GLB file. It also returns the path that a cook would have given the result.
func RunFile(ctx context.Context, path string, steps []*passes.Step, config decl.Config) (data []byte, cooked string, reports []*passes.Report, err error) {
	if err := passes.DryRun(steps); err != nil {
		return nil, "", nil, err
	}
	e, err := Open(Options{Root: filepath.Dir(path), NoCache: true})
	if err != nil {
		return nil, "", nil, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	e.graph, e.clock = e.openGraph(false), stamp.NewClock(e.state)
	e.graph.Set(pathInput, []byte(os.Getenv("PATH")))
	s := &session{Engine: e, tally: &tally{}, ctx: ctx, request: Request{Jobs: runtime.NumCPU(), Observer: silent{}}}
	top := filepath.VolumeName(path) + string(filepath.Separator)
	r := looseRun{path: filepath.ToSlash(strings.TrimPrefix(path, top))}
	err = s.run(func(t task) error {
		r.host = looseHost{&passHost{task: t}, top, config}
		return r.run(steps)
	})
	return r.data, r.path, r.reports, err
}

// A looseRun has a file or a world in hand.
type looseRun struct {
	host    looseHost
	path    string
	data    []byte
	world   *world.World
	reports []*passes.Report
}

func (r *looseRun) run(steps []*passes.Step) (err error) {
	if r.data, err = r.host.ReadFile(r.path); err != nil {
		return err
	}
	t := r.host.task
	for _, step := range steps {
		var report *passes.Report
		if !step.OnWorld(r.path) {
			if err = r.toFile(); err == nil {
				r.data, report, err = step.RunFile(t.ctx, r.path, r.data, r.host, t.settings())
			}
		} else if !passes.IsModel(r.path) {
			err = notAModel(step, r.path)
		} else if err = r.toWorld(); err == nil {
			report, err = step.RunWorld(t.ctx, r.world, r.host, t.settings())
		}
		if err != nil {
			return err
		}
		r.path, r.reports = step.Path(r.path), append(r.reports, report)
	}
	if !passes.IsModel(r.path) {
		return nil
	}
	if err := r.toWorld(); err != nil {
		return err
	}
	return r.toFile()
}

func (r *looseRun) toWorld() (err error) {
	if r.world == nil {
		r.world, err = gltf.Read(r.path, r.data, r.host.ReadFile)
	}
	return err
}

func (r *looseRun) toFile() (err error) {
	if r.world == nil {
		return nil
	}
	if attached := r.world.Attached(); len(attached) > 0 {
		return fmt.Errorf("these passes make %d more files beside the model; cook it in a project instead", len(attached))
	}
	r.data, err = gltf.SelfContained(r.world, r.host.ReadFile)
	r.world, r.path = nil, asGLB(r.path)
	return err
}
