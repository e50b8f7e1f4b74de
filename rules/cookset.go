package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules/scan"
)

// A solution is a cook set, in memory.
type solution struct {
	*cookrule.Set
	verdict
	catalog *catalog
	chunks  []cookrule.Chunk
	rules   []cookrule.Rule
	// cooked is the members that have a product and need nothing that is excluded, sorted. Without errors that is all
	// of them but shared images.
	cooked []string
}

// A verdict is what the snapshot keeps of a solution, which is all that a cook needs while the set stays as it is.
type verdict struct {
	admitted []string // see task.dropped
	warnings []string
	stepped  []string // the members that took steps of their own
	steps    int
	dropped  int
	budgets  []budget
}

func (v verdict) encode() []byte {
	var w wire.Writer
	w.Strings(v.admitted)
	w.Strings(v.warnings)
	w.Int(v.steps)
	w.Int(v.dropped)
	wire.WriteList(&w, v.budgets, encodeBudget)
	w.Strings(v.stepped)
	return w
}

func decodeVerdict(value []byte, whole bool) verdict {
	r := wire.NewReader(value)
	v := verdict{admitted: r.Strings(), warnings: r.Strings(), steps: r.Int(), dropped: r.Int(), budgets: wire.ReadList(r, decodeBudget)}
	if whole {
		v.stepped = r.Strings()
	}
	return v
}

var cookSetKey = graph.Key{Kind: cookSetKind}

// computeCookSet cooks the level's whole set. It reads each product only for its outline.
func computeCookSet(t task, _ string) (graph.Value, error) {
	solved, err := t.solve(nil)
	if t.solved.Store(solved); err != nil {
		return graph.Value{}, err
	}
	return graph.Value{Data: solved.encode()}, nil
}

// A solver cooks what package cookrule asks about.
type solver struct {
	task
	outlines map[string]outline
	images   map[string]bool
	errs     []error
}

// solve cooks some targets and what they need, or the whole set for nil. It returns a solution, even with an error,
// whenever the rules themselves are sound.
func (t task) solve(targets []string) (*solution, error) {
	c, err := t.catalog()
	if err != nil {
		return nil, err
	}
	_, declarationsErr := t.Get(graph.Key{Kind: declarationsKind})
	book, err := t.rulebook(c, targets != nil)
	if err != nil {
		return nil, errors.Join(declarationsErr, err)
	}
	var roots []string
	if targets != nil {
		if roots, err = t.expand(targets...); err != nil {
			return nil, err
		}
		book.Targets = append([]string{}, roots...)
		t.addLoadedBy(c, book)
	} else {
		roots = book.included()
	}
	ingredients, err := t.ingredients(c, roots)
	if err != nil {
		return nil, err
	}

	s := &solver{task: t, outlines: make(map[string]outline, len(roots)), images: map[string]bool{}, errs: []error{declarationsErr}}
	book.Ingredient, book.Edges = func(asset string) bool { return ingredients[asset] }, s.edges
	book.Mentions = func(excluded []string) [][]string {
		targets, err := t.mentions(excluded, func(scan.Ref) bool { return true })
		s.errs = append(s.errs, err)
		return targets
	}
	solved := &solution{Set: cookrule.Solve(book.Problem), catalog: c, chunks: book.Chunks, rules: book.Rules}
	if solved.budgets, err = t.profileBudget(); err != nil {
		return nil, err
	} else if targets == nil { // some targets alone do not tell what a chunk holds
		solved.budgets = append(solved.budgets, book.budgets...)
	}
	solved.dropped = len(solved.Dropped)
	solved.warnings = slices.Concat(texts(c.Warnings), book.warnings, texts(solved.Warnings))
	if len(solved.Members) == 0 && len(solved.Errors) == 0 && targets == nil {
		solved.warnings = append(solved.warnings, whyEmpty(book))
	}
	if err := s.review(solved); err != nil {
		return nil, errors.Join(append(s.errs, joinProblems(solved.Errors), err)...)
	}
	return solved, errors.Join(append(s.errs, joinProblems(solved.Errors))...)
}

