package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
)

// A catalog is the summaries of all packages, merged. Any BUILD file may claim or generate a file anywhere, so nothing
// about a file is known without it.
type catalog struct {
	summary
	Packages   []string              `json:",omitempty"` // the folders that have a BUILD file
	Placers    map[string][]string   `json:",omitempty"` // by folder, the packages with placements in it
	Subfolders map[string][]string   `json:",omitempty"` // by folder, those below it that hold something generated
	Claimed    map[string][]labelled `json:",omitempty"` // by folder, the generated files claimed through a label
	Trees      []labelled            `json:",omitempty"` // folders claimed whole
}

func (t task) packageFolders() ([]string, error) {
	var found []string
	for level := []string{""}; len(level) > 0; {
		shapes, err := t.Shapes(keysOf(listingKind, level))
		if err != nil {
			return nil, err
		}
		var next []string
		for i, shape := range shapes {
			r := shapeOf(shape)
			if r.String() != "" {
				found = append(found, level[i])
			}
			for _, name := range r.Strings() {
				next = append(next, names.Join(level[i], name))
			}
		}
		level = next
	}
	slices.Sort(found)
	return found, nil
}

func computeCatalog(t task, _ string) (graph.Value, error) {
	folders, err := t.packageFolders()
	if err != nil {
		return graph.Value{}, err
	}
	shapes, err := t.Shapes(keysOf(packageKind, folders))
	if err != nil {
		return graph.Value{}, err
	}
	c := catalog{Packages: folders, Placers: map[string][]string{}, Subfolders: map[string][]string{}, Claimed: map[string][]labelled{}}
	generated := map[string]bool{}
	var errs []error
	for i, shape := range shapes {
		var s summary
		if err := json.Unmarshal(shapeOf(shape).Rest(), &s); err != nil {
			return graph.Value{}, err
		}
		for _, folder := range s.Folders {
			c.Placers[folder] = append(c.Placers[folder], folders[i])
		}
		for _, out := range s.OutFolders {
			s.Generates = append(s.Generates, out.Name)
		}
		for _, folder := range s.Generates {
			for ; folder != "" && !generated[folder]; folder = names.Folder(folder) {
				generated[folder] = true
				parent, name := names.Split(folder)
				c.Subfolders[parent] = append(c.Subfolders[parent], name)
			}
		}
		for _, claim := range s.Claims {
			errs = append(errs, t.blame(claim.Label, c.addClaim(t, claim)))
		}
		c.merge(s)
	}
	for i, a := range c.OutFolders {
		for _, b := range c.OutFolders[:i] {
			if names.Under(a.Name, b.Name) || names.Under(b.Name, a.Name) {
				errs = append(errs, fmt.Errorf("the out folders %s/ of %s and %s/ of %s overlap", b.Name, t.describe(b.Label), a.Name, t.describe(a.Label)))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return graph.Value{}, err
	}
	slices.Sort(c.Tools)
	c.Tools = slices.Compact(c.Tools)
	return jsonValue(c)
}

func (c *catalog) merge(s summary) {
	c.OutFolders = append(c.OutFolders, s.OutFolders...)
	c.Products = append(c.Products, s.Products...)
	c.Tools = append(c.Tools, s.Tools...)
	c.Scanners = append(c.Scanners, s.Scanners...)
	c.Rules = append(c.Rules, s.Rules...)
	c.Chunks = append(c.Chunks, s.Chunks...)
	c.Playtests = append(c.Playtests, s.Playtests...)
	c.Warnings = append(c.Warnings, s.Warnings...)
}

func (c *catalog) addClaim(t task, claim labelled) error {
	if folder, ok := names.Tree(claim.Name); ok {
		c.Trees = append(c.Trees, labelled{folder, claim.Label})
		return nil
	}
	target, err := t.target(claim.Name)
	if err != nil {
		return err
	}
	if target.Command == nil && target.Atlas == nil {
		return &diag.Error{
			Message: fmt.Sprintf("assets() takes files, and %s generates none", claim.Name),
			Help:    "name a command or an atlas, or give that target the pipeline itself",
		}
	}
	for _, out := range outsOf(target) {
		if folder, ok := strings.CutSuffix(out, "/"); ok {
			c.Trees = append(c.Trees, labelled{folder, claim.Label})
		} else {
			folder, name := names.Split(out)
			c.Claimed[folder] = append(c.Claimed[folder], labelled{name, claim.Label})
		}
	}
	return nil
}

func (t task) catalog() (*catalog, error) {
	value, err := t.Get(graph.Key{Kind: catalogKind})
	if err != nil {
		return nil, err
	}
	return t.catalogs.get("", func() (c *catalog, err error) { return c, json.Unmarshal(value, &c) })
}

// computeDeclarations fails on what is wrong with the files that BUILD files claim or generate, whether or not those
// ship: a slip there would otherwise leave a file silently uncooked.
func computeDeclarations(t task, _ string) (graph.Value, error) {
	c, err := t.catalog()
	if err != nil {
		return graph.Value{}, err
	}
	folders := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Placers)), func(folder string) bool { return c.outFolder(folder) != "" })
	shapes, err := t.Shapes(keysOf(folderKind, folders))
	errs := []error{err}
	for _, shape := range shapes {
		for _, fault := range wire.ReadList(shapeOf(shape), decodeLabelled) {
			_, err := t.find(fault.Name)
			errs = append(errs, t.blame(fault.Label, err))
		}
	}
	for _, tree := range c.Trees {
		if c.outFolder(tree.Name) == "" {
			errs = append(errs, t.blame(tree.Label, t.checkFolder(tree.Name)))
		}
	}
	for _, parent := range slices.Sorted(maps.Keys(c.Subfolders)) {
		for _, name := range c.Subfolders[parent] {
			path := names.Join(parent, name)
			if e, exists, _ := t.listed(path); exists && !e.is(isFolder|ignored) && c.outFolder(path) == "" {
				errs = append(errs, fmt.Errorf("%s is a file, but a target generates files in a folder of that name; rename the file or the out", path))
			}
		}
	}
	for _, out := range c.OutFolders {
		if _, exists, _ := t.listed(out.Name); exists {
			errs = append(errs, t.blame(out.Label, fmt.Errorf("%s is an out folder, but the project already has something there; remove it, or rename the out", out.Name)))
		}
	}
	return graph.Value{}, errors.Join(errs...)
}

func decodeLabelled(r *wire.Reader) labelled { return labelled{r.String(), r.String()} }

// outFolder returns the label of the command whose out folder holds a path, if one does.
func (c *catalog) outFolder(path string) string {
	for _, out := range c.OutFolders {
		if names.Under(path, out.Name) {
			return out.Label
		}
	}
	return ""
}
