package cookrule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/galley/galley/internal/diag"
)

var twoLevels = []string{"development", "production"}

var short = map[string]string{"UNKNOWN": "Unknown", "NEVER": "NeverCook", "PN": "DevelopmentCook", "DAPN": "DevelopmentAlwaysCook",
	"DAPU": "DEVELOPMENT_ALWAYS_PRODUCTION_UNKNOWN_COOK", "ALWAYS": "AlwaysCook"}

// rules reads lines such as "game ALWAYS 1 a b ~soft dir/ flat chunk=dlc". Each is on the next line of BUILD.
func rules(lines ...string) []Rule {
	var list []Rule
	for i, line := range lines {
		words := strings.Fields(line)
		preset, _ := FindPreset(short[words[1]])
		r := Rule{Label: "//:" + words[0], Pos: diag.Pos{File: "BUILD", Line: i + 1}, Recursive: true}
		r.Include, r.Exclude = preset.Levels(twoLevels)
		r.Priority, _ = strconv.Atoi(words[2])
		for _, word := range words[3:] {
			switch {
			case word == "flat":
				r.Recursive = false
			case strings.HasPrefix(word, "chunk="):
				r.Chunk = word[len("chunk="):]
			case word[0] == '~':
				r.Soft = append(r.Soft, word[1:])
			case strings.HasSuffix(word, "/"):
				r.Folders = append(r.Folders, word)
			default:
				r.Assets = append(r.Assets, word)
			}
		}
		list = append(list, r)
	}
	return list
}

type graph map[string][]Edge

// edges reads "a>b a~c a+d": a hard reference, a soft one and an embedding.
func edges(text string) graph {
	g := graph{}
	for word := range strings.FieldsSeq(text) {
		i := strings.IndexAny(word, ">~+")
		g[word[:i]] = append(g[word[:i]], Edge{Target: word[i+1:], Kind: Kind(strings.IndexByte(">~+", word[i]))})
	}
	return g
}

func (g graph) problem(rules []Rule) Problem {
	return Problem{Levels: twoLevels, Level: "production", Rules: rules,
		Ingredient: func(asset string) bool { return strings.HasSuffix(asset, ".bin") },
		Edges: func(assets []string) [][]Edge {
			lists := make([][]Edge, len(assets))
			for i, asset := range assets {
				lists[i] = g[asset]
			}
			return lists
		},
		Mentions: func(assets []string) [][]string {
			lists := make([][]string, len(assets))
			for i, asset := range assets {
				for _, edge := range g[asset] {
					lists[i] = append(lists[i], edge.Target)
				}
			}
			return lists
		}}
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s\n got: %s\nwant: %s", what, got, want)
	}
}

func texts(errs []*diag.Error) string {
	var list []string
	for _, err := range errs {
		list = append(list, err.Error())
	}
	return strings.Join(list, "\n")
}

func TestUnion(t *testing.T) {
	for _, c := range [][3]string{
		{"", "UNKNOWN", ""},
		{"DAPN 1", "DAPN", ""},
		{"DAPN 1 indirect", "DAPU", ""},
		{"NEVER 9 indirect", "UNKNOWN", ""},
		{"ALWAYS 1 indirect, NEVER 9 indirect", "ALWAYS", ""},
		{"ALWAYS 2 indirect, NEVER 1", "ALWAYS", ""},
		{"ALWAYS 1, NEVER 2", "NEVER", ""},
		{"ALWAYS 1, NEVER 1", "NEVER", "development production"},
		{"ALWAYS 1, PN 1", "DAPN", "production"},
		{"ALWAYS 1, PN 2", "DAPN", ""},
		{"DAPU 1, PN 1", "DAPN", ""},
		{"DAPU 5, NEVER 1", "DAPN", ""},
		{"DAPU 1, NEVER 1", "NEVER", "development"},
		{"UNKNOWN 9, NEVER 1", "NEVER", ""},
		{"ALWAYS 1, NEVER 1, ALWAYS 2", "ALWAYS", ""},
	} {
		var lines []string
		for i, manager := range strings.FieldsFunc(c[0], func(r rune) bool { return r == ',' }) {
			manager, indirect := strings.CutSuffix(manager, " indirect")
			lines = append(lines, fmt.Sprintf("r%d %s %s", i, manager, map[bool]string{false: "x", true: fmt.Sprint("via", i)}[indirect]))
		}
		for range 2 {
			slices.Reverse(lines)
			p := edges("via0>x via1>x").problem(rules(lines...))
			var verdicts [2]Verdict
			var conflicts []string
			for i, level := range twoLevels {
				p.Level = level
				set := Solve(p)
				if verdicts[i], _ = set.Verdict("x"); len(set.Errors) > 0 {
					conflicts = append(conflicts, level)
				}
			}
			expect(t, c[0], map[[2]Verdict]string{{Unreached, Unreached}: "UNKNOWN", {Excluded, Excluded}: "NEVER", {Included, Excluded}: "DAPN",
				{Included, Unreached}: "DAPU", {Included, Included}: "ALWAYS"}[verdicts], c[1])
			expect(t, c[0]+": conflicts", strings.Join(conflicts, " "), c[2])
		}
	}
}

