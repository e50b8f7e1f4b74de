package rules

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// stepFormat changes whenever a key or a stored result would mean something else.
const stepFormat = "galley step 1"

// A recipe is all that decides a step's result, as named fields. It makes the key, and explains a change of key.
type recipe struct{ fields wire.Writer }

func newRecipe(step string) recipe {
	r := recipe{make(wire.Writer, 0, 256)}
	r.add(stepFormat, step)
	return r
}

func (r *recipe) add(name, value string) { r.fields.String(name); r.fields.String(value) }

func (r *recipe) addDigest(name string, d digest.Digest) { r.fields.String(name); r.fields.Bytes(d[:]) }

func (r *recipe) addList(name string, list []string) {
	var w wire.Writer
	w.Strings(list)
	r.fields.String(name)
	r.fields.Bytes(w)
}

func (r *recipe) addFile(name string, f file) {
	r.addDigest(name, f.digest)
	if f.executable {
		r.add("the mode of "+name, "executable")
	}
}

func (r recipe) key() cache.Key { return cache.Key(digest.Of(r.fields)) }

// with returns a recipe with one more field, and leaves r as it is.
func (r recipe) with(name, value string) recipe {
	r.fields = slices.Clip(r.fields)
	r.add(name, value)
	return r
}

// A step is one piece of cached work.
type step struct {
	name   string
	recipe recipe
	// heavy says that fetching its result from another machine beats running it.
	heavy bool
	// quiet keeps it out of the list of steps that ran: it is part of another.
	quiet bool
	// answer gives the present answer to a question that a run asked. It is nil for a step that asks none.
	answer func(question) (string, error)
	// run does the work, and stores the blobs that it names. cached is what an earlier run gave, under Verify.
	run func(cached *result) (*result, error)
}

// A trail is the steps that a node took.
type trail []footprint

type footprint struct {
	name string
	key  cache.Key
}

func (t trail) encode(w *wire.Writer) {
	wire.WriteList(w, t, func(w *wire.Writer, f footprint) { w.String(f.name); w.Digest(digest.Digest(f.key)) })
}

func decodeTrail(r *wire.Reader) trail {
	return wire.ReadList(r, func(r *wire.Reader) footprint { return footprint{r.String(), cache.Key(r.Digest())} })
}

// A stepper takes the steps of one node, whose body starts with their trail.
type stepper struct {
	task
	asset    string
	trail    trail
	warnings []string
	// pastHeavy is set by a heavy step. Those after it are shared too, which spares fetching what lies between them.
	pastHeavy bool
}

// do returns a step's result, from the store if it is there.
func (s *stepper) do(st step) (found *result, err error) {
	st.heavy = st.heavy || s.pastHeavy
	s.pastHeavy = st.heavy
	if s.private && !st.quiet {
		if found, err = s.execute(st, nil); err == nil && s.request.Reports && found.report != nil {
			// Reports are read back from the store, so they alone are kept.
			found.key = cache.Key(digest.Of(found.report))
			err = s.record(found.key, &result{report: found.report}, false)
		}
	} else {
		static := st.recipe.key()
		err = s.Exclusive(string(static[:]), func() (err error) { found, err = s.findOrRun(st, static); return err })
	}
	if err != nil {
		return nil, err
	}
	if !st.quiet {
		s.trail = append(s.trail, footprint{st.name, found.key})
		s.warnings = append(s.warnings, found.warnings...)
	}
	return found, nil
}

// maxQuestionLists bounds how many different lists of questions are remembered for one recipe.
const maxQuestionLists = 16

// slotKey is where the nth list of questions of a recipe is kept. A step that asks none has its result in the first.
func slotKey(static cache.Key, n int) cache.Key {
	if n == 0 {
		return static
	}
	return cache.Key(digest.Of(binary.AppendUvarint(static[:], uint64(n))))
}

func (s *stepper) findOrRun(st step, static cache.Key) (*result, error) {
	var known [][]question
	var cached *result
	for n := 0; n < maxQuestionLists && cached == nil; n++ {
		entry := s.lookUp(slotKey(static, n), st.heavy)
		if entry == nil {
			break
		}
		if cached = entry; entry.asked != nil && entry.recipe.fields == nil {
			known, cached = append(known, entry.asked), nil
			if whole, err := st.answered(entry.asked); err == nil {
				cached = s.lookUp(whole.key(), st.heavy)
			}
		}
	}
	if cached != nil && !s.request.Verify {
		if !st.quiet {
			s.hits.Add(1)
		}
		return cached, nil
	}

	made, err := s.execute(st, cached)
	if err != nil || cached != nil {
		return s.compare(st, cached, made, err)
	}
	if made.asked == nil && known != nil {
		made.asked = []question{} // the first slot is taken, so this result needs a list too
	}
	if made.recipe, err = st.answered(made.asked); err != nil {
		return nil, err
	}
	made.key = made.recipe.key()
	if err := s.record(made.key, made, st.heavy); err != nil {
		return nil, err
	}
	if made.asked != nil && !slices.ContainsFunc(known, func(list []question) bool { return slices.Equal(list, made.asked) }) {
		err = s.record(slotKey(static, min(len(known), maxQuestionLists-1)), &result{asked: made.asked}, st.heavy)
	}
	s.noteRan(st, made)
	return made, err
}

