package starlark

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const threeLevels = `project(levels = ["development", "playtest", "production"],
    profiles = [profile("web"), profile("web-demo", parent = "web"), profile("pc")])`

func TestDeclarations(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{`assets("a", ["x.glb", "//top.glb", ":gen", "sub\\y.glb", "../z/..."], "prune, :mine{n=1}", soft_refs = "s.png")`,
			`"Assets":{"Srcs":["town/x.glb","top.glb","//town:gen","town/sub/y.glb","//z/..."],"Pipeline":{"Steps":[{"Pass":"prune"},{"Pass":"//town:mine","Options":{"n":"1"}}]},"Refs":{"Soft":["town/s.png"]}}`},
		{`asset(name = "a", src = "x.png", out = "small/x.png")`, `"Asset":{"Src":"town/x.png","Out":"town/small/x.png"}`},
		{`command("c", "cat $in > $out[0]", ["o.txt", "dir/"], srcs = ["i"], tools = ["jq", "bin/t", ":t", "/bin/x"], env = {"N": 3}, version_cmd = "jq -V", timeout = "1.5s")`,
			`"Command":{"Program":{"Shell":"cat $in > $out[0]","Tools":[{"Name":"town/jq","OnPath":"jq"},{"Name":"town/bin/t"},{"Name":"//town:t"},{"OnPath":"/bin/x"}],"Env":{"N":"3"},"VersionArgv":["sh","-c","jq -V"],"Timeout":1500000000},"Srcs":["town/i"],"Outs":["town/o.txt","town/dir/"]}`},
		{`command_pass("p", ["enc", "-q", 0.5, "$in", "$out"], ext = "+.z", may_read = ["."], timeout = 2)`,
			`"CommandPass":{"Program":{"Argv":["enc","-q","0.5","$in","$out"],"MayRead":["town"],"Timeout":2000000000},"Ext":"+.z"}`},
		{`pipeline("p", [step("resolve-state{keep=t}", assign = {"a": "b", "c": 1}, assign_class = ["x:y"], off = None), step(":s", "n", "finish", after = [":t"], my_flag = True)], [phase("late", after = "main")], [":plug"])`,
			`"Pipeline":{"Steps":[{"Pass":"resolve-state","Options":{"assign":"a:b;c:1","assign-class":"x:y","keep":"t"}},{"Pass":"//town:s","Options":{"my_flag":"true"},"Order":{"Name":"n","Phase":"finish","After":["//town:t"]}}],"Phases":[{"Name":"late","After":["main"]}],"Plugins":["//town:plug"]}`},
		{`cook_rule("r", ["a", loaded_by("run.jsonl")])`, `"CookRule":{"Assets":["town/a"],"LoadedBy":["town/run.jsonl"],"Priority":1,"Recursive":true}`},
		{`cook_rule("r", [], ALWAYS_COOK, -2, False, ":dlc")`, `"CookRule":{"Include":"production","Priority":-2,"Chunk":"dlc"}`},
		{`cook_rule("r", [], "DevelopmentAlwaysCook", recursive = False)`, `"CookRule":{"Include":"development","Exclude":"production","Priority":1}`},
		{`cook_rule("r", [], rule(include = "development", exclude = "playtest"), recursive = False)`, `"CookRule":{"Include":"development","Exclude":"playtest","Priority":1}`},
		{`cook_rule("r", glob(["debug/**"]), NEVER_COOK, recursive = False)`, `"CookRule":{"Assets":["town/debug/g.glb"],"Exclude":"development","Priority":1,"Globbed":["town/debug"]}`},
		{`chunk("dlc", budget = "1.5 MiB")`, `"Chunk":{"Parents":["main"],"Budget":1572864}`},
		{`chunk("main", budget = "25MB")`, `"Chunk":{"Parents":[],"Budget":25000000}`},
		{`atlas("ui", ["a.png"])`, `"Atlas":{"Srcs":["town/a.png"],"Padding":2,"MaxSize":4096}`},
		{`load("@galley//tools.star", "oggenc")` + "\n" + `oggenc("ogg", quality = 5)`,
			`"CommandPass":{"Program":{"Argv":["oggenc","--quiet","--serial","1","--quality","5","$in","-o","$out"],"Install":"install the Vorbis tools: ` + "`apt install vorbis-tools` or `brew install vorbis-tools`" + `"},"Ext":".ogg"}`},
	} {
		h := hostWith(projectFile, threeLevels, "town/debug/g.glb", "")
		expect(t, c.source, h.last(t, c.source), c.want)
		expect(t, "as Windows saves it: "+c.source, h.last(t, "\ufeff# note\r\n"+strings.ReplaceAll(c.source, "\n", "\r\n")+"\r\n"), c.want)
		if h.askedConfig {
			t.Errorf("%s asked for the level, with no select", c.source)
		}
	}
}

