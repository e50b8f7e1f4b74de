package rules

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// FarmCommand is the subcommand by which a worker of a build farm runs a pass. Its one argument is for RunFarmPass.
const FarmCommand = "farm-pass"

// On the worker, blobs are files named by their digest. The result is a stored result's data.
const (
	farmProgram = "galley"
	farmInputs  = "in/"
	farmOutputs = "out/"
	farmResult  = "result"
)

// A farmPass is one run of a built-in pass.
type farmPass struct {
	Pass    string
	Key     []byte // of the step; the binary on disk may have been replaced by one whose pass has another version
	Options map[string]string
	Path    string // of the file; empty for a world
	Input   digest.Digest
}

// passOnFarm runs a heavy built-in pass on the farm, with this very binary, on the world or file in hand. It returns
// nil if the pass should run here, as it must if it asks about anything but its input.
func (c *chain) passOnFarm(pass *passes.Step) *result {
	origin := c.pipeline.origins[pass]
	if !c.remote.Executes() || !pass.Pass.Heavy || origin.Binary != "" || origin.Target.Label != "" {
		return nil
	}
	request := farmPass{pass.Pass.Name, []byte(pass.Key()), origin.Options, c.path, c.file.digest}
	if c.isWorld {
		request.Path, request.Input = "", c.root
	}
	inputs, large := c.inHand()
	if !large {
		return nil
	}
	spec := process.Spec{Program: farmProgram, Outs: []string{farmResult, farmOutputs}}
	for _, f := range inputs {
		spec.Inputs = append(spec.Inputs, process.Input{Path: farmInputs + f.digest.String(), Digest: f.digest,
			Write: func(w io.Writer) error { return c.copyTo(w, f) }})
	}
	program, programErr := os.Executable()
	binary, found, binaryErr := c.diskFile(filepath.ToSlash(program))
	argument, err := json.Marshal(request, json.Deterministic(true))
	if !found || errors.Join(programErr, binaryErr, err) != nil {
		return nil
	}
	spec.Argv = []string{farmProgram, FarmCommand, string(argument)}
	spec.Inputs = append(spec.Inputs, process.Input{Path: farmProgram, Source: program, Digest: binary.digest, Executable: true})
	var ran result
	if _, err := c.runOnFarm(spec, nil, &ran); err != nil {
		return nil
	}
	data, err := c.blob(ran.files[0].digest)
	made := decodeResult(cache.Key{}, cache.Result{Data: data})
	if err != nil || made == nil || c.isWorld == made.world.IsZero() || !c.isWorld && len(made.files) != 1 {
		return nil
	}
	return made
}

// RunFarmPass runs a pass on the worker of a build farm, in the working folder.
func RunFarmPass(ctx context.Context, registry *passes.Registry, argument string) error {
	var request farmPass
	if err := json.Unmarshal([]byte(argument), &request); err != nil {
		return err
	}
	pass, err := registry.Bind(request.Pass, request.Options)
	if err != nil {
		return err
	} else if pass.Key() != string(request.Key) {
		return errors.New("this binary has another version of the pass")
	}
	made, host := &result{}, &farmHost{}
	settings := map[string]string{"threads": strconv.Itoa(runtime.NumCPU())}
	var report *passes.Report
	if request.Path == "" {
		var w *world.World
		if w, err = world.Load(request.Input, host); err == nil {
			report, err = pass.RunWorld(ctx, w, host, settings)
		}
		if err == nil {
			made.world, _, err = w.Save(host)
		}
	} else {
		var data []byte
		if data, err = host.Get(request.Input); err == nil {
			data, report, err = pass.RunFile(ctx, request.Path, data, host, settings)
		}
		made.files = []output{{"file", file{digest: digest.Of(data), size: int64(len(data))}}}
		err = errors.Join(err, host.Put(made.files[0].digest, data))
	}
	if host.asked.Load() {
		return errNeedsProject
	} else if err != nil {
		return err
	}
	return errors.Join(made.setReport(report), os.WriteFile(farmResult, made.encode().Data, 0o666))
}

var errNeedsProject = errors.New("the pass needs more of the project than its input")

// A farmHost is the store and the host of a pass on a worker. It has no answer to any question.
type farmHost struct{ asked atomic.Bool }

func (*farmHost) Get(d digest.Digest) ([]byte, error) {
	if data, err := os.ReadFile(farmInputs + d.String()); err == nil {
		return data, nil
	}
	return os.ReadFile(farmOutputs + d.String())
}

func (*farmHost) Put(d digest.Digest, data []byte) error {
	return os.WriteFile(farmOutputs+d.String(), data, 0o666)
}

func (h *farmHost) refuse() error     { h.asked.Store(true); return errNeedsProject }
func (h *farmHost) unknown() []string { h.asked.Store(true); return []string{""} }

func (h *farmHost) ReadFile(string) ([]byte, error)    { return nil, h.refuse() }
func (h *farmHost) Model(string) (*world.World, error) { return nil, h.refuse() }
func (h *farmHost) Level() string                      { return h.unknown()[0] }
func (h *farmHost) Levels() []string                   { return h.unknown() }
func (h *farmHost) Profiles() []string                 { return h.unknown() }
func (h *farmHost) AllProfiles() []string              { return h.unknown() }

func (h *farmHost) Run(string, []string, map[string][]byte, []string) ([][]byte, error) {
	return nil, h.refuse()
}

func (*farmHost) Memo(_ string, compute func() ([]byte, error)) ([]byte, error) { return compute() }

func (*farmHost) Each(n int, do func(i int) error) error {
	errs := make([]error, n)
	var all errgroup.Group
	all.SetLimit(runtime.NumCPU())
	for i := range n {
		all.Go(func() error { errs[i] = do(i); return nil })
	}
	return cmp.Or(append(errs, all.Wait())...)
}
