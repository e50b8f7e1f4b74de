package rules

import (
	"errors"
	"slices"
	"strings"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
)

// A source is one input of a step, not yet read.
type source struct {
	path   string // where the step sees it
	cooked string // the asset whose cooked file it is; empty for the bytes at path
}

// inputsOf returns the files that srcs stand for, and the assets that are embedded in whatever reads them. A path means
// the file's own bytes, and a label what that target makes. self is the label of the reader, if it generates files.
func (t task) inputsOf(self string, srcs ...string) ([]output, []string, error) {
	sources, err := t.sourcesOf(self, srcs)
	if err != nil {
		return nil, nil, err
	}
	return t.fetch(sources)
}

func (t task) sourcesOf(self string, srcs []string) ([]source, error) {
	sources := make([]source, 0, len(srcs))
	var errs []error
	for _, name := range srcs {
		if !strings.HasPrefix(name, "//") {
			sources = append(sources, source{path: name})
			continue
		}
		expand := t.labelSources
		if _, tree := names.Tree(name); tree {
			expand = func(tree string) ([]source, error) { return t.treeSources(self, tree) }
		}
		more, err := expand(name)
		sources, errs = append(sources, more...), append(errs, err)
	}
	return sources, errors.Join(errs...)
}

func (t task) labelSources(label string) ([]source, error) {
	_, generates, err := t.namesOf(outsPrefix, label)
	if err != nil {
		return nil, err
	}
	assets, err := t.expand(label)
	sources := make([]source, len(assets))
	for i, asset := range assets {
		if sources[i].path = asset; !generates && err == nil {
			sources[i].cooked = asset
			sources[i].path, err = t.cookedPath(asset)
		}
	}
	return sources, err
}

// treeSources lists the files under a folder. If the reader generates files there itself, it gets the sources alone, or
// two such readers would each wait for the other.
func (t task) treeSources(self, tree string) ([]source, error) {
	top, _ := names.Tree(tree)
	kind := folderKind
	if self != "" {
		outs, _, err := t.namesOf(outsPrefix, self)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(outs, func(out string) bool { return names.Under(out, top) }) {
			kind = listingKind
		}
	}
	if err := t.checkFolder(top); err != nil {
		return nil, err
	}
	var sources []source
	err := t.walk(kind, top, func(path string, e entry) bool {
		if !e.is(isFolder) {
			sources = append(sources, source{path: path})
		}
		return true
	})
	slices.SortFunc(sources, func(a, b source) int { return strings.Compare(a.path, b.path) })
	return sources, err
}

// fetch makes or hashes sources, in parallel, and returns them with the assets that they hold.
func (t task) fetch(sources []source) ([]output, []string, error) {
	entries, keys := make([]entry, len(sources)), make([]graph.Key, len(sources))
	var errs []error
	for i, s := range sources {
		if keys[i] = (graph.Key{Kind: productKind, Name: s.cooked}); s.cooked == "" {
			var err error
			if entries[i], err = t.find(s.path); err != nil {
				errs = append(errs, err)
			}
			keys[i] = entries[i].key(s.path)
		}
	}
	if errs != nil || len(sources) == 0 {
		return nil, nil, errors.Join(errs...)
	}
	values, err := t.GetAll(keys)
	if err != nil {
		return nil, nil, err
	}
	files, embeds := make([]output, len(sources)), make([]string, 0, len(sources))
	opened := map[string]bool{}
	for i, s := range sources {
		files[i].path = s.path
		switch maker := entries[i].maker; {
		case s.cooked != "":
			p := decodeProduct(s.cooked, values[i])
			files[i].file, embeds = p.outputs[0].file, append(append(embeds, s.cooked), embeddedBy(p.edges)...)
		case maker != "":
			g := decodeGenerated(values[i])
			if files[i].file, embeds = g.file(s.path), append(embeds, s.path); !opened[maker] {
				opened[maker], embeds = true, append(embeds, g.embeds()...)
			}
		default:
			if files[i].file, err = sourceOf(s.path, keys[i].Name, values[i]); err != nil {
				errs = append(errs, err)
			}
			embeds = append(append(embeds, s.path), entries[i].aliases()...)
		}
	}
	return files, embeds, errors.Join(errs...)
}

// embeddedBy returns the targets of the edges that embed.
func embeddedBy(edges []cookrule.Edge) []string {
	var targets []string
	for _, edge := range edges {
		if edge.Kind == cookrule.Embed {
			targets = append(targets, edge.Target)
		}
	}
	return targets
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
