package prefab

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// open parses a file and finds the entry with a uid or a name.
func (l *Library) open(name string, data []byte, entity string) (*entry, error) {
	f, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	if _, err := l.measure(f, nil); err != nil {
		return nil, err
	}
	if uid, err := strconv.Atoi(entity); err == nil && f.byUID[uid] != nil {
		return f.byUID[uid], nil
	}
	var found []*entry
	var known []string
	for _, e := range f.entries {
		if l.nameOf(e) == entity {
			found = append(found, e)
		}
		known = append(known, cmp.Or(l.nameOf(e), strconv.Itoa(e.uid)))
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return nil, &diag.Error{Pos: diag.Pos{File: name}, Message: fmt.Sprintf("%d entities are named %q", len(found), entity),
			Help: fmt.Sprintf("give its uid, such as %d", found[0].uid)}
	}
	for _, e := range f.entries {
		if e.prefab == "" {
			continue
		}
		address := strings.TrimPrefix(strings.TrimPrefix(entity, strconv.Itoa(e.uid)+"/"), l.nameOf(e)+"/")
		if _, drift := l.template(e.prefab).find(address); drift == nil && (address != entity || world.JSON(entity).Int() < 0) {
			return nil, &diag.Error{Pos: f.pos(e.path()...), Message: fmt.Sprintf("%q is inside the instance %s", entity, e.describe()),
				Help: "name the instance itself, or edit " + e.prefab}
		}
	}
	missing := drifted(entity, known, "there is no entity %q", entity)
	missing.Pos.File = name
	return nil, missing
}

func (l *Library) nameOf(e *entry) string {
	if e.name == "" && e.prefab != "" {
		return l.template(e.prefab).parts[0].name
	}
	return e.name
}

func (l *Library) openInstance(name string, data []byte, entity string) (*entry, error) {
	e, err := l.open(name, data, entity)
	if err == nil && e.prefab == "" {
		err = e.file.report(faultf(e.path(), "%s is not an instance of a prefab", e.describe()))
	}
	return e, err
}

// Show describes an instance in a file: its entities as they are built, its overrides, and its drift. Entity is its uid
// or its name.
func (l *Library) Show(name string, data []byte, entity string) (string, error) {
	e, err := l.openInstance(name, data, entity)
	if err != nil {
		return "", err
	}
	parts, verdicts := l.instance(e)
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s) is an instance of %s\n", e.describe(), e.file.pos(e.path()...).Short(), e.prefab)
	depths := make([]int, len(parts))
	for i, p := range parts {
		if p.parent >= 0 {
			depths[i] = depths[p.parent] + 1
		}
		indent := strings.Repeat("  ", depths[i]+1)
		fmt.Fprintf(&out, "%s%s\n", indent, strings.TrimSpace(p.address+" "+p.name))
		shown := world.JSON("").With("at", p.pose.At).With("rotation", p.pose.Rotation).With("scale", p.pose.Scale)
		if p.model != "" {
			shown = shown.With("model", world.Text(p.model))
		}
		if !p.when.Always() {
			shown = shown.With("when", world.JSON(p.when.JSON()))
		}
		if len(p.state) > 0 {
			shown = shown.With("state", world.JSON(p.state.JSON()))
		}
		for _, object := range []world.JSON{shown.With("states", p.states.JSON()), p.components} {
			for key, value := range object.Members() {
				fmt.Fprintf(&out, "%s  %s: %s\n", indent, key, spaced(value))
			}
		}
	}
	var applied, drift []string
	for _, v := range verdicts {
		if v.drift == nil {
			applied = append(applied, fmt.Sprintf("%s = %s", v, spaced(v.value)))
		} else {
			drift = append(drift, strings.ReplaceAll(v.warning().Error(), "\n", "\n  "))
		}
	}
	for i, lines := range [][]string{applied, drift} {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "%s:\n  %s\n", [...]string{"overrides", "drift"}[i], strings.Join(lines, "\n  "))
		}
	}
	return out.String(), nil
}

// Revert returns a file without some overrides of an instance, drifted or not. Which is an address, then a component,
// then a field; or one text with dots between them, as Show prints it. It drops all that lie below as much as is given.
func (l *Library) Revert(name string, data []byte, entity string, which ...string) ([]byte, error) {
	e, err := l.openInstance(name, data, entity)
	if err != nil {
		return nil, err
	}
	var all [][]string
	for address, components := range e.overrides.Members() {
		all = append(all, []string{address})
		for component, fields := range components.Members() {
			all = append(all, []string{address, component})
			if shapeOf(fields) == "an object" {
				for field := range fields.Members() {
					all = append(all, []string{address, component, field})
				}
			}
		}
	}
	t, d, wanted := l.template(e.prefab), e.file.draft(), strings.Join(which, ".")
	var known []string
	left := e.overrides
	for _, path := range all {
		known = append(known, strings.Join(path, "."))
		spellings := []string{path[0]}
		if i, drift := t.find(path[0]); drift == nil {
			spellings = append(spellings, t.parts[i].address, t.parts[i].name)
		}
		if wanted != "" && !slices.ContainsFunc(spellings, func(address string) bool {
			return strings.Join(append([]string{address}, path[1:]...), ".") == wanted
		}) {
			continue
		}
		// An object that is left empty goes too.
		left = left.WithPath("", path...).NonEmpty()
		for len(path) > 0 && left.Get(path[:len(path)-1]...) == "" {
			path = path[:len(path)-1]
		}
		d.remove(e.path(append([]string{"overrides"}, path...)...)...)
	}
	if left == e.overrides {
		missing := drifted(wanted, known, "%s has no override %s", e.describe(), cmp.Or(wanted, "at all"))
		missing.Pos = e.file.pos(e.path()...)
		return nil, missing
	}
	return d.bytes(data)
}
