package prefab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
)

// Save moves an entity of a file, with all below it, into a new prefab, and leaves an instance in its place. It returns
// the new content of the file and that of the prefab; the caller writes the prefab first. An entity that is an instance
// already has its overrides baked in, and prefab may then be the one that it had.
func (l *Library) Save(name string, data []byte, entity, prefab string) (file, saved []byte, err error) {
	e, err := l.open(name, data, entity)
	if err != nil {
		return nil, nil, err
	}
	if names.Ext(prefab) != ".prefab" {
		return nil, nil, fmt.Errorf("the name of a prefab ends in .prefab, and %s does not", prefab)
	}
	s := saver{library: l, entry: e, from: names.Folder(name), to: names.Folder(prefab), file: e.file.draft()}
	if err := s.save(prefab); err != nil {
		return nil, nil, err
	}
	if file, err = s.file.bytes(data); err != nil {
		return nil, nil, err
	}
	if saved, err = s.prefab.bytes(nil); err != nil {
		return nil, nil, err
	}
	// Saving over a prefab that the subtree holds would make it hold itself.
	check := NewLibrary(func(other string) ([]byte, error) {
		if other == prefab {
			return saved, nil
		}
		return l.readFile(other)
	})
	if _, err := check.open(name, file, strconv.Itoa(e.uid)); err != nil {
		return nil, nil, err
	}
	return file, saved, nil
}

type saver struct {
	library      *Library
	entry        *entry
	from, to     string // the folders of the file and of the prefab
	file, prefab *draft
}

func (s *saver) save(prefab string) error {
	e, f := s.entry, s.entry.file
	below := preorder(e.children)
	uids, next := map[int]int{}, f.nextUID
	if e.prefab == "" {
		s.start()
	} else {
		original, err := s.bake()
		if err != nil {
			return err
		}
		// The prefab keeps its uids, so what the file hung below the instance needs new ones.
		uids[e.uid], next = original.roots[0].uid, original.nextUID
		for _, child := range below {
			uids[child.uid] = next
			next++
		}
	}
	for _, child := range below {
		at := s.copyEntry(child)
		if e.prefab != "" {
			s.prefab.set(world.Int(uids[child.uid]), "entities", at, "uid")
			s.prefab.set(world.Int(uids[child.parent]), "entities", at, "parent")
		}
	}
	s.prefab.set(world.Int(next), "nextUid")

	s.file.set(world.Text(spell(s.from, prefab)), e.path("prefab")...)
	s.file.remove(e.path("overrides")...)
	if e.prefab == "" {
		for _, field := range []string{"model", "components", "axes"} {
			s.file.remove(e.path(field)...)
		}
	}
	slices.SortFunc(below, func(a, b *entry) int { return b.index - a.index })
	for _, child := range below {
		s.file.remove(child.path()...)
	}
	if len(below) > 0 {
		s.file.set(world.Int(f.nextUID), "nextUid")
	}
	return nil
}

// start begins a prefab whose root is the entity, less what says where and when it stands.
func (s *saver) start() {
	s.prefab = &draft{}
	s.prefab.tree, s.prefab.err = hujson.Parse(fmt.Appendf(nil, "{\"version\": %d, \"nextUid\": 0, \"entities\": [\n]}\n", FormatVersion))
	at := s.copyEntry(s.entry)
	for _, field := range []string{"parent", "at", "rotation", "scale", "when", "states", "state"} {
		s.prefab.remove("entities", at, field)
	}
}

// copyEntry appends an entry of the file to the prefab, with its comments, and returns its index there.
func (s *saver) copyEntry(e *entry) string {
	source, target := s.file.find("entities"), s.prefab.find("entities")
	if source == nil || target == nil {
		return "0" // the draft has kept its error
	}
	from, list := source.Value.(*hujson.Array), target.Value.(*hujson.Array)
	copied := from.Elements[e.index].Clone()
	rebase(&copied, s.from, s.to)
	following := from.AfterExtra
	if e.index+1 < len(from.Elements) {
		following = from.Elements[e.index+1].BeforeExtra
	}
	// What follows an entry on its line is its own, and so are the lines above it.
	trailing, _, _ := strings.Cut(string(following), "\n")
	_, above, _ := strings.Cut(string(copied.BeforeExtra), "\n")
	if strings.Contains(trailing, "/*") || strings.Contains(above, "*/") && !strings.Contains(above, "/*") || e == s.entry {
		trailing, above = "", ""
	}
	if above == "" {
		above = "  "
	}
	copied.BeforeExtra = hujson.Extra(strings.TrimRight(string(list.AfterExtra), " \t\r\n") + "\n" + above)
	copied.AfterExtra = nil
	list.Elements, list.AfterExtra = append(list.Elements, copied), hujson.Extra(strings.TrimRight(trailing, " \t\r")+"\n")
	return strconv.Itoa(len(list.Elements) - 1)
}

// bake begins a prefab as a copy of the instance's own, with the overrides made part of it.
func (s *saver) bake() (*File, error) {
	t := s.library.template(s.entry.prefab)
	_, verdicts := s.library.instance(s.entry)
	s.prefab = t.file.draft()
	if list := s.prefab.find("entities"); list != nil {
		for _, entry := range inside(list) {
			rebase(entry, names.Folder(t.file.Name), s.to)
		}
	}
	for _, v := range verdicts {
		if v.drift != nil {
			warning := v.warning()
			return nil, &diag.Error{Pos: warning.Pos, Message: fmt.Sprintf("saving would lose the override %s, which has drifted: %s", v, v.drift.Message),
				Help: "mend it, or drop it with galley prefab revert"}
		}
		part, component := t.parts[v.part], v.path[1]
		uid, address, nested := strings.Cut(part.address, "/")
		target := t.file.byUID[world.JSON(uid).Int()]
		value, placing := spellRefs(s.to, v.value), part.components.Get(component) == ""
		if placing && component == "model" {
			if model, isRef := value.Symbol(); isRef {
				value = world.Text(model.Name)
			} else if name, err := resolvePath(s.from, component, value); err == nil {
				value = world.Text(spell(s.to, name))
			}
		}
		switch {
		case !nested && placing:
			if component != "model" && target.prefab != "" { // one part of a pose would replace the whole
				s.keepPose(target, part)
			}
			s.prefab.set(value, target.path(component)...)
		case !nested && target.components.Get(component) != "":
			s.prefab.set(value, target.path(append([]string{"components"}, v.path[1:]...)...)...)
		default:
			s.prefab.set(value, target.path(append([]string{"overrides", t.addressIn(target, address, v.part)}, v.path[1:]...)...)...)
		}
	}
	return t.file, nil
}

func (s *saver) keepPose(target *entry, p part) {
	for i, value := range []world.JSON{p.pose.At, p.pose.Rotation, p.pose.Scale} {
		if path := target.path([...]string{"at", "rotation", "scale"}[i]); value != "" && s.prefab.find(path...) == nil {
			s.prefab.set(value, path...)
		}
	}
}

// addressIn returns how the overrides of a nested instance address a part: as the last of them that does, if any.
func (t *template) addressIn(instance *entry, address string, part int) string {
	inner := t.inner[instance.uid]
	if address == "" {
		address = inner.parts[0].address
	}
	for written := range instance.overrides.Members() {
		if i, drift := inner.find(written); drift == nil && t.at[instance.uid]+i == part {
			address = written
		}
	}
	return address
}