func TestMiddleLevel(t *testing.T) {
	p := graph{}.problem([]Rule{{Label: "a", Include: "playtest", Assets: []string{"a"}}, {Label: "b", Exclude: "playtest", Assets: []string{"b"}}})
	p.Levels = []string{"development", "playtest", "production"}
	var got []Verdict
	for _, p.Level = range p.Levels {
		a, _ := List(p).Verdict("a")
		b, _ := List(p).Verdict("b")
		got = append(got, a, b)
	}
	expect(t, "verdicts", fmt.Sprint(got), "[included unreached included excluded unreached excluded]")
}

func TestCookSet(t *testing.T) {
	for _, c := range []struct {
		name, edges, targets string
		rules                []string
		want                 string // members, dropped, and the numbers of errors and warnings
	}{
		{"cycle", "a>b b~a b+c c>d", "", []string{"g ALWAYS 1 a"}, "[a b] [] 0 0"},
		{"nothing spreads through an exclusion", "a~x x>y", "", []string{"g ALWAYS 1 a", "n NEVER 2 x"}, "[a] [x] 0 0"},
		{"a flat rule outranks nothing it does not list", "a>b b~x", "", []string{"g ALWAYS 9 a flat", "n NEVER 1 x"}, "[a b] [x] 0 0"},
		{"a priority arrives late", "a~x b>c c>d d>a x>y", "", []string{"low ALWAYS 1 a", "high ALWAYS 5 b", "n NEVER 3 x"}, "[a b c d x y] [] 0 1"},
		{"embedding lifts only the bar", "a+x b~x", "", []string{"high ALWAYS 5 a", "low ALWAYS 1 b", "n NEVER 3 x"}, "[a b] [x] 0 1"},
		{"embedding what is excluded", "a+x", "", []string{"g ALWAYS 1 a", "n NEVER 1 x"}, "[a] [] 1 0"},
		{"ingredients", "a>a.bin", "", []string{"g ALWAYS 1 a a.bin b.bin"}, "[a a.bin] [] 0 0"},
		{"generated folder", "a~gen/sub/x a~gen2", "", []string{"g ALWAYS 1 a", "n NEVER 2 gen/"}, "[a gen2] [gen/sub/x] 0 0"},
		{"exclusions beat a record", "a>b", "", []string{"g ALWAYS 5 ~a ~x", "n NEVER 1 x"}, "[a b] [x] 0 0"},
		{"a target keeps its rule's priority", "a>x", "a", []string{"g ALWAYS 5 a b", "n NEVER 1 x"}, "[a x] [] 0 1"},
		{"in doubt the exclusion holds", "r>a a~x", "a", []string{"g ALWAYS 5 r", "n NEVER 1 x"}, "[a] [x] 0 0"},
		{"a conflict elsewhere does not stop a target", "", "a", []string{"g ALWAYS 1 x", "n NEVER 1 x"}, "[a] [] 0 0"},
	} {
		p := edges(c.edges).problem(rules(c.rules...))
		if c.targets != "" {
			p.Targets = strings.Fields(c.targets)
		}
		s := Solve(p)
		expect(t, c.name, fmt.Sprint(s.Members, s.Dropped, len(s.Errors), len(s.Warnings)), c.want)
	}
}

