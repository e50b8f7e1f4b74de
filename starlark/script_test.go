package starlark

import (
	"fmt"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

func TestDigestFollowsBehaviourAlone(t *testing.T) {
	const library = "SUFFIX = \"!\"\nUNUSED = 1\ndef shout(s): return s.upper() + SUFFIX\n"
	const build = `load("//:lib.star", "shout")
def make(times, add):
    def impl(data, options, log, gap = " "):
        if data:
            data = shout(data[1:])
        data += helper()
        add(1)
        return (data + gap) * times
    return impl
file_pass("p", make(2, [7].index))
def helper(): return TABLE["a"][0].x
TABLE = {"a": [struct(x = 1.0)]}
TABLE["self"] = TABLE
other = 1
`
	digest := func(old, new string) string {
		if !strings.Contains(library+build, old) {
			t.Fatalf("no %q to edit", old)
		}
		pkg, _ := hostWith("lib.star", strings.Replace(library, old, new, 1)).mustEvaluate(t, strings.Replace(build, old, new, 1))
		return pkg.Targets[0].FilePass.Impl.Digest.String()
	}
	base := digest("", "")
	for _, edit := range [][2]string{
		{"def make", "# a comment\n\n\ndef make"}, {"other = 1", "other = 2"}, {"UNUSED = 1", "UNUSED = 2"},
		{`"!"`, `'!'`}, {"if data:", "if (data):  # why"},
	} {
		if digest(edit[0], edit[1]) != base {
			t.Errorf("%q → %q changed the digest", edit[0], edit[1])
		}
	}
	for _, edit := range [][2]string{
		{"make(2", "make(3"}, {`"!"`, `"?"`}, {"upper", "lower"}, {`gap = " "`, `gap = ""`}, {"[1:]", "[:1]"}, {"+=", "="},
		{"x = 1.0", "x = 1"}, {"x = 1.0", "y = 1.0"}, {"[7]", "[8]"}, {".index", ".count if 0 else [7].remove"}, {"[0].x", "[-1].x"},
		{"        data += helper", "            data += helper"}, {"        data += helper", "        else:\n            data += helper"},
		{"other = 1", `TABLE["late"] = 1`}, {"* times", "% times"},
	} {
		if digest(edit[0], edit[1]) == base {
			t.Errorf("%q → %q left the digest as it was", edit[0], edit[1])
		}
	}
}

func bind(t *testing.T, source string, options map[string]string) *passes.Step {
	t.Helper()
	_, scripts := hostWith().mustEvaluate(t, source)
	step, err := scripts.Pass(t.Context(), "//town:p").Bind(options)
	if err != nil {
		t.Fatal(err)
	}
	return step
}

func TestFilePass(t *testing.T) {
	step := bind(t, `
def impl(data, options, log):
    """Keeps some
    keys."""
    log.count("keys", len(options.keep))
    log.warn("careful")
    return json.encode({k: v * options.scale for k, v in json.decode(data).items() if k in options.keep})
file_pass("p", impl, ext = ".min", options = {"scale": 1, "keep": ["a"]})`, map[string]string{"scale": "3", "keep": "a;b"})
	out, report, err := step.RunFile(t.Context(), "x.json", []byte("\ufeff"+`{"a": 1, "b": 2, "c": 3}`), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "doc", step.Pass.Doc, "Keeps some keys.")
	expect(t, "result", fmt.Sprint(string(out), " ", step.Path("x.json"), " ", report.Counters, report.Warnings), `{"a":3,"b":6} x.min map[keys:2] [careful]`)

	for body, want := range map[string]string{
		"return 3":             "town/BUILD:2:1: impl must return the new content as a string or bytes, not 3",
		"seen.append(data)":    "town/BUILD:3:16: append: cannot append to frozen list",
		"glob(['*'])":          "town/BUILD:3:9: glob() works only while a BUILD file is read",
		"while True: data = 1": "the script was stopped after 201000 steps",
	} {
		_, _, err := bind(t, "seen = []\ndef impl(data, options, log):\n    "+body+"\nfile_pass('p', impl)", nil).RunFile(t.Context(), "x", []byte("x"), nil, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func lamps() *world.World {
	w := world.New()
	post := w.Spawn("post", world.None)
	w.Set(w.Spawn("bulb", post), "light", `{"power":2,"id":9007199254740993,"hum":{"$soft_ref":"sfx/hum.wav"}}`)
	w.Set(w.Spawn("grid", world.None), "debug", "true")
	return w
}

func TestWorldPass(t *testing.T) {
	step := bind(t, `
def impl(world, options, log):
    for e in world.query("light"):
        light = e.get("light")
        light["power"] *= options.gain
        e.set("light", light)
        world.spawn("moth", parent = e.parent, components = {"near": [e.name, light["hum"].path, ref("wing.png")]})
    grid = world.find("grid")
    world.despawn(grid)
    world.set_resource("facts", [len(world.entities()), bool(grid), world.resource("none", 5), world.find("bulb").parent == world.find("post")])
world_pass("p", impl, requires = ["light"], modifies = ["light", "facts"], provides = ["near", "name"], despawns = True, options = {"gain": 1.5})`, nil)
	w := lamps()
	if _, err := step.RunWorld(t.Context(), w, nil, nil); err != nil {
		t.Fatal(err)
	}
	expect(t, "light", string(w.Get(1, "light")), `{"power":3.0,"id":9007199254740993,"hum":{"$soft_ref":"sfx/hum.wav"}}`)
	expect(t, "moth", string(w.Get(w.Children(0)[1], "near")), `["bulb","//sfx/hum.wav",{"$ref":"town/wing.png"}]`)
	expect(t, "facts", string(w.Resource("facts")), `[3,false,5,true]`)
}

func TestBreachGivesTheScriptsLine(t *testing.T) {
	const source = "def impl(world, options, log):\n    world.find('bulb').set('light', 1)\nworld_pass('p', impl%s)"
	narrow := bind(t, fmt.Sprintf(source, ""), nil)
	_, err := narrow.RunWorld(t.Context(), lamps(), nil, nil)
	expect(t, "breach", fmt.Sprint(err), `town/BUILD:2:27: the pass //town:p changed "light" of entity "bulb", which its contract does not allow
  help: add "light" to its modifies`)
	if narrow.Key() == bind(t, fmt.Sprintf(source, ", modifies = ['light']"), nil).Key() {
		t.Error("the contract is not in the key")
	}
}

func TestScanner(t *testing.T) {
	pkg, scripts := hostWith().mustEvaluate(t, `
def impl(path, data):
    return [ref(data[4:9], span = (4, 9)), soft_ref("//top.png"), ref(data[10:])]
scanner("s", ["LVL", "*.map"], impl)`)
	expect(t, "exts", spell(t, pkg.Targets[0].Scanner.Exts), `[".lvl",".map"]`)
	refs, err := scripts.Scan(t.Context(), "//town:s", "maps/a.lvl", []byte("use b.png :gen"))
	expect(t, "refs", fmt.Sprint(refs, err), "[{maps/b.png false false 4 9} {top.png true false 0 0} {//maps:gen false false 0 0}] <nil>")
	_, err = scripts.Scan(t.Context(), "//town:s", "a.lvl", []byte("use ../ab x"))
	expect(t, "outside", fmt.Sprint(err), "a.lvl:1: \"../ab\" lies outside the project; move the file into it\n  found by the scanner //town:s")
}

func TestScriptsMayRecurse(t *testing.T) {
	step := bind(t, `
def make():
    self = struct(twice = lambda text: text if len(text) > 3 else self.twice(text * 2))
    def impl(data, options, log):
        def reverse(text):
            return text and reverse(text[1:]) + text[0]
        return self.twice(reverse(data))
    return impl
file_pass("p", make())`, nil)
	out, _, err := step.RunFile(t.Context(), "x", []byte("ab"), nil, nil)
	expect(t, "result", fmt.Sprint(string(out), err), "baba<nil>")
}
