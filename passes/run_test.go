package passes_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

type (
	contract = passes.Contract
	names    = []string
	body     = func(*passes.Context, *world.World)
)

func stepOf(t *testing.T, name string, c contract, do body) *passes.Step {
	t.Helper()
	p := &passes.Pass{Name: name, Contract: c, World: func(ctx *passes.Context, w *world.World) error { do(ctx, w); return nil }}
	return passtest.Steps(t, name, p)[0]
}

const gate = `{"asset": {"version": "2.0"}, "extras": {"fog": 1}, "scenes": [{"nodes": [0, 1, 2]}], "materials": [{"name": "oak"}],
	"nodes": [{"name": "gate", "extras": {"door": 1}}, {"name": "post"}, {"name": "guard", "skin": 0}], "skins": [{"joints": [1]}]}`

func TestContracts(t *testing.T) {
	breach := func(did, help string) string {
		return "the pass p " + did + ", which its contract does not allow\n  help: " + help
	}
	set := func(e world.ID, name string, values ...world.JSON) body {
		return func(_ *passes.Context, w *world.World) {
			for _, value := range values {
				w.Set(e, name, value)
			}
		}
	}
	despawn := func(_ *passes.Context, w *world.World) { w.Despawn(1) }
	for _, c := range []struct {
		contract contract
		do       body
		want     string
	}{
		{contract{}, set(0, "door", "1"), ""},
		{contract{Provides: names{"door"}}, set(1, "door", "1", "2"), ""},
		{contract{Modifies: names{"door"}}, set(1, "door", "1"), breach(`added "door" to entity "post"`, `add "door" to its provides`)},
		{contract{Provides: names{"door"}}, set(0, "door", "2"), breach(`changed "door" of entity "gate"`, `add "door" to its modifies`)},
		{contract{Modifies: names{"door"}}, set(0, "door", ""), breach(`removed "door" from entity "gate"`, `add "door" to its removes`)},
		{contract{}, despawn, breach(`despawned entity "post"`, "declare that it despawns")},
		{contract{Despawns: true}, despawn, `after the pass p, "joints" of skin 0 refers to entity "post", which does not exist`},
		{contract{}, func(_ *passes.Context, w *world.World) { w.SetParent(1, 0) }, breach(`changed "children" of entity "post"`, `add "children" to its modifies`)},
		{contract{}, func(_ *passes.Context, w *world.World) { w.SetItem(world.Material, 0, "{}") },
			breach(`edited material "oak" of "materials"`, `add "materials" to its modifies`)},
		{contract{RemovesByLog: true}, func(_ *passes.Context, w *world.World) { w.SetResource("fog", "") },
			breach(`removed "fog" from the world`, `add "fog" to its removes`)},
		{contract{RemovesByLog: true}, func(ctx *passes.Context, w *world.World) { w.Remove(0, "door"); ctx.Log.Removed("door") }, ""},
		{contract{RemovesByLog: true}, set(0, "door", ""),
			"the pass p removed \"door\" from entity \"gate\" without recording it in its log\n  help: record it, or add \"door\" to its removes"},
		{contract{}, func(_ *passes.Context, w *world.World) { w.Under("q", contract{Despawns: true}).Despawn(0) }, "the pass p cannot exchange its contract for another"},
		{contract{Provides: names{"scale"}}, set(0, "scale", "[1,2]"), `after the pass p, "scale" of entity "gate" is [1,2], not three numbers`},
		{contract{Modifies: names{"door"}}, set(0, "door", "NaN"), `p: "door" of entity "gate" cannot be NaN: it is not valid JSON`},
		{contract{Provides: names{"*"}}, set(0, "galley", "1"),
			`p: entity "gate" cannot have "galley", which is the name of Galley's own data; choose another name`},
		{contract{Provides: names{"*"}}, set(0, "extras.door", "1"), `p: entity "gate" cannot have "extras.door"; call it "door"`},
		{contract{Modifies: names{"asset"}}, func(_ *passes.Context, w *world.World) { w.SetResource("asset", "{}") },
			`after the pass p, "asset" of the world is {}, which has no "version"`},
		{contract{Provides: names{"*"}}, set(0, "extras.scale", "1"), ""},
		{contract{Requires: names{"lock"}}, despawn, "the pass p requires \"lock\", which the world does not have\n" +
			"  help: put a pass that provides it earlier, or declare that this one may lack inputs"},
		{contract{Requires: names{"door", "dor"}, MayLackInputs: true}, despawn, "the pass p requires \"dor\", which the world does not have\n  help: did you mean \"door\"?"},
		{contract{Requires: names{"lock", "key"}, MayLackInputs: true}, despawn, ""},
	} {
		_, err := passtest.Run(t, passtest.Read(t, gate), &passtest.Host{}, stepOf(t, "p", c.contract, c.do))
		if got := strings.TrimPrefix(fmt.Sprint(err), "<nil>"); got != c.want {
			t.Errorf("under %+v:\n got %s\nwant %s", c.contract, got, c.want)
		}
	}
}