func TestMessages(t *testing.T) {
	town := graph{"//town:harbour": {{"debug/grid.glb", Embed, `entity "grid"`}}}
	named := graph{}.problem(rules("debug PN 1 x"))
	named.Targets = []string{"x"}
	for want, p := range map[string]Problem{
		`debug/grid.glb is excluded from production, but //town:harbour needs it
  //:game (BUILD:1) → //town:harbour → entity "grid" → debug/grid.glb
  excluded by //:debug (BUILD:2)
  help: give the entity when = {"cook.level": "development"}, or change the rule`: town.problem(rules("game ALWAYS 1 //town:harbour", "debug PN 2 debug/grid.glb")),
		`x is excluded from production, but b needs it
  //:game (BUILD:1) → a → b (soft) → x
  excluded by //:no (BUILD:2)
  also needed by c
  help: take the reference out of b, make it a soft one, or change the rule`: edges("a>c a~b c>x b>x").problem(rules("game ALWAYS 1 a", "no NEVER 1 x")),
		`a is both included in production and excluded from it, at priority 1
  included by //:game (BUILD:1)
  excluded by //:no (BUILD:2)
  the same goes for b, c, d, e and 2 more
  help: add priority = 2 to //:no to keep it out, or to //:game to ship it`: graph{}.problem(rules("game ALWAYS 1 g f e d c b a", "no PN 1 a b c d e f g")),
		`x is excluded from production, but the command line names it
  excluded by //:debug (BUILD:1)
  help: cook it with --level development, or change the rule`: named,
		`x is left out of production: //:game reaches it by a soft reference, and //:no excludes it at the same priority
  //:game (BUILD:1) → a → x (soft)
  excluded by //:no (BUILD:2)
  help: add priority = 2 to //:no to keep it out, or to //:game to ship it`: edges("a~x").problem(rules("game ALWAYS 1 a", "no NEVER 1 x")),
		`x ships in production although //:no excludes it: //:game reaches it, and priority 3 outranks 1
  //:game (BUILD:1) → a → x
  excluded by //:no (BUILD:2)
  help: to keep it out, give //:no priority = 4; if it is meant to ship, list it in //:game`: edges("a>x").problem(rules("game ALWAYS 3 a", "no NEVER 1 x")),
		`skin ships in production, but only excluded assets reference it
  included by //:all (BUILD:1)
  referenced by boss, which is excluded by //:no (BUILD:2)
  help: exclude it too, or take it out of //:all so that it ships only when something needs it`: edges("boss>skin boss>wood hut>wood").problem(rules("all ALWAYS 1 boss skin hut wood", "no NEVER 2 boss")),
	} {
		s := Solve(p)
		expect(t, "message", texts(append(s.Errors, s.Warnings...)), want)
	}
}

func TestCheck(t *testing.T) {
	errs, warnings := Check(Problem{Levels: twoLevels, Level: "production", Rules: rules("a ALWAYS 2 x", "b ALWAYS 2 x", "no NEVER 2 x", "c ALWAYS 1 y", "low NEVER 1 y")})
	expect(t, "a conflict for each pair, and a warning where a higher rule may settle it", fmt.Sprint(len(errs), len(warnings)), "2 1")
	errs, _ = Check(Problem{Levels: twoLevels, Level: "production", Rules: rules("r UNKNOWN 1 chunk=dcl"),
		Chunks: []Chunk{{Name: "dlc", Parents: []string{"extra"}}, {Name: "extra", Parents: []string{"dlc", "absent"}}, {Name: "dlc", Pos: diag.Pos{File: "BUILD"}}}})
	for _, want := range []string{`the chunk "dlc" is already declared`, `the chunk "extra" descends from itself: extra → dlc → extra`,
		`declare it with chunk(name = "absent")`, "BUILD:1: //:r names the chunk \"dcl\", which is not declared\n  help: did you mean \"dlc\"?"} {
		if !strings.Contains(texts(errs), want) {
			t.Errorf("no %q in:\n%s", want, texts(errs))
		}
	}
}

