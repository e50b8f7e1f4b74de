package starlark

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestErrors(t *testing.T) {
	h := hostWith(projectFile, threeLevels,
		"defs.star", "def props(name):\n    assets(name = name, srcs = [3])\nLIST = []",
		"broken.star", "x = 1 // 0",
		"eager.star", `assets("a", [])`)
	h.config.Profile = "web"
	for _, c := range [][2]string{
		{`asets(name = "a")`, "town/BUILD:1:1: undefined: asets\n  help: did you mean \"assets\"?"},
		{"qqqqq\nzzzzz", "town/BUILD:1:1: undefined: qqqqq\ntown/BUILD:2:1: undefined: zzzzz\n" +
			"  help: if this is another tool's file, put an empty BUILD.galley beside it, or list it in project(ignore = [...])"},
		{`assets(name = "a" srcs = [])`, "town/BUILD:1:23: syntax error: got identifier, want ','"},
		{"\xff\xfea\x00", "town/BUILD: the file is UTF-16 text\n  help: save it as UTF-8"},
		{`assets(name = "a", src = [])`, "town/BUILD:1:7: assets() has no argument \"src\"\n  help: did you mean \"srcs\"?"},
		{`ctx.load("a")`, "town/BUILD:1:9: syntax error: not an identifier\n  help: load is a keyword of Starlark; a system writes ctx.load_asset(path) and fed.loads"},
		{`assets(name = "a")`, "town/BUILD:1:7: assets() needs the argument srcs"},
		{`assets("a", [], name = "b")`, "town/BUILD:1:7: assets() is given name twice"},
		{"assets(\"a\", [])\nchunk(\"a\")", "town/BUILD:2:6: chunk(name): //town:a is already declared at town/BUILD:1\n  help: give one of them another name"},
		{`world("../w")`, `town/BUILD:1:6: world(name): expected a name such as "props", not "../w"`},
		{`assets(select({"default": "a"}), [])`, "town/BUILD:1:7: assets(name): a name cannot be a select"},
		{`assets("a", ["../../x"])`, `town/BUILD:1:7: assets(srcs): "../../x" lies outside the project; move the file into it`},
		{"x = []\nx.append(x)\nassets(\"a\", x)", "town/BUILD:3:7: assets(srcs): a list or dict holds itself, or nests too deeply"},
		{`"a".uper()`, "town/BUILD:1:4: string has no .uper field or method\n  help: did you mean \"upper\"?"},
		{"load(\"//:defs.star\", \"props\")\nprops(\"p\")", "defs.star:2:11: assets(srcs): expected a string, not 3\n  at defs.star:2:11, in props\n  at town/BUILD:2:6"},
		{"load(\"../defs.star\", \"LIST\")\nLIST.append(1)", "town/BUILD:2:12: append: cannot append to frozen list"},
		{`load("//:defs.star", "prop")`, "town/BUILD:1:1: load: name prop not found in module //:defs.star\n  help: did you mean \"props\"?"},
		{`load("//:broken.star", "x")`, "broken.star:1:7: floored division by zero"},
		{`load(":gone.star", "x")`, "town/BUILD:1:1: cannot load :gone.star: town/gone.star does not exist"},
		{`load("//:eager.star", "x")`, "eager.star:1:7: assets() works only while a BUILD file is read\n  help: call it from a BUILD file, or from a function that one calls"},
		{"load(\"@galley//tools.star\", \"ffmpeg\")\nffmpeg(\"f\", \"ogg\")", `town/BUILD:2:7: command_pass(ext): expected ".ogg" to replace the extension or "+.spv" to add one, not "ogg"`},
		{`assets("a", select({"wbe": []}))`, "town/BUILD:1:7: assets(srcs): the select's key \"wbe\" is no profile and no level\n  help: did you mean \"web\"?"},
		{`assets("a", select({"pc": []}))`, "town/BUILD:1:7: assets(srcs): no key of the select matches the profile web at the level development\n  help: add the key \"default\""},
		{`atlas("a", [], select({"web": 1, "development": 2}))`, "town/BUILD:1:6: atlas(padding): the select's keys \"web\" and \"development\" both match, and give 1 and 2\n  help: add the key \"web-development\" to say which is meant"},
		{`cook_rule("r", [], "AlwaysCok")`, "town/BUILD:1:10: cook_rule(rule): there is no rule \"AlwaysCok\"\n  help: did you mean \"AlwaysCook\"?"},
		{`cook_rule("r", [], rule("playtest", "playtest"))`, "town/BUILD:1:10: cook_rule(rule): the inclusion at playtest must lie below the exclusion at playtest\n  help: an inclusion also holds at every lower level, and an exclusion at every higher one; the levels are development, playtest, production"},
		{`chunk("c", budget = "lots")`, `town/BUILD:1:6: chunk(budget): expected a size such as "25MB", "1.5GiB" or 4096, not "lots"`},
		{`command("c", "echo $HOME", ["o"])`, "town/BUILD:1:8: command(): cmd uses \"$HOME\", which is not one of $in, $out, $tool and $depfile\n  help: write $$HOME to pass a dollar sign on"},
		{`command("c", "true", ["o", "./o"])`, "town/BUILD:1:8: command(outs): town/o is listed twice"},
		{"world(\"w\", entities = [\n  entity(\"e\", at = (1, 2))])", "town/BUILD:2:9: entity(at): expected three numbers (x, y, z), not (1, 2)\n  at town/BUILD:1:6"},
		{`world("w", entities = [entity("gate"), entity(parent = "gat")])`, "town/BUILD:1:46: entity(parent): the world has no entity \"gat\"\n  at town/BUILD:1:6\n  help: did you mean \"gate\"?"},
		{`world("w", entities = [entity(components = {"x": float("nan")})])`, "town/BUILD:1:30: entity(components): the number nan is not finite\n  at town/BUILD:1:6"},
		{`world("w", axes = [axis("t", ["a"], "b")])`, "town/BUILD:1:24: axis(): the default \"b\" of the axis \"t\" is not one of its values: a\n  at town/BUILD:1:6"},
		{`world("w", entities = ["gate"])`, `town/BUILD:1:6: world(entities): expected entity(…), not "gate"`},
		{`file_pass("p", lambda data: data)`, "town/BUILD:1:10: file_pass(impl): expected a function of (data, options, log), not <function lambda>"},
		{"def outer():\n    def walk(a, b, c): walk()\n    return walk\nfile_pass('p', outer())", "town/BUILD:2:5: the inner function walk calls itself, and outlives the call that made it\n  help: move it to the top of the file"},
		{`playtest("t", frames = 1 << 30)`, "town/BUILD:1:9: playtest(frames): expected at most 10000000, not 1073741824"},
		{"while True: pass", "town/BUILD:1:1: the script was stopped after 200000 steps\n  help: look for a loop that never ends; work that really is this large belongs in a command or a Go pass"},
	} {
		if _, _, err := h.evaluate(c[0]); err == nil {
			t.Errorf("%s: no error", c[0])
		} else {
			expect(t, c[0], err.Error(), c[1])
		}
	}
}

func TestContextStopsAnEvaluation(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, _, err := (language{steps: 1 << 62}).Package(ctx, "BUILD", []byte("while True: pass"), hostWith()); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}
