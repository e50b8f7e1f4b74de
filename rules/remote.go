package rules

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/passes"
)

// connect gives a request its client, if it names a server. A request that must run every step uses no farm, which
// would answer from its own cache.
func (e *Engine) connect(ctx context.Context, request Request, counts *tally) (disconnect func(), err error) {
	settings := request.Remote
	if request.Verify {
		settings.Exec = ""
	}
	if e.private || settings.Cache == "" && settings.Exec == "" && !settings.Upload {
		return func() {}, nil
	}
	counts.remote, err = remote.New(ctx, settings, e.store, func(message string) {
		counts.lock.Lock()
		defer counts.lock.Unlock()
		counts.notices = append(counts.notices, message)
	})
	if err != nil {
		return nil, Usage(err)
	}
	return counts.remote.Close, nil
}

// largeInput is the size from which a pass may well take longer than a trip to a server.
const largeInput = 256 << 10

// inHand returns the blobs of the file or world that the next pass gets.
func (c *chain) inHand() (files []file, large bool) {
	if !c.isWorld {
		return []file{c.file}, c.file.size >= largeInput
	}
	var total int64
	for _, d := range c.needs {
		size, _ := c.store.Size(d)
		files, total = append(files, file{digest: d, size: size}), total+size
	}
	return files, total >= largeInput
}

// worthSharing reports whether a pass is looked up in the remote cache: all but a light built-in one on a small input.
func (c *chain) worthSharing(pass *passes.Step) bool {
	if !c.remote.Caches() {
		return false
	}
	_, large := c.inHand()
	origin := c.pipeline.origins[pass]
	return large || pass.Pass.Heavy || origin.Target.Label != "" || origin.Binary != ""
}

// lookUpShared asks the remote cache, and keeps what it finds in the store.
func (t task) lookUpShared(key cache.Key) (stored cache.Result, ok bool) {
	if !t.remote.Caches() {
		return stored, false
	}
	t.Park(func() { stored, ok = t.remote.Lookup(key) })
	return stored, ok && t.usable(stored) && decodeResult(key, stored) != nil && t.store.Record(key, stored) == nil
}

// download brings in those of some blobs that only the remote cache has, while other tasks work. Whoever then reads
// a blob that did not come finds it lost.
func (t task) download(blobs ...digest.Digest) {
	if !t.remote.Caches() {
		return
	}
	blobs = slices.DeleteFunc(slices.Clone(blobs), func(d digest.Digest) bool { return t.store.Has(d) || !t.remote.Offers(d) })
	if len(blobs) > 0 {
		t.storeUsed.Store(true)
		t.Park(func() { _ = t.remote.Fetch(blobs...) })
	}
}

// downloadFiles brings in outputs that are about to be published, all at once, and returns them.
func (t task) downloadFiles(files []manifest.File) []manifest.File {
	if t.remote.Caches() {
		blobs := make([]digest.Digest, len(files))
		for i := range files {
			blobs[i] = files[i].Digest
		}
		t.download(blobs...)
	}
	return files
}

// bytesOf is that of the session, but does not hold a job during a download.
func (t task) bytesOf(f file) ([]byte, error) {
	if f.disk == "" {
		t.download(f.digest)
	}
	return t.session.bytesOf(f)
}

// need is the last resort of a reader that could not say beforehand what it would read.
func (s *session) need(d digest.Digest) error {
	if !s.remote.Caches() {
		return nil
	}
	return s.remote.Fetch(d)
}

// jobOf adds to a spec the digests that keys have for its installed programs.
func (t task) jobOf(spec process.Spec) (*remote.Job, error) {
	job := &remote.Job{Spec: spec, Programs: map[string]digest.Digest{}, Project: t.root}
	named, err := t.absolutePrograms(spec.Shell)
	if err != nil {
		return nil, err
	}
	_, programs := spec.Installed()
	for _, path := range named {
		_, own := (&process.Spec{Argv: []string{path}, Program: path}).Installed() // with its interpreter
		programs = append(programs, own...)
	}
	for _, path := range programs {
		f, _, err := t.locate(path)
		if job.Programs[path] = f.digest; err != nil {
			return nil, err
		}
	}
	return job, nil
}

// absolutePrograms returns each program that a shell command names by its absolute path, and so finds without PATH.
func (t task) absolutePrograms(shell string) (programs []string, err error) {
	for word := range strings.FieldsFuncSeq(shell, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()`'\"=", r) }) {
		top, _, deeper := strings.Cut(word[1:], "/")
		if word[0] != '/' || !deeper || top == "" || top == "dev" || top == "proc" || top == "sys" || path.Clean(word) != word {
			continue
		}
		found, err := t.Get(graph.Key{Kind: toolKind, Name: word})
		if err != nil {
			return nil, err
		} else if len(found) > 0 {
			programs = append(programs, word)
		}
	}
	return programs, nil
}

// runOnFarm is runProgram on the build farm, or returns remote.ErrLocal. version may be nil.
func (t task) runOnFarm(spec process.Spec, version *versionCheck, made *result) (outcome process.Outcome, err error) {
	if !t.remote.Executes() || len(spec.Outs) == 0 { // a version_cmd asks about this machine
		return outcome, remote.ErrLocal
	}
	job, err := t.jobOf(spec)
	if err == nil && version != nil {
		var v *invocation
		if v, err = t.invoke("", version.query.Folder, version.query.Program, nil, nil); err == nil {
			v.spec.Inputs, job.VersionOutput = spec.Inputs, version.output
			job.Version, err = t.jobOf(v.spec)
		}
	}
	if err != nil {
		return outcome, err
	}
	var files []remote.File
	t.Park(func() { files, outcome, err = t.remote.Execute(*job) })
	if err != nil {
		return outcome, cmp.Or(t.ctx.Err(), err)
	}
	for _, f := range files {
		made.files = append(made.files, output{names.Normal(f.Path), file{digest: f.Digest, size: f.Size, executable: f.Executable}})
	}
	return outcome, nil
}

// A versionCheck is a version_cmd and what it printed here.
type versionCheck struct {
	query  versionQuery
	output []byte
}

// downloadInputs brings in the inputs of a program that is to run here.
func (t task) downloadInputs(spec *process.Spec) {
	if !t.remote.Caches() {
		return
	}
	var blobs []digest.Digest
	for _, in := range spec.Inputs {
		if in.Source == "" {
			blobs = append(blobs, in.Digest)
		}
	}
	t.download(blobs...)
}
