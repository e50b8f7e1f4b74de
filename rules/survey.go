package rules

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/report"
)

func (v *View) unreached(asset string) bool {
	verdict, _ := v.Set.Verdict(asset)
	return verdict == cookrule.Unreached
}

// withoutTools returns the assets, less the files that only serve as commands' tools or playtests' records: the
// cook set never reaches those, yet they are in use.
func (v *View) withoutTools() ([]string, error) {
	assets, err := v.Assets()
	tools, toolsErr := v.task.ingredients(v.solved.catalog, nil)
	if err = errors.Join(err, toolsErr); err != nil {
		return nil, err
	}
	for _, label := range v.solved.catalog.Playtests {
		target, err := v.task.target(label)
		if err != nil {
			return nil, err
		}
		tools[target.Playtest.Record] = true
	}
	return slices.DeleteFunc(assets, func(asset string) bool { return tools[asset] && v.unreached(asset) }), nil
}

// Unused returns the assets that no rule includes or excludes, and that nothing shipped references or holds.
func (v *View) Unused() ([]string, error) {
	assets, err := v.withoutTools()
	return slices.DeleteFunc(assets, func(asset string) bool { return !v.unreached(asset) }), err
}

// Survey gathers what a report shows. The timeline is the steps of an earlier cook; with none, those that this view
// took stand in. other is the release to compare with, or nil. Images can be read only while the view is valid.
func (v *View) Survey(timeline []Ran, other *manifest.Manifest) (*report.Data, error) {
	release, err := v.Manifest()
	all, listErr := v.withoutTools()
	if err = errors.Join(err, listErr); err != nil {
		return nil, err
	}
	data := &report.Data{
		Project: filepath.Base(v.task.root), Profile: v.Config.Profile, Level: v.Config.Level,
		Assets: v.surveyAssets(all, release, other), Steps: v.surveySteps(timeline),
		Read: func(a *report.Asset) ([]byte, error) {
			var content bytes.Buffer
			err := v.Content(*release.Find(a.Path), &content)
			return content.Bytes(), err
		},
	}
	limits := map[string]int64{}
	for _, b := range v.solved.budgets {
		limits[b.chunk] = b.limit
	}
	data.Budget = limits[""]
	for _, chunk := range v.solved.chunks {
		data.Chunks = append(data.Chunks, report.Chunk{Name: chunk.Name, Parents: chunk.Parents, Budget: limits[chunk.Name]})
	}
	return data, nil
}

func reportKind(kind cookrule.Kind) report.Kind {
	return [...]report.Kind{cookrule.Hard: report.Hard, cookrule.Soft: report.Soft, cookrule.Embed: report.Embed}[kind]
}

func (v *View) surveyAssets(all []string, release, other *manifest.Manifest) []report.Asset {
	assets, index := make([]report.Asset, 0, len(all)), make(map[string]int, len(all))
	ruleTexts := map[*cookrule.Rule]string{nil: ""}
	row := func(name string) *report.Asset {
		if i, known := index[name]; known {
			return &assets[i]
		}
		verdict, rule := v.Set.Verdict(name)
		if _, known := ruleTexts[rule]; !known {
			ruleTexts[rule] = rule.String()
		}
		index[name], assets = len(assets), append(assets, v.surveyAsset(name, verdict, ruleTexts[rule]))
		return &assets[len(assets)-1]
	}
	for _, name := range all {
		row(name)
	}
	for i := range len(assets) {
		for _, ref := range assets[i].Refs {
			row(ref.Asset) // a file of an out folder, or one that no tree lists
		}
	}
	// An asset's row is its own file. Each further file, such as a cell of a world, has a row under its path.
	extras := extraFiles(release)
	maps.Copy(extras, extraFiles(other))
	rowOf := func(f *manifest.File, m *manifest.Manifest) *report.Asset {
		if !extras[f] {
			return row(f.Asset)
		}
		owner := *row(f.Asset)
		a := row(f.Path)
		if m == release {
			a.Rule, a.From = owner.Rule, report.Ref{Asset: f.Asset}
			row(f.Asset).Refs = append(owner.Refs, report.Ref{Asset: f.Path})
		}
		return a
	}
	for i := range release.Files {
		f := &release.Files[i]
		a := rowOf(f, release)
		a.Status, a.Path, a.Size, a.Chunks = report.Ships, f.Path, f.Size, f.Chunks
	}
	for i := 0; other != nil && i < len(other.Files); i++ {
		f := &other.Files[i]
		a := rowOf(f, other)
		here := release.Find(a.Path)
		a.Other = &report.Output{Size: f.Size, Same: here != nil && here.SameContent(f)}
	}
	return assets
}

// extraFiles returns the files that another file of the same asset references. The manifest may be nil.
func extraFiles(m *manifest.Manifest) map[*manifest.File]bool {
	extras := map[*manifest.File]bool{}
	for i := 0; m != nil && i < len(m.Files); i++ {
		for _, ref := range m.Files[i].Refs {
			if f := m.Find(ref); f != nil && f != &m.Files[i] && f.Asset == m.Files[i].Asset {
				extras[f] = true
			}
		}
	}
	return extras
}

func (v *View) surveyAsset(name string, verdict cookrule.Verdict, rule string) report.Asset {
	a := report.Asset{Name: name, Rule: rule}
	switch verdict {
	case cookrule.Embedded:
		a.Status = report.Embedded
	case cookrule.Excluded:
		a.Status = report.Excluded
	case cookrule.Unreached:
		a.Status = report.Unused
	}
	if use, ok := v.Set.WantedBy(name); ok {
		a.From = report.Ref{Asset: use.User, Kind: reportKind(use.Kind), Via: use.Via}
	}
	for _, edge := range v.Set.Edges(name) {
		a.Refs = append(a.Refs, report.Ref{Asset: edge.Target, Kind: reportKind(edge.Kind), Via: edge.Via})
	}
	if _, stepped := slices.BinarySearch(v.solved.stepped, name); stepped {
		for _, step := range v.Reports(name) {
			a.Passes = append(a.Passes, report.Pass{Text: cmp.Or(step.Text, step.Step), Notes: step.Notes()})
		}
	}
	return a
}

func (v *View) surveySteps(timeline []Ran) []report.Step {
	if len(timeline) == 0 {
		timeline = v.task.ran
	}
	steps, waits := make([]report.Step, len(timeline)), map[string][]string{}
	for i, ran := range timeline {
		if _, known := waits[ran.Asset]; !known {
			waits[ran.Asset] = v.waitsFor(ran.Asset)
		}
		steps[i] = report.Step{Asset: ran.Asset, Name: ran.Step, Start: ran.Start, Duration: ran.Duration, After: waits[ran.Asset]}
	}
	return steps
}

// waitsFor returns the assets and commands whose steps come before those of an asset or a command.
func (v *View) waitsFor(name string) []string {
	inputs := append(embeddedBy(v.Set.Edges(name)), name)
	if value := v.task.Last(graph.Key{Kind: generatedKind, Name: name}); len(value) > 0 {
		inputs = decodeGenerated(value).embeds()
	}
	for _, input := range inputs {
		if names.IsLabel(input) {
			continue
		}
		// Opening an out folder could run its command.
		if maker := v.solved.catalog.outFolder(input); maker != "" {
			inputs = append(inputs, maker)
		} else if e, _, _ := v.task.entryAt(input); e.maker != "" {
			inputs = append(inputs, e.maker)
		}
	}
	return inputs
}
