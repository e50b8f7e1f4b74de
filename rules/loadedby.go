package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/headless"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/rules/decl"
)

// A tracer finds the assets behind cooked paths, shipped or not.
type tracer struct {
	task     task
	products map[string]string // by cooked path, the labels of worlds and of asset()s
}

func (t task) tracer(c *catalog) (*tracer, error) {
	tr := &tracer{t, map[string]string{}}
	for _, label := range c.Products {
		target, err := t.target(label)
		if err != nil {
			return nil, err
		}
		if target.World == nil && target.Asset == nil {
			continue
		}
		// A target whose pipeline is wrong is reported by whatever cooks or checks it.
		if path, err := t.cookedPath(label); err == nil {
			tr.products[path] = label
		}
	}
	return tr, nil
}

// behind returns the asset that cooks to a path, or "". A pipeline changes only extensions, so a file lies in the same
// folder under the same stem.
func (tr *tracer) behind(path string) (string, error) {
	if label, ok := tr.products[path]; ok || !plainPath(path) {
		return label, nil
	}
	folder, base := names.Split(path)
	entries, err := tr.task.Get(graph.Key{Kind: folderKind, Name: folder})
	if err != nil {
		return "", err
	}
	stem, _, _ := strings.Cut(base, ".")
	for rest, data := range index.Index(body(entries)).Prefixed(stem) {
		if asset := names.Join(folder, stem+rest); (rest == "" || rest[0] == '.') && !decodeEntry(data).is(isFolder|ignored) {
			if cooked, err := tr.task.cookedPath(asset); err == nil && cooked == path {
				return asset, nil
			}
		}
	}
	// The cells of a partitioned world ship with it.
	if world, _, ok := strings.Cut(path, ".cells"); ok {
		return tr.behind(world + ".glb")
	}
	return "", nil
}

func (t task) readRecord(name string) (*headless.Record, error) {
	f, err := t.plainFile(name)
	if err != nil {
		return nil, err
	}
	data, err := t.bytesOf(f)
	if err != nil {
		return nil, err
	}
	return headless.ParseRecord(name, data)
}

// loadedBy returns the assets behind the paths that a rule's records ask for, and a warning for each path with none.
// If static, it passes over the paths in out folders, which only their commands can tell.
func (t task) loadedBy(c *catalog, rule decl.Target, static bool) (assets, warnings []string, err error) {
	tr, err := t.tracer(c)
	if err != nil {
		return nil, nil, err
	}
	var errs []error
	for _, name := range rule.CookRule.LoadedBy {
		record, err := t.readRecord(name)
		if errs = append(errs, err); err != nil {
			continue
		}
		for _, path := range record.Paths() {
			if static && c.outFolder(path) != "" {
				continue
			}
			asset, err := tr.behind(path)
			if errs = append(errs, err); asset != "" {
				assets = append(assets, asset)
			} else if err == nil && !names.Under(path, gltf.ImageFolder) { // those ship with the models that show them
				warnings = append(warnings, (&diag.Error{Pos: rule.Pos, Message: fmt.Sprintf("%s loads %s, but no asset cooks to that path", name, path),
					Help: "if the asset was renamed or removed, record the run again"}).Error())
			}
		}
	}
	return assets, warnings, errors.Join(errs...)
}

// addLoadedBy gives the static rulebook of a cook of some targets what records load. What is wrong with a record is
// left for a whole cook to report.
func (t task) addLoadedBy(c *catalog, book *rulebook) {
	for i, rule := range book.Rules {
		target, err := t.target(rule.Label)
		if err != nil || target.CookRule.LoadedBy == nil {
			continue
		}
		if includes := book.includes(target.CookRule.Include); includes || rule.Chunk != "" {
			book.Rules[i].Soft, _, _ = t.loadedBy(c, target, true)
		}
	}
}

// loaded returns the assets that the including rules list through records.
func (s *solution) loaded() map[string]bool {
	loaded := map[string]bool{}
	for _, rule := range s.rules {
		for _, asset := range rule.Soft {
			loaded[asset] = loaded[asset] || rule.Include != "" && !s.Excluded(asset)
		}
	}
	return loaded
}
