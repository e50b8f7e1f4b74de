// Package unreal turns the cook settings of an Unreal project's DefaultGame.ini into cook rules, for a BUILD file in the
// folder that stands for /Game.
//
// It promises to say what it could not carry over, and to repeat nothing from the file's other sections and keys.
package unreal

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

type importer struct {
	file    string
	entries map[string][]entry
	types   map[string]assetType // by lower-case name
	rules   []rule
	notes   []*diag.Error
}

// An assetType is a primary asset type: where its assets are, and the settings that they start from.
type assetType struct {
	folders []string
	settings
}

// settings are Unreal's FPrimaryAssetRules, where -1 stands for a priority or a chunk that is not set.
type settings struct {
	priority, chunk int
	recursive       bool
	cook            string // the constant's name
}

const (
	unset   = -1
	unknown = "UNKNOWN"
	always  = "ALWAYS_COOK"
)

func (s settings) rank() int {
	if s.priority == unset {
		return 1
	}
	return s.priority
}

func (s settings) idle() bool { return s.cook == unknown && s.chunk == unset }

// Import returns the text of a BUILD file, and notes on what it leaves out, in the order of their lines.
func Import(file string, data []byte) (build []byte, notes []*diag.Error, err error) {
	im := &importer{file: file, entries: map[string][]entry{}, types: map[string]assetType{}}
	if err := im.read(data); err != nil {
		return nil, nil, err
	}
	for _, step := range []struct {
		key string
		add func(entry) error
	}{{typesKey, im.addType}, {customKey, im.addCustom}, {assetKey, im.addAsset}} {
		for _, e := range im.entries[step.key] {
			if err := step.add(e); err != nil {
				return nil, nil, err
			}
		}
	}
	im.addPackaging()
	slices.SortStableFunc(im.notes, func(a, b *diag.Error) int { return a.Pos.Line - b.Pos.Line })
	return write(im.rules), im.notes, nil
}

func (im *importer) errorf(line int, format string, args ...any) *diag.Error {
	return &diag.Error{Pos: diag.Pos{File: im.file, Line: line}, Message: fmt.Sprintf(format, args...)}
}

func (im *importer) notef(line int, format string, args ...any) {
	im.notes = append(im.notes, im.errorf(line, format, args...))
}

// expect notes each field of a value that is not among some.
func (im *importer) expect(line int, v value, fields ...string) {
	for _, item := range v.items {
		if !slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, item.key) }) && item.key != "" {
			im.notef(line, "the field %s is unknown, and is ignored", item.key)
			im.notes[len(im.notes)-1].Help = diag.DidYouMean(item.key, fields)
		}
	}
}

// settings reads the field Rules over a base. As in Unreal, a field at its default leaves the base's.
func (im *importer) settings(e entry, s settings) (settings, error) {
	v := e.field("Rules")
	im.expect(e.line, v, "Priority", "ChunkId", "bApplyRecursively", "CookRule")
	for _, number := range []struct {
		field string
		into  *int
	}{{"Priority", &s.priority}, {"ChunkId", &s.chunk}} {
		text := cmp.Or(v.field(number.field).text, "-1")
		// One bit is left free for the rules that must outrank this one.
		if n, err := strconv.ParseInt(text, 10, 31); errors.Is(err, strconv.ErrRange) {
			return s, im.errorf(e.line, "%s is %s, and the limit is %d; give it a number nearer to 0", number.field, text, n)
		} else if err != nil {
			return s, im.errorf(e.line, "%s is a whole number, not %q", number.field, text)
		} else if n != unset {
			*number.into = int(n)
		}
	}
	if slices.Contains([]string{"false", "0", "no", "off"}, strings.ToLower(v.field("bApplyRecursively").text)) {
		s.recursive = false
	}
	name := strings.TrimPrefix(cmp.Or(v.field("CookRule").text, unknown), "EPrimaryAssetCookRule::")
	preset, ok := cookrule.FindPreset(name)
	if !ok {
		return s, im.errorf(e.line, "there is no cook rule %q", name)
	} else if preset.Constant != unknown {
		s.cook = preset.Constant
	}
	return s, nil
}

func defaults() settings { return settings{unset, unset, true, unknown} }

