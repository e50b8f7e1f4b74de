package headless

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
)

func expect[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s\n got: %v\nwant: %s", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func step(t *testing.T, l *Loop) {
	t.Helper()
	if err := l.Step(); err != nil {
		t.Fatal(err)
	}
}

func square(side int) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, side, side)))
	return b.Bytes()
}

// town returns a model that keeps the axis time, with some nodes before its own.
func town(image string, first ...string) []byte {
	nodes := append(first, `{"name": "sun", "extras": {"galley": {"when": {"time": "day"}}}}`,
		`{"name": "lamp", "extras": {"galley": {"states": [{"when": {"time": "night"}, "at": [0, 2, 0]}]}}}`)
	return fmt.Appendf(nil, `{"asset": {"version": "2.0"}, "images": [{"uri": %q}], "nodes": [%s],
		"extras": {"galley": {"axes": [{"key": "time", "values": ["day", "night"], "default": "day"}]}}}`, image, strings.Join(nodes, ","))
}

func content() Files {
	return Files{"town.gltf": town("wood.png"), "wood.png": square(4), "title.png": square(8), "beep.mp3": []byte("beep")}
}

func record(text string) *Record { return must(ParseRecord("run.jsonl", []byte(text))) }

func TestARunReplaysToTheSameTrace(t *testing.T) {
	systems := []System{{Name: "game", Run: func(l *Loop) (err error) {
		if slices.Contains(l.Frame.Held, "jump") {
			_, err = l.Play("beep.mp3")
		}
		l.AskText("name")
		return err
	}}}
	first := NewBackend(Options{Layers: []Layer{content()}, Record: record(`{"version": 1}
{"load": ["title.png", "wood.png"], "input": [{"press": "jump"}, {"release": "jump"}, {"axis": "x", "value": 0.5}]}
{"unload": ["title.png", "wood.png"], "state": {"time": 1}, "system": ["suspend"], "text": "Ada"}`)})
	first.Texts, first.Muted = []string{"Bo"}, true
	l := must(NewLoop(first, Config{World: "town.gltf", Systems: systems}))
	step(t, l)
	step(t, l)
	first.QueueSystem(Resume)
	step(t, l)
	first.QueueInput(Input{Release: "jump"})
	first.QueueSystem(Quit)
	expect(t, "run", l.Run(t.Context(), 100), "<nil>")
	const want = `0: load wood.png (image, 64 bytes)
0: load town.gltf (model, 0 bytes)
1: release jump
1: press jump
1: axis x 0.5
1: load title.png (image, 256 bytes)
1: load beep.mp3 (sound, 4 bytes)
1: play beep.mp3
2: system suspend
2: unload title.png
2: state time:night
2: hide 1 "sun"
2: play beep.mp3
2: text "Ada"
3: system resume
3: the sound device refused beep.mp3
3: text "Bo"
4: system quit
4: release jump`
	expect(t, "trace", strings.Join(l.Trace(), "\n"), want)
	expect(t, "backend", fmt.Sprint(first.Presented, first.Last.Number, first.Played, first.Clock().Now()), "3 4 [beep.mp3 beep.mp3] 66668")
	expect(t, "override", l.Scene().Component(l.Scene().Entities()[1], "translation"), "[0,2,0]")
	memory := first.Memory()
	expect(t, "memory", fmt.Sprint(memory.Stats(), memory.Snapshot("kind"), memory.Snapshot("phase")), "{68 324 0} map[image:64 sound:4] map[setup:64 update:4]")

	written := string(must(l.Record().Encode()))
	replay := must(NewLoop(NewBackend(Options{Layers: []Layer{content()}, Record: record(written)}), Config{World: "town.gltf", Systems: systems}))
	expect(t, "replay", replay.Run(t.Context(), 100), "<nil>")
	expect(t, "replayed trace", strings.Join(replay.Trace(), "\n"), want)
	expect(t, "replayed record", string(must(replay.Record().Encode())), written)

	files := content()
	delete(files, "beep.mp3")
	bare := must(NewLoop(NewBackend(Options{Layers: []Layer{files}, Record: record(written)}), Config{World: "town.gltf"}))
	expect(t, "what systems used is checked without them", bare.Run(t.Context(), 4), "frame 1: beep.mp3 is not in the output")
}

func TestReload(t *testing.T) {
	b := NewBackend(Options{Layers: []Layer{content()}})
	l := must(NewLoop(b, Config{World: "town.gltf"}))
	l.Cap = 30
	change := func(path string, data []byte) {
		t.Helper()
		expect(t, "change", b.Change(0, path, data), "<nil>")
		step(t, l)
	}
	_, err := l.Load("later.png")
	expect(t, "missing", err, "later.png is not in the output")
	change("later.png", square(2))
	expect(t, "a path that was not found loads once it is there", l.Loaded("later.png").Size, "16")

	expect(t, "switch", l.Switch("time", "night"), "<nil>")
	change("town.gltf", town("stone.png", `{"name": "well"}`))
	step(t, l)
	expect(t, "the error stays", b.Last, "{3 30 [{town.gltf town.gltf does not load: stone.png is not in the output}]}")
	expect(t, "the old value stays", l.Scene().Entities(), "[{1 sun 0 false 0} {2 lamp 0 true 1}]")
	change("stone.png", square(1))
	expect(t, "the error goes", b.Last, "{4 30 []}")
	expect(t, "ids and state are kept", l.Scene().Entities(), "[{3 well 0 true 0} {1 sun 0 false 1} {2 lamp 0 true 2}]")
	expect(t, "the old image goes", b.Memory().Stats().Live, "20")

	_ = b.Change(0, "a", nil)
	_ = b.Change(0, "./a", nil)
	expect(t, "a change is told once", fmt.Sprint(b.PollChanged(), b.PollChanged()), "[a] []")
}