func TestEveryRecipeSaysHowToInstallItsProgram(t *testing.T) {
	tools, err := testLanguage.begin(t.Context(), "BUILD", hostWith()).library(bundledPrefix + "tools.star")
	if err != nil {
		t.Fatal(err)
	}
	for name := range tools.globals {
		if name[0] != '_' {
			more := map[string]string{"ffmpeg": `, ".ogg"`}[name]
			pkg, _ := hostWith().mustEvaluate(t, fmt.Sprintf("load('@galley//tools.star', '%s')\n%[1]s('p'%s)", name, more))
			if !strings.HasPrefix(pkg.Targets[0].CommandPass.Program.Install, "install ") {
				t.Errorf("%s does not", name)
			}
		}
	}
}

func TestEntities(t *testing.T) {
	pkg, _ := hostWith("lib.star", `LAMP = entity("lamp", prefab = "lamp.prefab", uid = 0, overrides = {1: {"model": "b.glb", "light": {"i": 6.5}}})`).mustEvaluate(t, `
load("//:lib.star", "LAMP")
door = {"sound": ref("creak.wav"), "to": soft_ref("//cave:cave"), "big": 1 << 70}
gate = entity("gate", model = "gate.glb", at = (0, 0, 4), scale = 2, when = {"open": True}, components = {"door": door},
    states = [state(when = {"open": "off"}, model = ":shut")], children = [entity("knob")])
door["sound"] = "an edit after the call"
world("w", axes = [axis("open", default = "on")], state = {"open": 0}, entities = [gate, LAMP, entity(parent = "lamp", state = {"team": "red"})])`)
	w := pkg.Targets[0].World
	expect(t, "axes", string(w.Axes)+spell(t, w.State), `[{"key":"open","default":"on"}]{"open":"0"}`)
	var got []string
	for _, e := range w.Entities {
		got = append(got, e.Pos.Short()+" "+string(e.JSON))
	}
	expect(t, "entities", strings.Join(got, "\n"), `town/BUILD:4 {"uid":1,"name":"gate","model":"//town/gate.glb","at":[0,0,4],"scale":[2,2,2],"when":{"open":"on"},"states":[{"when":{"open":"off"},"model":"//town:shut"}],"components":{"door":{"sound":{"$ref":"//town/creak.wav"},"to":{"$soft_ref":"//cave:cave"},"big":1180591620717411303424}}}
town/BUILD:5 {"uid":2,"parent":1,"name":"knob"}
lib.star:1 {"uid":0,"name":"lamp","prefab":"//town/lamp.prefab","overrides":{"1":{"model":"//town/b.glb","light":{"i":6.5}}}}
town/BUILD:7 {"uid":3,"parent":0,"state":{"team":"red"}}`)
}

func TestSelect(t *testing.T) {
	for _, c := range []struct{ config, value, want string }{
		{"pc development", `select({"web": "w", "default": "d"})`, "d"},
		{"web-demo development", `select({"web": "w", "default": "d"})`, "w"},
		{"web-demo development", `select({"web": "w", "web-demo": "x"})`, "x"},
		{"default production", `select({"production": "p", "default": "d"})`, "p"},
		{"web production", `select({"production": "s", "web": "s"})`, "s"},
		{"web-demo production", `select({"production": "p", "web": "w", "web-production": "both"})`, "both"},
		{"web playtest", `["a"] + select({"web": ["b"], "pc": []}) + select({"playtest": select({"web": ["c"]})})`, "a b c"},
		{"web playtest", `["a", select({"web": None}), "x" + select({"default": "y"})]`, "a xy"},
	} {
		h := hostWith(projectFile, threeLevels)
		h.config.Profile, h.config.Level, _ = strings.Cut(c.config, " ")
		pkg, _ := h.mustEvaluate(t, `assets("a", `+c.value+`)`)
		expect(t, c.config+" "+c.value, strings.ReplaceAll(strings.Join(pkg.Targets[0].Assets.Srcs, " "), "town/", ""), c.want)
	}
	h := hostWith()
	if h.mustEvaluate(t, `unused = step("x", n = select({"default": 1}))`); h.askedConfig {
		t.Error("a select that no declaration reads asked for the level")
	}
}

