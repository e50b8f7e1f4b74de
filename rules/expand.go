package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
)

// An expansion turns paths, labels and trees into the assets that they stand for: paths of files, and labels of worlds
// and of asset()s.
type expansion struct {
	task task
	// static leaves out folders unopened, and lists them instead, so that no command runs.
	static  bool
	assets  []string
	folders []string
	trees   map[string]expansion // if not nil, those that this task has already walked
	opened  []string             // labels being expanded
}

// expand returns the assets that some names stand for, in the order given.
func (t task) expand(list ...string) ([]string, error) {
	x := expansion{task: t}
	err := x.add(list)
	return x.assets, err
}

// expandOne returns the one asset that a reference names.
func (t task) expandOne(name string) (string, error) {
	assets, err := t.expand(name)
	if err != nil {
		return "", err
	}
	if len(assets) == 2 && names.IsLabel(name) {
		if target, _ := t.target(name); target.Atlas != nil {
			return assets[0], nil
		}
	}
	if len(assets) != 1 {
		return "", fmt.Errorf("%s stands for %d files where one is wanted; name the file", name, len(assets))
	}
	return assets[0], nil
}

func (x *expansion) add(list []string) error {
	var errs []error
	for _, name := range list {
		var err error
		if folder, ok := names.Tree(name); ok && strings.HasPrefix(name, "//") {
			err = x.addKnownTree(folder)
		} else if names.IsLabel(name) {
			err = x.addLabel(name)
		} else {
			err = x.addPath(name)
		}
		if err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (x *expansion) addPath(path string) error {
	if x.static {
		if c, err := x.task.catalog(); err != nil || c.outFolder(path) != "" {
			x.assets = append(x.assets, path)
			return err
		}
	}
	_, ok, err := x.task.entryAt(path)
	if err == nil && !ok {
		return x.task.missing(folderKind, path)
	}
	x.assets = append(x.assets, path)
	return err
}

func (x *expansion) addLabel(label string) error {
	if outs, generates, err := x.task.namesOf(outsPrefix, label); generates || err != nil {
		for _, out := range outs {
			if folder, ok := strings.CutSuffix(out, "/"); !ok {
				x.assets = append(x.assets, out)
			} else if err := x.addOutFolder(label, folder); err != nil {
				return err
			}
		}
		return err
	}
	target, err := x.task.target(label)
	switch {
	case err != nil || slices.Contains(x.opened, label):
		return err
	case target.World != nil || target.Asset != nil:
		x.assets = append(x.assets, label)
		return nil
	case target.Assets == nil:
		return fmt.Errorf("%s makes no file, so it is not an asset", label)
	}
	x.opened = append(x.opened, label)
	defer func() { x.opened = x.opened[:len(x.opened)-1] }()
	srcs, _, err := x.task.namesOf(srcsPrefix, label)
	return errors.Join(err, at(target.Pos, x.add(srcs)))
}

func (x *expansion) addOutFolder(label, folder string) error {
	if x.static {
		x.folders = append(x.folders, folder)
		return nil
	}
	shape, err := x.task.shape(graph.Key{Kind: generatedKind, Name: label})
	for _, path := range shape.Strings() {
		if names.Under(path, folder) {
			x.assets = append(x.assets, path)
		}
	}
	return err
}

// addKnownTree spares a walk when many rules list the same tree.
func (x *expansion) addKnownTree(top string) error {
	tree, known := x.trees[top]
	if x.trees == nil || x.opened != nil {
		return x.addTree(top)
	} else if !known {
		tree = expansion{task: x.task, static: x.static}
		if err := tree.addTree(top); err != nil {
			return err
		}
		x.trees[top] = tree
	}
	x.assets, x.folders = append(x.assets, tree.assets...), append(x.folders, tree.folders...)
	return nil
}

func (x *expansion) addTree(top string) error {
	c, err := x.task.catalog()
	if err != nil {
		return err
	}
	if label := c.outFolder(top); label != "" {
		return x.addOutFolder(label, top)
	}
	if err := x.task.checkFolder(top); err != nil {
		return err
	}
	before, folders := len(x.assets), len(x.folders)
	var errs []error
	errs = append(errs, x.task.walk(folderKind, top, func(path string, e entry) bool {
		if !e.is(isFolder) {
			x.assets = append(x.assets, path)
		} else if label := c.outFolder(path); label != "" {
			errs = append(errs, x.addOutFolder(label, path))
			return false
		}
		return true
	}))
	for _, label := range c.Products {
		if names.Under(names.Folder(label), top) {
			errs = append(errs, x.addLabel(label))
		}
	}
	slices.Sort(x.assets[before:])
	x.assets = x.assets[:before+len(slices.Compact(x.assets[before:]))]
	if err := errors.Join(errs...); err != nil || len(x.assets) > before || len(x.folders) > folders || top == "" {
		return err
	}
	return fmt.Errorf("//%s/... matches nothing", top)
}