func TestWhy(t *testing.T) {
	s := Solve(edges("a>b b~x b+e c>b").problem(rules("game ALWAYS 2 a x", "extra ALWAYS 1 c", "debug PN 3 x", "dev DAPU 1 b u", "gen NEVER 1 gen/")))
	for asset, want := range map[string]string{
		"b": `b ships in production
  //:game (BUILD:1) → a → b
  //:game (BUILD:1) includes it indirectly, at priority 2
  //:dev (BUILD:4) lists it, but neither includes nor excludes it in production
  //:extra (BUILD:2) includes it indirectly, at priority 1`,
		"x": `x is excluded from production
  //:game (BUILD:1) → x
  //:debug (BUILD:3) excludes it, at priority 3
  //:game (BUILD:1) includes it directly, at priority 2, and is overruled
  //:dev (BUILD:4) reaches it, but neither includes nor excludes it in production
  //:extra (BUILD:2) includes it indirectly, at priority 1, and is overruled`,
		"gen/y":   "gen/y is excluded from production\n  //:gen (BUILD:5) excludes it, at priority 1",
		"unknown": "unknown does not ship in production: no rule makes it a root, and nothing that ships references it",
	} {
		expect(t, asset, s.Why(asset).String(), want)
	}
	first, _, _ := strings.Cut(s.Why("e").String(), "\n")
	expect(t, "e", first, "e is embedded in b in production; its own file does not ship")
	expect(t, "users", fmt.Sprint(s.Users("b"), s.Users("unknown"), s.Edges("a"), s.Rule("b"), s.Excluded("gen/y")), "[{a hard } {c hard }] [] [{b hard }] //:game (BUILD:1) true")
}

func TestChunks(t *testing.T) {
	for _, c := range []struct {
		name, edges string
		rules       []string
		want        string
	}{
		{"shared with the base", "a>s b>s b>t", []string{"g ALWAYS 1 a", "d ALWAYS 1 b chunk=one"}, "a:main b:one s:main t:one"},
		{"in two", "a>s b>s", []string{"x ALWAYS 1 a chunk=one", "y ALWAYS 1 b chunk=two"}, "a:one b:two s:one,two"},
		{"in a parent", "a>s b>s", []string{"x ALWAYS 1 a chunk=both", "y ALWAYS 1 b chunk=two"}, "a:both b:two s:two"},
		{"priority decides", "", []string{"g ALWAYS 1 a b", "d UNKNOWN 2 b chunk=one"}, "a:main b:one"},
		{"a hard referrer takes it back", "a>b b>c b~d", []string{"g ALWAYS 1 a", "d UNKNOWN 2 b chunk=one"}, "a:main b:main c:main d:one"},
		{"a claim stops at a soft reference", "a~b b>c", []string{"g ALWAYS 5 a", "d ALWAYS 1 b chunk=one"}, "a:main b:one c:one"},
		{"unclaimed", "a~b a>c", []string{"d ALWAYS 1 a flat chunk=one"}, "a:one b:one c:one"},
	} {
		p := edges(c.edges).problem(rules(c.rules...))
		p.Chunks = testChunks
		s := Solve(p)
		var got []string
		for _, asset := range s.Members {
			got = append(got, asset+":"+strings.Join(s.Chunks(asset), ","))
		}
		expect(t, c.name, strings.Join(got, " "), c.want)
	}
}

var testChunks = []Chunk{{Name: "both", Parents: []string{"one", "two"}}, {Name: "one"}, {Name: "two", Parents: []string{MainChunk}}}

func BenchmarkSolve(b *testing.B) {
	name := func(i int) string { return fmt.Sprintf("assets/%03d/%05d.glb", i/100, i) }
	run := func(title string, g graph, list []Rule, chunks []Chunk, members int) {
		p := g.problem(list)
		p.Chunks = chunks
		b.Run(title, func(b *testing.B) {
			for b.Loop() {
				if s := Solve(p); len(s.Members) != members {
					b.Fatal(len(s.Members))
				}
			}
		})
	}
	wide, all := graph{}, rules("all ALWAYS 1")
	for i := range 100_000 {
		all[0].Assets = append(all[0].Assets, name(i))
		wide[name(i)] = []Edge{{Target: name(i / 10)}}
	}
	run("100000 assets", wide, all, nil, 100_000)

	chain, contested := graph{}, rules("top ALWAYS 2 "+name(0), "no NEVER 1")
	var many []Rule
	var chunks []Chunk
	for i := range 9_999 {
		chain[name(i)] = []Edge{{Target: name(i + 1)}}
		contested[1].Assets = append(contested[1].Assets, name(i+1))
	}
	for i := range 1000 {
		many = append(many, rules(fmt.Sprintf("r%d ALWAYS %[1]d %s chunk=c%[1]d", i, name(999-i)))...)
		chunks = append(chunks, Chunk{Name: fmt.Sprint("c", i), Parents: []string{fmt.Sprint("c", max(i-1, 0))}[:min(i, 1)]})
	}
	run("chain of 10000, each outranking an exclusion", chain, contested, nil, 10_000)
	run("1000 rules and chunks over 10000", chain, many, chunks, 10_000)
}
