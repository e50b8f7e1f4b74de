package passes_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules/decl"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" prune ,resolve-state{ keep = a , assign=g:o;t:n } ": "prune, resolve-state{assign=g:o;t:n,keep=a}",
		"move{by=1,2,3,fast=}, //a:b{}, :c":                   "move{by=1,2,3,fast=}, //a:b, :c",
		"a{k=x=y}":                                            "a{k=x=y}",
		" ":                                                   "",
		"a,,b":                                                `item 2 of the pipeline "a,,b" has no name`,
		"a,":                                                  `item 2 of the pipeline "a," has no name`,
		"a{x,k=1}":                                            `item 1 of the pipeline "a{x,k=1}" has the option "x" with no value; write key=value`,
		"a{k=1,k=2}":                                          `item 1 of the pipeline "a{k=1,k=2}" gives the option "k" twice`,
		"a{k=1":                                               `item 1 of the pipeline "a{k=1" has no "}" after its options`,
		"a{k={1}}":                                            `item 1 of the pipeline "a{k={1}}" is followed by "}", where a comma should be`,
		"a{k=a:x,}":                                           `the option "k" of a cannot be "a:x,", which pipeline text cannot spell`,
	} {
		steps, err := passes.Parse(text)
		got := ""
		if err == nil {
			got, err = passes.Print(steps)
		}
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestPrintedTextParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step := rapid.Custom(func(t *rapid.T) decl.Step {
			s := decl.Step{Pass: rapid.StringMatching(`(//a)?:?[a-c-]{1,3}`).Draw(t, "pass")}
			if options := rapid.MapOfN(rapid.StringMatching("[a-c]"), rapid.StringMatching(`[a1é:;]{0,2}[ ,={}]?[a1,=]{0,2}`), 0, 2).Draw(t, "options"); len(options) > 0 {
				s.Options = options
			}
			return s
		})
		steps := rapid.SliceOfN(step, 1, 3).Draw(t, "steps")
		text, err := passes.Print(steps)
		if err != nil {
			if !slices.ContainsFunc(steps, func(s decl.Step) bool {
				return strings.ContainsAny(strings.Join(slices.Collect(maps.Values(s.Options)), ""), " ,{}")
			}) {
				t.Fatal(err)
			}
			return
		}
		if again, err := passes.Parse(text); err != nil || !reflect.DeepEqual(again, steps) {
			t.Fatalf("%s parses as %v, %v", text, again, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("prune, resolve-state{assign=gate:open;time:night,keep=weather}, move{by=1,2,3}")
	f.Fuzz(func(t *testing.T, text string) {
		steps, err := passes.Parse(text)
		if err != nil {
			return
		}
		if printed, err := passes.Print(steps); err == nil {
			if again, err := passes.Parse(printed); err != nil || !reflect.DeepEqual(again, steps) {
				t.Fatalf("%q parses as %v, %v; want %v", printed, again, err, steps)
			}
		}
	})
}

func TestArrange(t *testing.T) {
	step := func(pass string, o decl.Order) decl.Step { return decl.Step{Pass: pass, Order: o} }
	own := decl.Pipeline{Steps: []decl.Step{step("prune", decl.Order{}), step("weld", decl.Order{}), step("prune", decl.Order{})}}
	fire := passes.Plugin{Label: "//:fire", Plugin: decl.Plugin{
		Phases: []decl.Phase{{Name: "bake", After: []string{"prepare"}, Before: []string{"main"}}},
		Steps:  []decl.Step{step("burn", decl.Order{Name: "fire", Before: []string{"weld"}}), step("light", decl.Order{Phase: "bake"})},
	}}
	smoke := passes.Plugin{Label: "//:smoke", Plugin: decl.Plugin{Steps: []decl.Step{step("puff", decl.Order{Before: []string{"fire"}})}}}
	ash := passes.Plugin{Label: "//:ash", Plugin: decl.Plugin{Requires: []string{"//:fire"}, Steps: []decl.Step{step("sweep", decl.Order{Name: "fire"})}}}
	for want, plugins := range map[string][]passes.Plugin{
		"prune weld prune": nil,
		"the step \"puff\" names the phase \"mian\", which does not exist\n  help: did you mean \"main\"?": {
			{Label: "//:smoke", Plugin: decl.Plugin{Steps: []decl.Step{step("puff", decl.Order{Phase: "mian"})}}},
		},
		"prune weld prune puff":                                         {smoke, smoke},
		"light prune puff burn weld prune":                              {smoke, fire},
		`the step "fire" is registered twice: by //:fire and by //:ash`: {ash, fire},
		"the plugin //:ash requires //:fire, which is not installed\n  help: add \"//:fire\" to the same plugins list": {ash},
	} {
		steps, err := passes.Arrange("//:own", own, plugins)
		var names []string
		for _, s := range steps {
			names = append(names, s.Pass)
		}
		if err != nil {
			names = []string{err.Error()}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
