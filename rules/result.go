package rules

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A question is something that a step asked while it ran. The answer is part of its key.
type question struct{ topic, name string }

// The topics of questions, worded for galley explain.
const (
	askFile      = "the content of"
	askModel     = "the model"
	askLink      = "the cooked path of"
	askSoftLink  = "the cooked path or absence of"
	askProgram   = "the program"
	askNamesakes = "the list of files named"
	askSetting   = "the"
)

func (q question) String() string { return q.topic + " " + q.name }

// A result is what a step made. One that has questions and no recipe is only a list of questions.
type result struct {
	recipe recipe
	asked  []question // nil when the recipe alone made the key

	files    []output
	world    digest.Digest
	needs    []digest.Digest // the blobs of the world
	edges    []cookrule.Edge // as the content spells them: a target may be a label of some files
	requires []string        // glTF extensions
	data     []byte          // the step's own
	report   []byte          // a passes.Report, as JSON
	warnings []string

	// Not stored.
	key             cache.Key
	log             []byte
	start, duration time.Duration
}

// An output is a file at a path.
type output struct {
	path string
	file
}

func encodeOutput(w *wire.Writer, o output) { w.String(o.path); o.encode(w) }

func decodeOutput(r *wire.Reader) output { return output{r.String(), decodeFile(r)} }

func encodeEdge(w *wire.Writer, e cookrule.Edge) {
	w.String(e.Target)
	w.Uint(uint64(e.Kind))
	w.String(e.Via)
}

func decodeEdge(r *wire.Reader) cookrule.Edge {
	return cookrule.Edge{Target: r.String(), Kind: cookrule.Kind(r.Uint()), Via: r.String()}
}

func (r *result) encode() cache.Result {
	w := make(wire.Writer, 0, len(r.recipe.fields)+len(r.report)+128)
	w.Bytes(r.recipe.fields)
	w.Bool(r.asked != nil)
	wire.WriteList(&w, r.asked, func(w *wire.Writer, q question) { w.String(q.topic); w.String(q.name) })
	wire.WriteList(&w, r.files, encodeOutput)
	w.Digest(r.world)
	wire.WriteList(&w, r.edges, encodeEdge)
	w.Strings(r.requires)
	w.Bytes(r.data)
	w.Bytes(r.report)
	w.Strings(r.warnings)
	blobs := slices.Clip(r.needs)
	for _, f := range r.files {
		blobs = append(blobs, f.digest)
	}
	return cache.Result{Data: w, Blobs: blobs}
}

// decodeResult returns nil for what no step here could have recorded, since it may come from another machine.
func decodeResult(key cache.Key, stored cache.Result) *result {
	w := wire.NewReader(stored.Data)
	r := &result{key: key, needs: stored.Blobs}
	if fields := w.Bytes(); len(fields) > 0 {
		r.recipe.fields = fields
	}
	asked := w.Bool()
	if r.asked = wire.ReadList(w, func(w *wire.Reader) question { return question{w.String(), w.String()} }); asked && r.asked == nil {
		r.asked = []question{}
	}
	r.files, r.world, r.edges = wire.ReadList(w, decodeOutput), w.Digest(), wire.ReadList(w, decodeEdge)
	r.requires, r.data, r.report, r.warnings = w.Strings(), w.Bytes(), w.Bytes(), w.Strings()
	if w.Err() != nil || slices.ContainsFunc(r.files, func(o output) bool { return o.disk != "" || !plainPath(o.path) }) {
		return nil
	}
	return r
}

// differsFrom names something in which two results differ, or returns "".
func (r *result) differsFrom(other *result) string {
	for _, f := range slices.Concat(r.files, other.files) {
		if !slices.Contains(r.files, f) || !slices.Contains(other.files, f) {
			return cmp.Or(f.path, "its output")
		}
	}
	if r.world != other.world || !bytes.Equal(r.data, other.data) {
		return "its output"
	}
	return ""
}

// A Ran is a step that was executed, not answered from a cache.
type Ran struct {
	Asset    string        `json:"asset"`
	Step     string        `json:"step"`
	Start    time.Duration `json:"-"` // since the request began
	Duration time.Duration `json:"-"`
	Log      []byte        `json:"-"` // what a program printed; only an Observer gets it

	key, before cache.Key
}