// answered returns the recipe with the answers to some questions.
func (st step) answered(asked []question) (recipe, error) {
	if asked == nil {
		return st.recipe, nil
	}
	whole := st.recipe.with("questions", "")
	for _, q := range asked {
		answer, err := st.answer(q)
		if err != nil {
			return whole, err
		}
		whole.add(q.String(), answer)
	}
	return whole, nil
}

func (s *stepper) execute(st step, cached *result) (*result, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	start := time.Since(s.began)
	made, err := st.run(cached)
	if err != nil {
		return nil, err
	}
	made.start, made.duration = start, time.Since(s.began)-start
	if s.private || cached != nil {
		s.noteRan(st, made)
	}
	return made, nil
}

// compare notes a step whose second run failed or differs from the first, and goes on with the first.
func (s *stepper) compare(st step, cached, made *result, err error) (*result, error) {
	if cached == nil || s.ctx.Err() != nil {
		return nil, err
	}
	if err != nil {
		err = fmt.Errorf("%s: the step %s has a cached result, but fails when it is run again: %w", s.asset, st.name, err)
	} else if what := cached.differsFrom(made); what != "" {
		err = fmt.Errorf("%s: the step %s made other bytes than its cached result, in %s\n  help: "+
			"it depends on the time, on chance or on something that it does not declare", s.asset, st.name, what)
	}
	s.tally.lock.Lock()
	defer s.tally.lock.Unlock()
	if err != nil {
		s.mismatches = append(s.mismatches, err)
	}
	return cached, nil
}

func (s *stepper) noteRan(st step, made *result) {
	if st.quiet {
		return
	}
	ran := Ran{Asset: s.asset, Step: st.name, Start: made.start, Duration: made.duration, Log: made.log, key: made.key}
	if previous := s.Previous(); previous != nil {
		// The same pass may come twice in a pipeline.
		skip := len(slices.DeleteFunc(slices.Clone(s.trail), func(f footprint) bool { return f.name != st.name }))
		before := slices.DeleteFunc(decodeTrail(wire.NewReader(body(previous))), func(f footprint) bool { return f.name != st.name })
		if skip < len(before) {
			ran.before = before[skip].key
		}
	}
	s.request.Observer.Ran(ran)
	ran.Log = nil
	s.tally.lock.Lock()
	defer s.tally.lock.Unlock()
	s.ran = append(s.ran, ran)
}

// lookUp returns what is stored under a key, or nil.
func (t task) lookUp(key cache.Key, shared bool) *result {
	t.storeUsed.Store(true)
	stored, ok := t.store.Lookup(key)
	if ok = ok && t.usable(stored); ok && shared {
		t.remote.Upload(key, stored)
	} else if shared {
		stored, ok = t.lookUpShared(key)
	}
	if !ok {
		return nil
	}
	return decodeResult(key, stored)
}

// usable reports whether a stored result counts as a hit.
func (t task) usable(stored cache.Result) bool {
	if !t.wary {
		return true
	}
	t.download(stored.Blobs...)
	return !slices.ContainsFunc(stored.Blobs, func(d digest.Digest) bool { return !t.store.Sound(d) })
}

func (t task) record(key cache.Key, made *result, shared bool) error {
	stored := made.encode()
	if shared {
		t.remote.Upload(key, stored)
	}
	return t.store.Record(key, stored)
}

func (s *session) blob(d digest.Digest) ([]byte, error) {
	s.storeUsed.Store(true)
	if err := s.need(d); err != nil {
		return nil, err
	}
	return s.store.Get(d)
}

func (s *session) copyBlob(w io.Writer, d digest.Digest) error {
	s.storeUsed.Store(true)
	if err := s.need(d); err != nil {
		return err
	}
	return s.store.WriteTo(d, w)
}

// keep stores some bytes.
func (s *session) keep(data []byte) (file, error) {
	f := file{digest: digest.Of(data), size: int64(len(data))}
	return f, worldStore{s}.Put(f.digest, data)
}

// A worldStore is the store as worlds want it.
type worldStore struct{ session *session }

func (w worldStore) Get(d digest.Digest) ([]byte, error) { return w.session.blob(d) }

func (w worldStore) Put(d digest.Digest, data []byte) error {
	if w.session.wary {
		w.session.store.Sound(d) // so that a damaged copy is replaced
	}
	return w.session.store.Put(d, data)
}