func TestOrderOfSystems(t *testing.T) {
	var ran []string
	system := func(name, phase string, after ...string) System {
		return System{Name: name, Phase: phase, After: after, Run: func(*Loop) error { ran = append(ran, name); return nil }}
	}
	var withdraw func() error
	adder := System{Name: "adder", Assimilate: func(l *Loop, fed Fed) (err error) {
		if l.Frame.Number == 1 {
			ran = append(ran, fed.Input[0].Press+"="+l.Frame.Pressed[0])
			withdraw, err = l.Add(system("added", PresentPhase))
		}
		return err
	}}
	l := must(NewLoop(NewBackend(Options{Record: record("{\"version\": 1}\n{\"input\": [{\"press\": \"a\"}]}")}), Config{
		Phases:  []Phase{{Name: "late", After: []string{InputPhase}}, {Name: "mix", Before: []string{AudioPhase}}, {Name: "post", Kind: FramePhase}},
		Systems: []System{system("post", "post"), system("mix", "mix"), system("late", "late"), system("b", "", "c", "nobody"), adder},
		Plugins: []Plugin{{Name: "fire", Systems: []System{system("c", "")}}},
	}))
	frame := func() []string { ran = nil; step(t, l); return ran }
	expect(t, "first", frame(), "[a=a c b late mix post]")
	expect(t, "second", frame(), "[c b late mix added post]")
	expect(t, "withdraw", withdraw(), "<nil>")
	for _, bad := range []Plugin{
		{Name: "p", Systems: []System{system("b", "")}}, {Name: "p", Systems: []System{system("x", "nowhere")}},
		{Name: "p", Systems: []System{system("x", InputPhase, "b")}}, {Name: "p", Requires: []string{"water"}},
		{Name: "p", Phases: []Phase{{Name: "x", Kind: StepPhase, After: []string{AudioPhase}}}},
	} {
		if _, err := l.Install(bad); err == nil {
			t.Errorf("%+v was installed", bad)
		}
	}
	expect(t, "third", frame(), "[c b late mix post]")
}

func TestFailures(t *testing.T) {
	files := content()
	files["cut.png"], files["cut.wav"], files["cut.ogg"] = square(64)[:60], []byte("RIFF....WAVEdata\x10\x00\x00\x00ab"), []byte("OggS")
	files["bad.json"], files["loop.gltf"] = []byte("{"), town("loop.gltf")
	for frame, want := range map[string]string{
		`{"load": ["Title.png"]}`:                          "frame 2: Title.png is not in the output",
		`{"load": ["cut.png"]}`:                            "frame 2: cut.png does not load: ",
		`{"load": ["cut.wav"]}`:                            "frame 2: cut.wav does not load: the file is cut short",
		`{"load": ["cut.ogg"]}`:                            "frame 2: cut.ogg does not load: the file is cut short",
		`{"load": ["bad.json"]}`:                           "frame 2: bad.json does not load: ",
		`{"load": ["loop.gltf"]}`:                          "frame 2: loop.gltf does not load: it shows the model loop.gltf as an image",
		`{"state": {"tmie": "night"}}`:                     "frame 2: town.gltf has no kept axis \"tmie\"\n  help: did you mean \"time\"?",
		`{"state": {"time": "dusk"}}`:                      "frame 2: the axis \"time\" has no value \"dusk\"\n  help: its values are day, night",
		`{"load": ["title.png"], "unload": ["title.png"]}`: "frame 2: 320 bytes are live, and the limit is 300",
	} {
		l := must(NewLoop(NewBackend(Options{Layers: []Layer{files}, Record: record("{\"version\": 1}\n{}\n" + frame)}), Config{World: "town.gltf", MaxMemory: 300}))
		err := l.Run(t.Context(), 5)
		if failure, ok := errors.AsType[*Failure](err); !ok || !strings.HasPrefix(failure.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", frame, err, want)
		}
	}
}

func TestOtherPartsCanBeSet(t *testing.T) {
	run := func(memory Memory, clock Clock) *Backend {
		b := NewBackend(Options{Layers: []Layer{content()}})
		b.SetMemory(memory)
		b.SetClock(clock)
		b.SetStorage(MapStorage{"own": "1"})
		l := must(NewLoop(b, Config{World: "town.gltf"}))
		step(t, l)
		expect(t, "storage", l.Record().Storage, "map[own:1]")
		return b
	}
	expect(t, "none", run(nil, nil).Presented, "1")
	expect(t, "fixed", run(FixedMemory(MemoryStats{1, 2, 3}), nil).Memory().Stats(), "{1 2 3}")
	byPath := run(CountedMemory(Scopes{"path": func(a Allocation) string { return a.Path }}), &FakeClock{Step: 5})
	expect(t, "scopes", fmt.Sprint(byPath.Memory().Snapshot("path"), byPath.Clock().Now()), "map[wood.png:64] 5")
	if stats := run(HeapMemory(), RealClock()).Memory().Stats(); stats.Live < 10_000 || stats.Peak < stats.Live {
		t.Errorf("the real heap is %+v", stats)
	}
}
