package rules

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules/decl"
)

// Names that Galley reserves.
const (
	ProjectFile  = "PROJECT.galley"
	StateFolder  = ".galley"
	CookedFolder = "cooked"
	buildFile    = "BUILD"
	ownBuildFile = "BUILD.galley"
)

// computeListing lists the sources in a folder as the profile sees them: overlays merged, names normalised. Its shape
// is the name of its BUILD file and its subfolders.
func computeListing(t task, folder string) (graph.Value, error) {
	project, err := t.project()
	if err != nil {
		return graph.Value{}, err
	}
	layers, real, err := t.layersOf(folder, project)
	if err != nil {
		return graph.Value{}, err
	}
	reserved, err := t.Get(inputKey(reservedInput))
	if err != nil {
		return graph.Value{}, err
	}
	skipped := append(wire.NewReader(reserved).Strings(), StateFolder, CookedFolder)
	for _, profile := range project.Profiles {
		skipped = append(skipped, profile.Overlays...)
	}

	entries := map[string]entry{}
	for _, layer := range layers {
		found, exists, err := t.diskFolder(layer)
		if err != nil {
			return graph.Value{}, err
		}
		if !exists && folder == "" {
			return graph.Value{}, &diag.Error{Pos: diag.Pos{File: ProjectFile}, Message: fmt.Sprintf("the overlay folder %s does not exist", layer)}
		}
		if layer != "" && slices.ContainsFunc(found, marksForeignFolder) {
			continue
		}
		for _, item := range found {
			if real != "" && item.real == "" && layer == layers[0] {
				item.real = names.Join(real, names.Normal(item.name))
			}
			if onDisk := names.Join(layer, item.name); !slices.Contains(skipped, onDisk) && (item.folder || !t.isReport(onDisk)) {
				addEntry(entries, folder, onDisk, item, project.Ignore)
			}
		}
	}

	var build string
	var subfolders []string
	for name, e := range entries {
		switch {
		case e.is(ignored):
		case e.flags == isFolder:
			subfolders = append(subfolders, name)
		case !e.is(isFolder) && (name == ownBuildFile || name == buildFile && build == ""):
			build = name
		}
	}
	slices.Sort(subfolders)
	var shape wire.Writer
	shape.String(build)
	shape.Strings(subfolders)
	return shaped(shape, func(w *wire.Writer) { *w = appendEntries(*w, entries) }), nil
}

// marksForeignFolder reports whether an entry shows its folder to be one that Galley writes, or a project of its own.
func marksForeignFolder(e diskEntry) bool {
	return e.name == ProjectFile || e.name == packsMark || e.name == storeMark || publish.Marks(e.name)
}

// layersOf returns where a folder lies on disk and, if a symbolic link leads to the first of those, its other name.
func (t task) layersOf(folder string, project *decl.Project) ([]string, string, error) {
	if folder != "" {
		e, ok, err := t.listed(folder)
		if !ok || !e.is(isFolder) || e.is(ignored) {
			return nil, "", err
		}
		return e.places(folder), e.real, nil
	}
	if !slices.ContainsFunc(project.Profiles, func(p decl.Profile) bool { return len(p.Overlays) > 0 }) {
		return []string{""}, "", nil
	}
	profile, err := t.input(profileInput)
	overlays := project.Profile(profile).Overlays
	for _, overlay := range overlays {
		err = errors.Join(err, t.checkOverlay(overlay))
	}
	return append(overlays, ""), "", err
}

// checkOverlay refuses an overlay that is reached through a bad link, since no listing looks at the way to it.
func (t task) checkOverlay(overlay string) error {
	for way := overlay; way != ""; way = names.Folder(way) {
		parent, name := names.Split(way)
		found, _, err := t.diskFolder(parent)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(found, func(e diskEntry) bool { return e.name == name }); i >= 0 && found[i].problem != "" {
			return &diag.Error{Pos: diag.Pos{File: ProjectFile}, Message: fmt.Sprintf("the overlay %s cannot be used: %s %s", overlay, way, found[i].problem)}
		}
	}
	return nil
}

func addEntry(entries map[string]entry, folder, onDisk string, item diskEntry, ignore []string) {
	name := names.Normal(item.name)
	path := names.Join(folder, name)
	if earlier, taken := entries[name]; taken {
		places := earlier.places(path)
		if names.Folder(places[len(places)-1]) == names.Folder(onDisk) {
			earlier.problem = "exists twice, under two Unicode spellings of its name"
		} else if earlier.is(isFolder) && item.folder {
			earlier.disk = append(places, onDisk)
		}
		entries[name] = earlier
		return
	}
	e := entry{problem: item.problem, real: item.real}
	if onDisk != path {
		e.disk = []string{onDisk}
	}
	if !utf8.ValidString(name) {
		e.problem = "has a name that is not valid UTF-8"
	}
	if item.folder {
		e.flags |= isFolder
	}
	if name[0] == '.' || !item.folder && (isOwnFile(name) || isLitter(name)) {
		e.flags |= unlisted
	}
	if matches(ignore, path) || onDisk != path && matches(ignore, onDisk) {
		e.flags |= ignored | unlisted
	}
	entries[name] = e
}

func isOwnFile(name string) bool {
	return name == buildFile || name == ownBuildFile || name == ProjectFile || strings.HasSuffix(name, ".star")
}

