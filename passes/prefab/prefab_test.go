package prefab_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/prefab"
	"github.com/galley/galley/passes/world"
)

const (
	lamp = `{"version": 1, "nextUid": 5, "entities": [
  {"uid": 0, "name": "lamp", "model": "post.glb", "scale": 2},
  // It flickers.
  {"uid": 4, "parent": 0, "name": "bulb", "components": {"light": {"p": 1, "q": 1, "hum": {"$ref": "hum.wav"}}}},
]}`
	corner = `{"version": 1, "entities": [
  {"uid": 0, "name": "corner"},
  {"uid": 1, "parent": 0, "prefab": "kit/lamp.prefab", "overrides": {"bulb": {"light": {"q": 5}}}}
]}`
)

func library(changes ...string) *prefab.Library {
	host := &passtest.Host{Files: map[string][]byte{"kit/lamp.prefab": []byte(lamp), "corner.prefab": []byte(corner)}}
	for i := 0; i < len(changes); i += 2 {
		host.Files[changes[i]] = []byte(changes[i+1])
	}
	return prefab.NewLibrary(host.ReadFile)
}

func build(l *prefab.Library, text string) (*world.World, error) {
	f, err := prefab.Parse("town/a.world", []byte(text))
	if err != nil {
		return nil, err
	}
	w := world.New()
	return w, l.Build(w, f)
}

func entities(list string) string { return "{\"version\": 1, \"entities\": [\n" + list + "\n]}" }

// summary spells out a world's hierarchy and components.
func summary(t *testing.T, l *prefab.Library, text string) string {
	t.Helper()
	w, err := build(l, text)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range w.Entities() {
		line := w.Name(w.Parent(e)) + "/" + w.Name(e)
		for name, value := range w.Components(e) {
			if name != "name" {
				line += " " + name + "=" + string(value)
			}
		}
		lines = append(lines, line)
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), `"`, "")
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got:\n%v\nwant:\n%s", got, want)
	}
}

func TestNestedOverrides(t *testing.T) {
	edited := strings.Replace(lamp, `"p": 1, "q": 1`, `"p": 2, "q": 3, "r": 4`, 1)
	equal(t, summary(t, library("kit/lamp.prefab", edited), entities(`
		{"uid": 0, "prefab": "../corner.prefab", "overrides": {"1/4": {"light": {"p": 9, "q": 8}}, "1": {"at": [0, 1, 0], "model": "iron.glb"}}},
		{"uid": 1, "name": "other", "prefab": "//corner.prefab"},
		{"uid": 2, "prefab": "..\\kit\\lamp.prefab", "at": [1, 0, 0]}`)), `/corner
corner/lamp galley.model={$ref:town/iron.glb} scale=[2,2,2] translation=[0,1,0]
lamp/bulb light={p:9,q:8,r:4,hum:{$ref:kit/hum.wav}}
/other
other/lamp galley.model={$ref:kit/post.glb} scale=[2,2,2]
lamp/bulb light={p:2,q:5,r:4,hum:{$ref:kit/hum.wav}}
/lamp galley.model={$ref:kit/post.glb} translation=[1,0,0]
lamp/bulb light={p:2,q:3,r:4,hum:{$ref:kit/hum.wav}}`)
}

func TestDrift(t *testing.T) {
	l := library("kit/lamp.prefab", strings.Replace(lamp, "bulb", "bulbs", 1))
	got := summary(t, l, entities(`{"uid": 0, "prefab": "//corner.prefab"}, {"uid": 1, "prefab": "//corner.prefab"},
{"uid": 2, "name": "x", "prefab": "//kit/lamp.prefab", "overrides": {
  "4": {"lite": {"p": 7}, "light": {"pp": 7, "p": "7", "q": 6}},
  "0": {"at": [7, 7, 7]}}}`))
	if strings.Contains(got, "7") || strings.Contains(got, "q:5") || !strings.Contains(got, "q:6") {
		t.Errorf("the wrong overrides were applied:\n%s", got)
	}
	var lines []string
	for _, warning := range l.Drift() {
		lines = append(lines, warning.Error())
	}
	equal(t, strings.Join(lines, "\n"), `corner.prefab:3:78: the override bulb of uid 1 is not applied: kit/lamp.prefab has no entity "bulb"
  help: did you mean "bulbs"?
town/a.world:4:17: the override 4.lite of "x" is not applied: the entity has no component "lite"
  help: it has "light"
town/a.world:4:43: the override 4.light.pp of "x" is not applied: the component "light" has no field "pp"
  help: did you mean "p"?
town/a.world:4:51: the override 4.light.p of "x" is not applied: the prefab has a number there, not text
town/a.world:5:15: the override 0.at of "x" is not applied: it is the pose of the prefab's root
  help: give the instance itself "at"`)
}