func TestPanicIsAnError(t *testing.T) {
	step := stepOf(t, "p", contract{}, func(*passes.Context, *world.World) { panic("oops") })
	if _, err := passtest.Run(t, world.New(), &passtest.Host{}, step); err == nil || !strings.HasPrefix(err.Error(), "the pass p crashed: oops\n") {
		t.Errorf("got %v", err)
	}
}

func TestReport(t *testing.T) {
	step := stepOf(t, "p", contract{Requires: names{"door"}, MayLackInputs: true, Provides: names{"lock"}, Removes: names{"door"}},
		func(ctx *passes.Context, w *world.World) {
			w.Remove(0, "door")
			w.Set(0, "lock", "true")
			ctx.Log.Count("locks", 2)
			ctx.Log.Drop("doors", 1)
		})
	step.Pass.Settings, step.Pass.Approximates = names{"threads"}, "rounds"
	reports, err := passtest.Run(t, passtest.Read(t, gate), &passtest.Host{}, step, step)
	if err != nil {
		t.Fatal(err)
	}
	reports[0].Nanoseconds = 0
	want := names{"p: 0s; locks: 2; dropped doors: 1; added lock; removed door; approximates: rounds; settings threads: 1", "p: skipped, since its inputs are absent"}
	if got := (names{reports[0].String(), reports[1].String()}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	_, err = step.RunWorld(t.Context(), world.New(), &passtest.Host{}, nil)
	if want := `the pass p needs the setting "threads", which this run does not state`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestHostErrorsStayVisible(t *testing.T) {
	lost := errors.New("lost")
	p := &passes.Pass{Name: "p", File: func(*passes.Context, string, []byte) ([]byte, error) { return nil, lost }}
	if _, _, err := passtest.Steps(t, "p", p)[0].RunFile(t.Context(), "a.txt", nil, &passtest.Host{}, nil); !errors.Is(err, lost) {
		t.Errorf("got %v", err)
	}
}

func TestDryRun(t *testing.T) {
	door := names{"door"}
	steps := map[rune]*passes.Step{
		'r': stepOf(t, "strip", contract{Removes: door}, nil),
		'p': stepOf(t, "hang", contract{Provides: door}, nil),
		'n': stepOf(t, "oil", contract{Requires: door, Modifies: door}, nil),
		'l': stepOf(t, "paint", contract{Requires: door, MayLackInputs: true}, nil),
		's': stepOf(t, "fix", contract{Settles: door}, nil),
	}
	const starved = "the pass oil can never run: it requires \"door\", which strip removes before it\n  help: change the order of the passes, or add one that provides it"
	for pipeline, want := range map[string]string{
		"n": "", "rpn": "", "rl": "", "sps": "", "sn": "", "ps": "",
		"rn":  starved,
		"rnn": starved + "\n" + starved,
		"sp":  "the pass hang provides \"door\" after fix has settled it\n  help: move it before fix, or run fix again after it",
	} {
		var list []*passes.Step
		for _, letter := range pipeline {
			list = append(list, steps[letter])
		}
		if got := strings.TrimPrefix(fmt.Sprint(passes.DryRun(list)), "<nil>"); got != want {
			t.Errorf("%s: got %s, want %s", pipeline, got, want)
		}
	}
	if passes.DryRunOn([]*passes.Step{steps['n']}, nil) == nil || passes.DryRunOn([]*passes.Step{steps['n']}, door) != nil {
		t.Error("DryRunOn does not go by the names of the input")
	}
}

func TestBind(t *testing.T) {
	p := &passes.Pass{Name: "size", Version: "1", Options: []passes.Option{
		{Name: "max", Type: passes.Int, Default: "512"}, {Name: "sharp", Type: passes.Bool}, {Name: "note", Type: passes.String},
		{Name: "format", Type: passes.String, Default: "png", Choices: names{"png", "webp"}},
	}}
	for want, options := range map[string]map[string]string{
		"size":                    {"max": "0512"},
		"size{max=64,sharp=true}": {"sharp": "True", "max": "64"},
		"the pass size has no option \"mxa\"\n  help: did you mean \"max\"?":              {"mxa": "1"},
		`the option "max" of size is a whole number, not "big"`:                           {"max": "big"},
		`the option "format" of size is one of png, webp, not "gif"`:                      {"format": "gif"},
		`the option "note" of size cannot be "a:1,b=2", which pipeline text cannot spell`: {"note": "a:1,b=2"},
	} {
		step, err := p.Bind(options)
		if err != nil && err.Error() != want || err == nil && step.String() != want {
			t.Errorf("got %v, %v; want %s", step, err, want)
		}
	}
	plain, _ := p.Bind(nil)
	same, _ := p.Bind(map[string]string{"max": "512"})
	other, _ := p.Bind(map[string]string{"max": "51"})
	if plain.Key() != same.Key() || plain.Key() == other.Key() {
		t.Error("keys do not follow the values of the options")
	}
}
