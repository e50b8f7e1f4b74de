package rules

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules/decl"
)

// A View is a cook set to ask questions of. It is valid only inside the call that it was given to.
type View struct {
	Config   decl.Config
	Set      *cookrule.Set
	Warnings []string
	// Err is why a cook would fail, if it would. The set then lacks whatever only the failed assets reference.
	Err error

	task   task
	solved *solution
}

// Inspect works out the request's cook set, which may run steps but writes no output, and hands it to look. It calls
// look again if a source is saved or a blob is lost meanwhile, so look should print nothing itself. It returns the
// warnings about the request's servers.
func (e *Engine) Inspect(ctx context.Context, request Request, look func(*View) error) (notices []string, err error) {
	counts := &tally{}
	err = e.serve(ctx, request, counts, func(s *session) error {
		v, err := s.settleSet(true)
		solved := s.solved.Load()
		if solved == nil || retryable(err) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		return s.run(func(t task) error { return look(&View{s.config, solved.Set, v.warnings, err, t, solved}) })
	})
	return counts.notices, err
}

// Manifest returns what a cook would publish.
func (v *View) Manifest() (*manifest.Manifest, error) { return v.task.release(v.solved) }

// Content writes a file of the manifest, and checks it against its digest. It may be called in parallel.
func (v *View) Content(f manifest.File, w io.Writer) error { return v.task.content(f, w) }

// Assets returns every asset of the project that a tree lists, shipped or not, sorted. No command runs for it.
func (v *View) Assets() ([]string, error) {
	x := expansion{task: v.task, static: true}
	err := x.add([]string{"//..."})
	return sortedSet(append(x.assets, v.Set.Members...)), err
}

// Resolve returns the assets that a path, label or tree stands for. The cooked path of a member stands for it too.
func (v *View) Resolve(name string) ([]string, error) {
	if v.Set.Has(name) {
		return []string{name}, nil
	}
	assets, err := v.task.expand(name)
	if err == nil || strings.HasPrefix(name, "//") {
		return assets, err
	}
	if release, releaseErr := v.Manifest(); releaseErr == nil && release.Find(name) != nil {
		return []string{release.Find(name).Asset}, nil
	}
	return nil, err
}

// A StepReport is the report of one pass on one asset.
type StepReport struct {
	Asset string `json:"asset"`
	Step  string `json:"step"`
	passes.Report
}

// Reports returns what each pass of a member said when it ran, in order.
func (v *View) Reports(asset string) []StepReport { return v.task.reports(asset) }

// reports begins with those of the models that an asset places, whose passes ran first.
func (t task) reports(asset string) (reports []StepReport) {
	p, _ := t.lastProduct(asset)
	for _, placed := range embeddedBy(p.edges) {
		if passes.IsModel(placed) || names.IsLabel(placed) {
			reports = append(reports, t.reportsOf(modelKind, placed)...)
		}
	}
	return append(reports, t.reportsOf(productKind, asset)...)
}

func (t task) reportsOf(kind graph.Kind, asset string) (reports []StepReport) {
	value := t.Last(graph.Key{Kind: kind, Name: asset})
	if len(value) == 0 {
		return nil
	}
	for _, step := range decodeTrail(wire.NewReader(body(value))) {
		if slices.Contains([]string{"scan", "link", "read", "write", "build"}, step.name) {
			continue
		}
		report := StepReport{Asset: asset, Step: step.name}
		if found := t.lookUp(step.key, false); found != nil && json.Unmarshal(found.report, &report.Report) == nil {
			reports = append(reports, report)
		}
	}
	return reports
}

// Config returns the level and profile that a request for one would use, and all the levels.
func (e *Engine) Config(ctx context.Context, asked decl.Config) (config decl.Config, levels []string, err error) {
	err = e.serve(ctx, Request{Config: asked}, &tally{}, func(s *session) error {
		config = s.config
		return s.run(func(t task) (err error) { levels, err = t.setting(levelsSetting); return err })
	})
	return config, levels, err
}