// isLitter reports whether a name is that of an editor's backup or a file manager's note.
func isLitter(name string) bool {
	if revision, ok := strings.CutPrefix(names.Ext(name), ".blend"); ok && revision != "" && strings.Trim(revision, "0123456789@") == "" {
		return true
	}
	return strings.HasSuffix(name, "~") || name[0] == '#' && strings.HasSuffix(name, "#") || strings.HasSuffix(name, ".swp") ||
		strings.HasSuffix(name, "___jb_tmp___") || strings.HasSuffix(name, "___jb_old___") ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini")
}

// listed returns the source at a path, and whether there is one. It needs no BUILD file.
func (t task) listed(path string) (entry, bool, error) {
	folder, name := names.Split(path)
	value, err := t.Get(graph.Key{Kind: listingKind, Name: folder})
	e, ok := lookUp(index.Index(body(value)), name)
	return e, ok, err
}

// glob returns the sorted sources under a folder that match some include and no exclude.
func (t task) glob(folder string, include, exclude []string) ([]string, error) {
	var found []string
	err := t.walk(listingKind, folder, func(path string, e entry) bool {
		relative := strings.TrimPrefix(path[len(folder):], "/")
		if e.is(isFolder) {
			return slices.ContainsFunc(include, func(pattern string) bool { return reachesInto(pattern, relative) })
		}
		if matches(include, relative) && !matches(exclude, relative) {
			found = append(found, path)
		}
		return false
	})
	slices.Sort(found)
	return found, err
}

// matches reports whether some pattern matches a file. An upper-case extension also counts as the usual one, or an
// exclusion of *.png would let BOSS.PNG ship.
func matches(patterns []string, file string) bool {
	usual := file
	if ext := path.Ext(file); strings.ContainsFunc(ext, unicode.IsUpper) {
		usual = strings.TrimSuffix(file, ext) + names.Ext(file)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, file) || usual != file && doublestar.MatchUnvalidated(pattern, usual)
	})
}

// reachesInto reports whether a pattern could match something under a folder.
func reachesInto(pattern, folder string) bool {
	for part := range strings.SplitSeq(folder, "/") {
		first, rest, deeper := strings.Cut(pattern, "/")
		if first == "**" || strings.Count(first, "{") != strings.Count(first, "}") {
			return true
		}
		if !deeper || !doublestar.MatchUnvalidated(first, part) {
			return false
		}
		pattern = rest
	}
	return true
}

// walk visits the listed entries under a folder, level by level, and enters the folders for which visit says so.
func (t task) walk(kind graph.Kind, top string, visit func(path string, e entry) bool) error {
	for level := []string{top}; len(level) > 0; {
		values, err := t.GetAll(keysOf(kind, level))
		if err != nil {
			return err
		}
		var next []string
		for i, value := range values {
			for name, data := range index.Index(body(value)).Prefixed("") {
				if e, path := decodeEntry(data), names.Join(level[i], name); !e.is(unlisted) && visit(path, e) && e.is(isFolder) {
					next = append(next, path)
				}
			}
		}
		level = next
	}
	return nil
}

// missing explains that there is nothing at a path, with the nearest thing that there is.
func (t task) missing(kind graph.Kind, path string) error {
	problem := &diag.Error{Message: path + " does not exist"}
	real, exact := "", true
	for part := range strings.SplitSeq(path, "/") {
		value, err := t.Get(graph.Key{Kind: kind, Name: real})
		if err != nil {
			return err
		}
		entries := index.Index(body(value))
		if e, ok := lookUp(entries, part); ok && e.is(ignored) {
			return &diag.Error{Message: path + " is not an asset: project(ignore = …) matches it", Help: "move the file, or narrow the pattern in " + ProjectFile}
		} else if ok && e.problem != "" {
			return &diag.Error{Message: names.Join(real, part) + " " + e.problem}
		} else if ok {
			real = names.Join(real, part)
			continue
		}
		var candidates []string
		for name := range entries.Prefixed("") {
			candidates = append(candidates, name)
		}
		near := diag.Nearest(part, candidates)
		if len(near) == 0 || !strings.EqualFold(part, near[0]) {
			problem.Help = t.meant(kind, real, strings.TrimPrefix(path, real+"/"))
		}
		if len(near) == 0 || problem.Help != "" {
			return problem
		}
		real, exact = names.Join(real, near[0]), exact && strings.EqualFold(part, near[0])
	}
	switch {
	case real == path:
		problem.Message, problem.Help = path+" is a folder, not a file", fmt.Sprintf("//%s/... names all that is in it", path)
	case exact:
		problem.Message = fmt.Sprintf("%s does not exist: it is spelled %s", path, real)
		problem.Help = "upper and lower case must match, or the content would load on some systems only"
	default:
		problem.Help = fmt.Sprintf("did you mean %s?", cmp.Or(real, "."))
	}
	return problem
}

// meant guesses what else a path that leaves the project's files at a folder was meant to be. It may return "".
func (t task) meant(kind graph.Kind, folder, rest string) string {
	if _, ok, err := t.listed(rest); ok && err == nil {
		return fmt.Sprintf("a path starts at the folder of the file that names it; from the project's root it is //%s", rest)
	}
	// A listing is read while BUILD files are evaluated, when no target can be asked for.
	if label := "//" + folder + ":" + rest; kind != listingKind {
		if _, err := t.target(label); err == nil {
			return fmt.Sprintf("a target is named with a colon: %s", label)
		}
	}
	if project, err := t.project(); err == nil && slices.Contains(project.Levels, rest) {
		return "to choose that level, pass --level " + rest
	}
	return ""
}
