package prefab_test

import (
	"strings"
	"testing"
)

const street = `// The high street.
{"version": 1, "entities": [
  // Sells fish.
  {"uid": 0, "name": "stall", "model": "stall.glb", "at": [4, 0, 0], "components": {"bell": {"$ref": "bell.wav"}}},
  // Over the counter.
  {"uid": 7, "parent": 0, "prefab": "../kit/lamp.prefab", "overrides": {"gone": {"x": 1}}}, // dim
  {"uid": 2, "name": "post", "prefab": "../corner.prefab", "overrides": {
    "bulb": {"light": {"p": 6, "hum": {"$ref": "buzz.wav"}}}, // brighter
    "1": {"at": [0, 1, 0], "model": "iron.glb"},
  }},
  {"uid": 3, "parent": 2, "name": "sign"},
]}
`

func TestSaveSubtree(t *testing.T) {
	file, saved, err := library().Save("town/a.world", []byte(street), "stall", "kit/stall.prefab")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(saved), `{"version": 1, "nextUid": 8, "entities": [
  {"uid": 0, "name": "stall", "model": "../town/stall.glb", "components": {"bell": {"$ref": "../town/bell.wav"}}},
  // Over the counter.
  {"uid": 7, "parent": 0, "prefab": "lamp.prefab", "overrides": {"gone": {"x": 1}}} // dim
]}
`)
	equal(t, string(file), `// The high street.
{"version": 1, "entities": [
  // Sells fish.
  {"uid": 0, "name": "stall", "at": [4, 0, 0], "prefab": "../kit/stall.prefab"},
`+strings.Replace(street[strings.Index(street, `  {"uid": 2`):], "\n]}", "\n], \"nextUid\": 8}", 1))
	equal(t, summary(t, library("kit/stall.prefab", string(saved)), string(file)), summary(t, library(), street))
}

func TestSaveBakesOverrides(t *testing.T) {
	file, saved, err := library().Save("town/a.world", []byte(street), "2", "kit/post.prefab")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(saved), `{"version": 1, "entities": [
  {"uid": 0, "name": "corner"},
  {"uid": 1, "parent": 0, "prefab": "lamp.prefab", "overrides": {"bulb": {"light": {"q": 5, "p": 6, "hum": {"$ref": "../town/buzz.wav"}}}}, `+
		`"scale": [2, 2, 2], "at": [0, 1, 0], "model": "../town/iron.glb"},
  {"uid": 2, "parent": 0, "name": "sign"}
], "nextUid": 3}`)
	equal(t, summary(t, library("kit/post.prefab", string(saved)), string(file)), summary(t, library(), street))
}

func TestSaveRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"post/bulb", "x.prefab", "town/a.world:7:3: \"post/bulb\" is inside the instance \"post\"\n  help: name the instance itself, or edit corner.prefab"},
		{"7", "x.prefab", "town/a.world:6:81: saving would lose the override gone, which has drifted: kit/lamp.prefab has no entity \"gone\"\n" +
			"  help: mend it, or drop it with galley prefab revert"},
		{"stal", "x.prefab", "town/a.world: there is no entity \"stal\"\n  help: did you mean \"stall\"?"},
		{"stall", "kit/lamp.prefab", "kit/lamp.prefab:4:37: a prefab cannot contain itself: kit/lamp.prefab → kit/lamp.prefab"},
	} {
		_, _, err := library().Save("town/a.world", []byte(street), c[0], c[1])
		equal(t, err, c[2])
	}
}

func TestRevert(t *testing.T) {
	for _, c := range [][4]string{
		{"post", "1/4.light.p", `"p": 6, `, ""},
		{"post", "bulb.light", "    \"bulb\": {\"light\": {\"p\": 6, \"hum\": {\"$ref\": \"buzz.wav\"}}}, // brighter\n", ""},
		{"7", "gone.x", `, "overrides": {"gone": {"x": 1}}`, ""},
		{"7", "", `, "overrides": {"gone": {"x": 1}}`, ""},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			got, err := library().Revert("town/a.world", []byte(strings.ReplaceAll(street, "\n", end)), c[0], c[1])
			if err != nil {
				t.Fatal(err)
			}
			equal(t, string(got), strings.ReplaceAll(strings.Replace(street, c[2], c[3], 1), "\n", end))
		}
	}
	_, err := library().Revert("town/a.world", []byte(street), "post", "bulb", "light", "z")
	equal(t, err, "town/a.world:7:3: \"post\" has no override bulb.light.z\n  help: did you mean \"bulb.light.p\" or \"bulb.light\" or \"bulb.light.hum\"?")
}

func TestShow(t *testing.T) {
	got, err := library().Show("town/a.world", []byte(strings.Replace(street, `{"gone"`, `{"4": {"light": {"p": 2}}, "gone"`, 1)), "lamp")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, `uid 7 (town/a.world:6) is an instance of kit/lamp.prefab
  0 lamp
    scale: [2, 2, 2]
    model: "kit/post.glb"
    4 bulb
      light: {"p": 2, "q": 1, "hum": {"$ref": "kit/hum.wav"}}
overrides:
  4.light.p = 2
drift:
  town/a.world:6:107: the override gone of uid 7 is not applied: kit/lamp.prefab has no entity "gone"
    help: it has "bulb", "lamp"
`)
}