func TestGlobResultsAreFilesWhateverTheirNames(t *testing.T) {
	files := []string{"town/...", "town/:x", `town/a\b.png`, "town/c:/d", "town/e/...", "town/f:g [1].png", "town/žaba.png"}
	h := hostWith("top.png", "")
	for _, file := range files {
		h.files[file] = ""
	}
	pkg, _ := h.mustEvaluate(t, `
assets("all", glob(["**"]))
assets("far", glob(["../*.png", "*\\[1\\].png"]))
assets("windows", glob(["e\\*"]))
glob(["*.wav"])
glob(["*.ogg"], allow_empty = True)
world("w", entities = [entity(model = glob([":*"]))])`)
	expect(t, "model", string(pkg.Targets[3].World.Entities[0].JSON), `{"uid":0,"model":"./:x"}`)
	expect(t, "all", spell(t, pkg.Targets[0].Assets.Srcs), spell(t, files))
	expect(t, "far", spell(t, pkg.Targets[1].Assets.Srcs), `["top.png","town/f:g [1].png"]`)
	expect(t, "windows", spell(t, pkg.Targets[2].Assets.Srcs), `["town/e/..."]`)
	expect(t, "warnings", fmt.Sprint(pkg.Warnings), `[town/BUILD:5:5: the glob of ["*.wav"] matches no file
  help: check the pattern, whose case matters, or add allow_empty = True]`)
}

func TestProject(t *testing.T) {
	for source, want := range map[string]string{
		"": `{"Levels":["development","production"]}`,
		`project(profiles = [profile("web", overlays = ["platform\\web/"], extensions = [], budget = 100, facts = {"touch": True})], ignore = ["./raw/", "//tmp/*"], plugins = [":p"])`: `{"Levels":["development","production"],"Profiles":[{"Name":"web","Overlays":["platform/web"],"Extensions":[],"Budget":100,"Facts":{"touch":true}}],"Ignore":["raw/**","tmp/*"],"Plugins":["//:p"]}`,
		`project(levels = ["a", "a"])`:                                 `PROJECT.galley:1:8: project(levels): the level "a" is listed twice`,
		`project(levels = [])`:                                         `PROJECT.galley:1:8: project(levels): a project needs at least one level`,
		`project(levels = ["../x"])`:                                   `PROJECT.galley:1:8: project(levels): expected a name of letters, digits, "-", "_" and ".", not "../x"`,
		"project()\nproject()":                                         `PROJECT.galley:2:8: project() is called a second time; put all the settings in one call`,
		`project(profiles = [profile("a", "b"), profile("b", "a")])`:   `PROJECT.galley:1:8: project(profiles): the profile "a" descends from itself: a → b → a`,
		`project(profiles = [profile("web"), profile("demo", "wbe")])`: "PROJECT.galley:1:8: project(profiles): the parent \"wbe\" of the profile \"demo\" is not declared\n  help: did you mean \"web\"?",
	} {
		project, err := hostWith(projectFile, source).Project()
		if err != nil {
			expect(t, source, err.Error(), want)
		} else {
			expect(t, source, spell(t, project), want)
		}
	}
}

func TestFormat(t *testing.T) {
	const tidy = "# keep\ncommand(name = \"c\", srcs = [\"b\", \"a\"])\n"
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	const untidy = "# keep\ncommand( name='c',srcs=[ 'b','a' ])"
	for source, want := range map[string]string{
		untidy: tidy, tidy: tidy, windows(untidy): windows(tidy), "": "",
		"x = (\n":            "BUILD:2:1: syntax error: got end of file, want primary expression",
		"while x:\n  pass\n": "BUILD:1: the formatter does not know this syntax, such as a while loop\n  help: the file itself is valid, and cooks as it is",
	} {
		out, err := Format("BUILD", []byte(source))
		if err != nil {
			out = []byte(err.Error())
		}
		expect(t, source, string(out), want)
	}
	source, _ := bundled.ReadFile("bundled/tools.star")
	out, err := Format("tools.star", source)
	expect(t, fmt.Sprint("tools.star ", err), string(out), string(source))
}

// BenchmarkDeclarations compares 100,000 commands with the same calls of a function that does nothing.
func BenchmarkDeclarations(b *testing.B) {
	var source []byte
	for i := range 100_000 {
		source = fmt.Appendf(source, `command(name = "c%d", srcs = ["in/%[1]d.txt"], outs = ["out/%[1]d.txt"], cmd = ["cp", "$in", "$out"])`+"\n", i)
	}
	b.Run("galley", func(b *testing.B) {
		for b.Loop() {
			pkg, _, err := New().Package(context.Background(), "BUILD", source, hostWith())
			if err != nil || len(pkg.Targets) != 100_000 {
				b.Fatal(err)
			}
		}
	})
	b.Run("interpreter", func(b *testing.B) {
		nothing := method("command", func(unpacker) (starlark.Value, error) { return starlark.None, nil })
		for b.Loop() {
			if _, err := starlark.ExecFileOptions(&syntax.FileOptions{}, &starlark.Thread{}, "BUILD", source, starlark.StringDict{"command": nothing}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