func TestRefusals(t *testing.T) {
	files := []string{"a.prefab", entities(`{"uid": 0, "prefab": "b.prefab"}`), "b.prefab", entities(`{"uid": 0, "prefab": "a.prefab"}`),
		"two.prefab", entities("{\"uid\": 0},\n{\"uid\": 1}"), "n40.prefab", entities(`{"uid": 0}`)}
	for i := range 40 {
		files = append(files, fmt.Sprintf("n%d.prefab", i),
			entities(fmt.Sprintf(`{"uid": 0, "prefab": "n%d.prefab"}, {"uid": 1, "parent": 0, "prefab": "n%[1]d.prefab"}`, i+1)))
	}
	for text, want := range map[string]string{
		`{"version": 2, "novel": 1}`:                      "town/a.world:1:13: the file has version 2, and this Galley reads up to version 1; update Galley",
		`{"version": 1, "entities": []}`:                  `town/a.world:1:28: the file has no entities; list at least one under "entities"`,
		entities("{\"uid\": 3},\n{\"uid\": 3}"):           "town/a.world:3:9: the uid 3 is used twice; the first is on line 2",
		entities(`{"uid": 0, "parent": 7}`):               "town/a.world:2:22: the parent 7 is not the uid of any entity in the file",
		entities(`{"uid": 0, "parent": 0}`):               "town/a.world:2:22: the parents of uid 0 go round in a circle",
		entities(`{"uid": 0, "moddel": "a"}`):             "town/a.world:2:22: an entity has no field \"moddel\"\n  help: did you mean \"model\"?",
		entities(`{"uid": 0, "at": [1]}`):                 `town/a.world:2:18: "at" is three numbers, not [1]`,
		entities(`{"uid": 0, "uid": 1}`):                  `town/a.world:2:12: the JSON is not valid: duplicate object member name`,
		entities(`{"uid": 0 "at": 1}`):                    `town/a.world:2:11: the JSON is not valid: invalid character '"' after object value (expecting ',' or '}')`,
		entities(`{"uid": 0, "model": "../../x.glb"}`):    `town/a.world:2:21: "../../x.glb" lies outside the project; move the file into it`,
		entities(`{"uid": 0, "prefab": "//a.prefab"}`):    "b.prefab:2:22: a prefab cannot contain itself: a.prefab → b.prefab → a.prefab",
		entities(`{"uid": 0, "prefab": "//two.prefab"}`):  `two.prefab:3:1: a prefab has one root, and this is a second; give it a "parent"`,
		entities(`{"uid": 0, "prefab": "//n0.prefab"}`):   "n17.prefab:2:37: the file expands to more than 4194304 entities",
		entities(`{"uid": 0, "prefab": "//gone.prefab"}`): "town/a.world:2:22: the prefab of uid 0: gone.prefab: file does not exist",
		"/* */" + strings.Repeat("[", 5000):               "town/a.world: its values nest more than 1000 deep",
		"\xff\xfe{\x00}\x00":                              "town/a.world: the file is not in UTF-8\n  help: save it as UTF-8",
	} {
		_, err := build(library(files...), text)
		equal(t, err, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := entities(`{"uid": 0, "prefab": "//kit/lamp.prefab"}`)
	saved := "\xef\xbb\xbf" + strings.ReplaceAll(lamp, "\n", "\r\n") + " // no end of line"
	equal(t, summary(t, library("kit/lamp.prefab", saved), text), summary(t, library(), text))
}

func TestInstancesInAWorld(t *testing.T) {
	w, l := world.New(), library()
	root := w.Spawn("mine", world.None)
	w.Set(root, "translation", "[1,2,3]")
	instance := prefab.Instance{Prefab: "corner.prefab", Overrides: `{"bulb":{"light":{"p":7,"q":8}}}`}
	if err := l.BuildInto(w, root, instance, nil); err != nil {
		t.Fatal(err)
	}
	slots := prefab.SlotsOf(w, root)
	bulb := slots["1/4"]
	guest := w.Spawn("guest", bulb)
	equal(t, []any{slots, w.Get(root, "translation"), prefab.Root(w, bulb), prefab.Inside(w, bulb), prefab.Inside(w, root), prefab.Root(w, guest)},
		"[map[0:0 1:1 1/4:2] [1,2,3] 0 true false -1]")
	for component, want := range map[string]bool{"light": true, "door": false} {
		if got, err := l.Defines("corner.prefab", "1/4", component); got != want || err != nil {
			t.Errorf("Defines(%s) = %v, %v", component, got, err)
		}
	}

	w.Set(bulb, "light", "0")
	err := l.Reread(w, bulb, "light", "q")
	equal(t, []any{w.Get(bulb, "light"), err}, `[{"p":7,"q":5,"hum":{"$ref":"kit/hum.wav"}} <nil>]`)

	grown := library("kit/lamp.prefab", strings.Replace(lamp, "  // It", `{"uid": 9, "parent": 0, "name": "moth"}, // It`, 1))
	err = grown.BuildInto(w, root, instance, slots)
	equal(t, []any{prefab.AllSlots(w), w.Parent(guest) == bulb, err}, "[map[0:map[0:0 1:1 1/4:2 1/9:4]] true <nil>]")
	if err := l.BuildInto(w, root, instance, prefab.SlotsOf(w, root)); err != nil || !maps.Equal(prefab.SlotsOf(w, root), slots) || w.Exists(world.Node, 4) {
		t.Errorf("after the prefab shrank, the slots are %v: %v", prefab.SlotsOf(w, root), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(corner, "1")
	f.Add(street, "stall")
	f.Add(street, "post")
	f.Fuzz(func(t *testing.T, text, entity string) {
		if _, err := build(library(), text); err != nil {
			return
		}
		_, _ = library().Show("town/a.world", []byte(text), entity) // it may refuse, but not panic
		if reverted, err := library().Revert("town/a.world", []byte(text), entity); err == nil {
			if _, err := build(library(), string(reverted)); err != nil {
				t.Fatal(err)
			}
		}
		if file, saved, err := library().Save("town/a.world", []byte(text), entity, "new.prefab"); err == nil {
			if _, err := build(library("new.prefab", string(saved)), string(file)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
