package order

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// parse returns items a, b, c… with constraints such as "c<a".
func parse(n int, constraints string) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = Item{Name: string(rune('a' + i)), Owner: fmt.Sprint("owner ", i)}
	}
	for c := range strings.FieldsSeq(constraints) {
		items[c[0]-'a'].Before = append(items[c[0]-'a'].Before, c[2:])
	}
	return items
}

func spell(items []Item, sorted []int, err error) string {
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, i := range sorted {
		names = append(names, items[i].Name)
	}
	return strings.Join(names, " ")
}

func TestSort(t *testing.T) {
	for _, c := range []struct {
		n                 int
		constraints, want string
	}{
		{4, "c<a b<d", "c a b d"},
		{4, "b<a c<a d<b", "d b c a"},
		{5, "c<a d<a e<c", "e c d a b"},
		{2, "b<z", "a b"},
		{5, "a<b b<c c<b c<d d<e e<e", `these steps must each come before themselves, by their "after" and "before": "b", "c", "e"`},
	} {
		items := parse(c.n, c.constraints)
		sorted, err := Sort("step", items)
		if got := spell(items, sorted, err); got != c.want {
			t.Errorf("%s gives %s, want %s", c.constraints, got, c.want)
		}
	}
}

// The first item is as early as any valid order has it, then the second, and so on.
func TestSortIsTheEarliest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n = 5
		var constraints []string
		for range rapid.IntRange(0, 6).Draw(t, "constraints") {
			constraints = append(constraints, rapid.StringMatching("[a-e]<[a-e]").Draw(t, "constraint"))
		}
		var best []int // the place of each item
		var try func(places []int)
		try = func(places []int) {
			for place := 0; place < n && len(places) < n && best == nil; place++ {
				if !slices.Contains(places, place) {
					try(append(places, place))
				}
			}
			if len(places) == n && !slices.ContainsFunc(constraints, func(c string) bool { return places[c[0]-'a'] >= places[c[2]-'a'] }) {
				best = slices.Clone(places)
			}
		}
		try(nil)
		sorted, err := Sort("step", parse(n, strings.Join(constraints, " ")))
		if (err != nil) != (best == nil) {
			t.Fatalf("error %v, but the best places are %v", err, best)
		}
		for place, i := range sorted {
			if best[i] != place {
				t.Fatalf("order %v, but the best places are %v", sorted, best)
			}
		}
	})
}

func TestPhases(t *testing.T) {
	for want, extra := range map[string]Item{
		"prepare main finish x": {Name: "x", After: []string{"prepare"}},
		"prepare x main finish": {Name: "x", After: []string{"prepare"}, Before: []string{"main"}},
		`the phase "main" is registered twice: by Galley and by //:fire`:                                 {Name: "main", Owner: "//:fire"},
		"the phase \"x\" names the phase \"mian\", which does not exist\n  help: did you mean \"main\"?": {Name: "x", After: []string{"mian"}},
	} {
		names, err := Phases(append(Chain("Galley", "prepare", "main", "finish"), extra))
		got := strings.Join(names, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPhased(t *testing.T) {
	for constraints, want := range map[string]string{
		"":    "c a b",
		"b<a": "c b a",
		"a<c": `the step "a" must come before "c", but its phase "late" comes after "early"`,
	} {
		items := parse(3, constraints)
		items[0].Phase, items[1].Phase, items[2].Phase = "late", "late", "early"
		sorted, err := Phased("step", []string{"early", "late"}, items)
		if got := spell(items, sorted, err); got != want {
			t.Errorf("%s gives %s, want %s", constraints, got, want)
		}
	}
}