// included returns what the inclusions of any level list, each once.
func (b *rulebook) included() (assets []string) {
	seen := map[string]bool{}
	for _, rule := range b.Rules {
		for _, asset := range rule.Assets {
			if rule.Include != "" && !seen[asset] {
				seen[asset], assets = true, append(assets, asset)
			}
		}
	}
	return assets
}

func (s *solver) edges(assets []string) [][]cookrule.Edge {
	wanted := slices.DeleteFunc(slices.Clone(assets), func(asset string) bool { return s.images[asset] })
	s.total.Store(s.done.Load() + int64(len(wanted)))
	shapes, err := s.Shapes(keysOf(productKind, wanted))
	s.done.Store(s.total.Load())
	s.errs = append(s.errs, err)
	for i, shape := range shapes {
		if shape != nil {
			o := decodeOutline(wanted[i], shape)
			s.outlines[wanted[i]] = o
			for n, path := range o.paths {
				if sharedImage(n, path) {
					s.images[path] = true
				}
			}
		}
	}
	edges := make([][]cookrule.Edge, len(assets))
	for i, asset := range assets {
		edges[i] = s.outlines[asset].edges
	}
	return edges
}

// review goes through the members' outlines. Its error is one that leaves nothing fit to publish.
func (s *solver) review(solved *solution) error {
	allowed, err := s.allowedExtensions()
	if err != nil {
		return err
	}
	files := make([]manifest.File, 0, len(solved.Members))
	makers := map[string]bool{}
	for _, asset := range solved.Members {
		o, ok := s.outlines[asset]
		if s.images[asset] {
			files = append(files, manifest.File{Path: asset, Asset: asset})
		} else if !ok {
			continue
		}
		for n, path := range o.paths {
			if !sharedImage(n, path) {
				files = append(files, manifest.File{Path: path, Asset: asset})
			}
		}
		for _, edge := range o.edges {
			if edge.Kind != cookrule.Soft {
				ok = ok && (len(solved.Errors) == 0 || !solved.Excluded(edge.Target))
			} else if listed, err := s.listedAsExcluded(edge.Target); err != nil {
				return err
			} else if listed && !solved.Excluded(edge.Target) {
				solved.admitted = append(solved.admitted, edge.Target)
			}
		}
		if err := allowed(asset, o.requires); err != nil {
			ok, s.errs = false, append(s.errs, err)
		}
		if ok {
			solved.cooked = append(solved.cooked, asset)
		}
		if solved.warnings, solved.steps = append(solved.warnings, o.warnings...), solved.steps+o.steps; o.steps > 0 {
			solved.stepped = append(solved.stepped, asset)
		}
		if len(solved.catalog.Placers)+len(solved.catalog.OutFolders) > 0 && !strings.HasPrefix(asset, "//") {
			if e, _, _ := s.entryAt(asset); e.maker != "" {
				makers[e.maker] = true
			}
		}
	}
	solved.steps, solved.admitted = solved.steps+len(makers), sortedSet(solved.admitted)
	return publish.Collisions(files)
}

func whyEmpty(book *rulebook) string {
	problem := &diag.Error{
		Message: "nothing is cooked, because no BUILD file has a cook_rule",
		Help:    `to ship every file, write cook_rule(name = "all", assets = ["//..."], rule = ALWAYS_COOK)`,
	}
	if len(book.Rules) > 0 {
		problem.Message = fmt.Sprintf("nothing is cooked, because no cook_rule includes anything in %s", book.Level)
		problem.Help = "give a cook_rule rule = ALWAYS_COOK; the default, UNKNOWN, includes nothing"
	}
	for _, rule := range book.Rules {
		if book.includes(rule.Include) {
			problem.Message = fmt.Sprintf("nothing is cooked, because %s lists no asset that may ship in %s", rule.String(), book.Level)
			problem.Help = "add files or targets to its assets; galley why ASSET tells what keeps one out"
		}
	}
	return problem.Error()
}
