package unreal

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/galley/galley/internal/diag"
)

// The keys that become rules.
const (
	typesKey  = "PrimaryAssetTypesToScan"
	assetKey  = "PrimaryAssetRules"
	customKey = "CustomPrimaryAssetRules"
	mapsKey   = "MapsToCook"
	alwaysKey = "DirectoriesToAlwaysCook"
	neverKey  = "DirectoriesToNeverCook"
)

// keysOf returns the keys of a section that become rules, and those that bear on what ships but cannot. Nothing else
// of the file is ever looked at or repeated, since it may hold secrets.
func keysOf(section string) (carried, left []string) {
	switch strings.ToLower(section) {
	case "/script/engine.assetmanagersettings":
		return []string{typesKey, assetKey, customKey}, []string{"DirectoriesToExclude", "bOnlyCookProductionAssets"}
	case "/script/unrealed.projectpackagingsettings":
		return []string{mapsKey, alwaysKey, neverKey},
			[]string{"bCookAll", "bCookMapsOnly", "DirectoriesToAlwaysStageAsUFS", "DirectoriesToAlwaysStageAsNonUFS"}
	}
	return nil, nil
}

// An entry is one element of a key's array.
type entry struct {
	value
	line int
}

// read applies each line's operator, and leaves the arrays in entries.
func (im *importer) read(data []byte) error {
	// Unreal saves a file as UTF-16 once it holds anything but ASCII.
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return fmt.Errorf("%s: %w", im.file, err)
	}
	var carried, left []string
	found := false
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	for i := 0; i < len(lines); i++ {
		number, line := i+1, strings.TrimSpace(lines[i])
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, _, _ := strings.Cut(header, "]")
			carried, left = keysOf(strings.TrimSpace(section))
			found = found || carried != nil
			continue
		}
		key, text, _ := strings.Cut(line, "=")
		name := strings.TrimSpace(strings.TrimLeft(key, "+-!."))
		is := func(known string) bool { return strings.EqualFold(known, name) }
		if k := slices.IndexFunc(left, is); k >= 0 && !strings.ContainsAny(key[:1], "-!") && !strings.EqualFold(strings.TrimSpace(text), "false") {
			im.notef(number, "%s is not carried over", left[k])
		}
		k := slices.IndexFunc(carried, is)
		if k < 0 {
			continue
		}
		for strings.HasSuffix(text, `\`) && i+1 < len(lines) {
			i++
			text = strings.TrimRight(text, `\`) + strings.TrimSpace(lines[i])
		}
		v, err := parseValue(text)
		if err != nil {
			return im.errorf(number, "the value of %s cannot be read: %v", carried[k], err)
		}
		im.apply(key[0], carried[k], entry{v, number})
	}
	if !found {
		return &diag.Error{Pos: diag.Pos{File: im.file}, Message: "the file has neither asset manager nor packaging settings",
			Help: "give the project's Config/DefaultGame.ini"}
	}
	return nil
}

func (im *importer) apply(operator byte, key string, e entry) {
	list := im.entries[key]
	same := func(other entry) bool { return e.equal(other.value) }
	switch {
	case operator == '!':
		list = nil
	case operator == '-':
		list = slices.DeleteFunc(list, same)
	case (e.text != "" || e.items != nil) && !slices.ContainsFunc(list, same):
		list = append(list, e)
	}
	im.entries[key] = list
}