// gamePath returns a path from /Game, given as text or as a field of a value. It notes one that lies elsewhere.
func (im *importer) gamePath(line int, v value, field string) (string, bool) {
	im.expect(line, v, field)
	text := cmp.Or(v.field(field).text, v.text)
	if _, inner, classed := strings.Cut(text, "'"); classed && strings.HasSuffix(inner, "'") { // World'/Game/Maps/A.A'
		text = strings.Trim(inner, `'"`)
	}
	if text == "" || strings.EqualFold(text, "None") {
		return "", false
	}
	rest := strings.ReplaceAll(text, `\`, "/") + "/"
	if len(rest) >= len("/Game/") && strings.EqualFold(rest[:len("/Game/")], "/Game/") {
		rest = "./" + rest[len("/Game/"):]
	}
	name, err := names.Path("", rest)
	if err != nil {
		im.notef(line, "%s is not under /Game, so it is not carried over", text)
	}
	return name, err == nil
}

// assetPattern returns the glob for an asset, which Unreal names with no extension, or with its object after a dot.
func (im *importer) assetPattern(line int, v value, field string) []string {
	name, ok := im.gamePath(line, v, field)
	if !ok {
		return nil
	}
	return []string{escape(strings.TrimSuffix(name, path.Ext(name))) + ".*"}
}

func escape(text string) string {
	return strings.NewReplacer("[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", "[*]", "?", "[?]").Replace(text)
}

func (im *importer) addType(e entry) (err error) {
	im.expect(e.line, e.value, "PrimaryAssetType", "AssetBaseClass", "bHasBlueprintClasses", "bIsEditorOnly", "Directories", "SpecificAssets", "Rules")
	name := e.field("PrimaryAssetType").text
	r := rule{name: cmp.Or(name, "type")}
	if r.settings, err = im.settings(e, defaults()); err != nil {
		return err
	}
	notes := len(im.notes)
	for _, folder := range e.field("Directories").items {
		if folder, ok := im.gamePath(e.line, folder, "Path"); ok {
			r.folders = append(r.folders, folder)
		}
	}
	for _, asset := range e.field("SpecificAssets").items {
		r.patterns = append(r.patterns, im.assetPattern(e.line, asset, "AssetPathName")...)
	}
	if strings.EqualFold(e.field("bIsEditorOnly").text, "true") {
		im.notef(e.line, "bIsEditorOnly is not carried over, so the assets of the type %s ship as its rule says", name)
	}
	im.types[strings.ToLower(name)] = assetType{r.folders, r.settings}
	if r.idle() {
		im.notes = im.notes[:notes] // nothing is lost of a type that has no say
	} else if class := e.field("AssetBaseClass").text; class != "" && r.folders != nil {
		im.notef(e.line, "the type %s takes only the class %s; a class filter cannot be carried over, so its rule lists whole folders", name, class)
	}
	im.add(r)
	return nil
}

func (im *importer) add(r rule) {
	if !r.idle() && (r.folders != nil || r.patterns != nil) {
		im.rules = append(im.rules, r)
	}
}

// override starts a rule for some assets of a type. In Unreal it replaces the type's settings, so here it outranks them.
func (im *importer) override(e entry, typeName, name string) (r rule, folders []string, err error) {
	base, known := im.types[strings.ToLower(typeName)]
	if !known {
		base.settings = defaults()
	}
	r.name = name
	if r.settings, err = im.settings(e, base.settings); !base.idle() && r.rank() <= base.rank() && (r.cook != base.cook || r.chunk != base.chunk) {
		r.priority = base.rank() + 1
		im.notef(e.line, "this replaces the settings of the type %s, so its priority is raised to %d", typeName, r.priority)
	}
	return r, base.folders, err
}

func (im *importer) addCustom(e entry) error {
	im.expect(e.line, e.value, "PrimaryAssetType", "FilterDirectory", "FilterString", "Rules")
	typeName, filter := e.field("PrimaryAssetType").text, e.field("FilterString").text
	r, folders, err := im.override(e, typeName, typeName+"-custom")
	if err != nil || r.idle() {
		return err
	}
	if directory := e.field("FilterDirectory"); cmp.Or(directory.field("Path").text, directory.text) != "" {
		top, ok := im.gamePath(e.line, directory, "Path")
		if !ok {
			return nil
		}
		inside := slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return !names.Under(folder, top) })
		if folders = inside; len(inside) == 0 {
			folders = []string{top}
		}
	}
	if len(folders) == 0 {
		im.notef(e.line, "the file gives no folder for the type %s, so this rule is not carried over", typeName)
		return nil
	}
	im.notef(e.line, "this takes only assets of the type %s; a class filter cannot be carried over, so its rule takes any file there", typeName)
	for _, folder := range folders {
		if strings.Contains("/Game/"+folder+"/", filter) {
			r.folders = append(r.folders, folder)
		} else {
			pattern := names.Join(escape(folder), "**/*"+escape(filter)+"*")
			r.patterns = append(r.patterns, pattern, pattern+"/**")
		}
	}
	im.add(r)
	return nil
}

func (im *importer) addAsset(e entry) error {
	im.expect(e.line, e.value, "PrimaryAssetId", "Rules")
	id := e.field("PrimaryAssetId")
	typeName, name, _ := strings.Cut(id.text, ":")
	if typ := id.field("PrimaryAssetType"); id.items != nil {
		typeName, name = cmp.Or(typ.field("Name").text, typ.text), id.field("PrimaryAssetName").text
	}
	r, folders, err := im.override(e, typeName, path.Base(name))
	switch {
	case err != nil || r.idle():
		return err
	case strings.HasPrefix(name, "/"):
		r.patterns = im.assetPattern(e.line, value{text: name}, "")
	case name == "" || folders == nil:
		im.notef(e.line, "the file does not say where the asset %s:%s is, so its rule is not carried over", typeName, name)
	default:
		for _, folder := range folders {
			r.patterns = append(r.patterns, names.Join(escape(folder), "**/"+escape(name)+".*"))
		}
	}
	im.add(r)
	return nil
}

func (im *importer) addPackaging() {
	folders := func(key string) (list []string) {
		for _, e := range im.entries[key] {
			if folder, ok := im.gamePath(e.line, e.value, "Path"); ok {
				list = append(list, folder)
			}
		}
		return list
	}
	maps := rule{name: "maps-to-cook", settings: settings{unset, unset, true, always}}
	for _, e := range im.entries[mapsKey] {
		maps.patterns = append(maps.patterns, im.assetPattern(e.line, e.value, "FilePath")...)
	}
	im.add(maps)
	im.add(rule{name: "always-cook", settings: maps.settings, folders: folders(alwaysKey)})
	top := 1
	for _, r := range im.rules {
		top = max(top, r.rank())
	}
	im.add(rule{name: "never-cook", settings: settings{top + 1, unset, true, "NEVER_COOK"}, folders: folders(neverKey)})
}
