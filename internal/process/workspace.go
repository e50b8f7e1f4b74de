package process

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/galley/galley/internal/digest"
)

// The folders of a workspace. A program may write to all but the last.
const (
	rootFolder = "root"
	homeFolder = "home"
	tempFolder = "tmp"
	toolFolder = "bin"
)

// inputTime is the modification time of every input, in Unix seconds: 2000-01-01. No real time can then reach an
// output through it.
const inputTime = 946684800

// A workspace is where one program at a time runs.
type workspace struct {
	dir      string
	launcher launcher
	lastDir  string
	staged   map[string]staged // the inputs of the last run
	tools    map[string]string // what toolFolder holds
	spoiled  bool              // something that the last program started may still be writing to it
}

type staged struct {
	digest     digest.Digest
	executable bool
}

func uniqueName() string { return fmt.Sprintf("%012x", rand.Uint64()>>16) }

func newWorkspace(dir string) (*workspace, error) {
	for _, folder := range []string{"", rootFolder, homeFolder, tempFolder, toolFolder} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o777); err != nil {
			return nil, err
		}
	}
	return &workspace{dir: dir}, nil
}

func (w *workspace) discard() {
	w.launcher.close()
	_ = removeAll(w.dir) // Close tries again, and reports it
}

func (w *workspace) inRoot(path string) string { return filepath.Join(w.dir, rootFolder, path) }

// locate returns the absolute path of a program, which may be an input.
func (w *workspace) locate(program string) string {
	if filepath.IsAbs(program) {
		return program
	}
	return w.inRoot(program)
}

// A layout is what a private root must hold. Whatever is found to be in place already is taken out of it.
type layout struct {
	folders map[string]bool
	ordered []string // the folders, each after its parent
	files   map[string]*Input
}

func (l *layout) addFolder(path string) {
	if path != "" && !l.folders[path] {
		l.addFolder(parent(path))
		l.folders[path] = true
		l.ordered = append(l.ordered, path)
	}
}

// stage makes the workspace hold the inputs of spec and the folders of its outs, and nothing else.
func (w *workspace) stage(spec *Spec) error {
	want := layout{folders: map[string]bool{}, files: make(map[string]*Input, len(spec.Inputs))}
	want.addFolder(spec.Dir)
	for _, out := range spec.Written() {
		want.addFolder(parent(out))
	}
	for i := range spec.Inputs {
		want.addFolder(parent(spec.Inputs[i].Path))
		want.files[spec.Inputs[i].Path] = &spec.Inputs[i]
	}
	if w.staged != nil {
		err := errors.Join(w.prune(filepath.Join(w.dir, homeFolder), "", &layout{}), w.prune(filepath.Join(w.dir, tempFolder), "", &layout{}),
			w.prune(w.inRoot(""), "", &want))
		if err != nil {
			return err
		}
	}
	for _, folder := range want.ordered {
		if want.folders[folder] {
			if err := os.Mkdir(w.inRoot(folder), 0o777); err != nil {
				return err
			}
		}
	}
	w.lastDir, w.staged = spec.Dir, make(map[string]staged, len(spec.Inputs))
	var missing []*Input
	for i := range spec.Inputs {
		if in := &spec.Inputs[i]; want.files[in.Path] == in {
			missing = append(missing, in)
		}
	}
	if err := w.copyAll(missing); err != nil {
		return err
	}
	for _, in := range spec.Inputs {
		w.staged[in.Path] = staged{in.Digest, in.Executable}
	}
	return nil
}

// prune removes from a folder all that want does not have. name is the folder's path in the layout.
func (w *workspace) prune(folder, name string, want *layout) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if name != "" {
		name += "/"
	}
	for _, entry := range entries {
		path, child := folder+string(filepath.Separator)+entry.Name(), name+entry.Name()
		switch {
		case entry.IsDir() && want.folders[child]:
			delete(want.folders, child)
			err = w.prune(path, child, want)
		case entry.IsDir():
			err = removeAll(path)
		case w.holds(path, want.files[child]):
			delete(want.files, child)
		default:
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether the file at path is an untouched copy of an input.
func (w *workspace) holds(path string, in *Input) bool {
	if in == nil || in.Digest.IsZero() || w.staged[in.Path] != (staged{in.Digest, in.Executable}) {
		return false
	}
	// The time is no proof: "cp -p" from another input would keep it. Reading is still far cheaper than writing.
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Unix() != inputTime || isExecutable(info.Mode()) != in.Executable {
		return false
	}
	return (&Input{Source: path, Digest: in.Digest}).WriteContent(io.Discard) == nil
}

func isExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// copyAll shares a long list among the processors, since a step that gathers many files is often the only one left.
func (w *workspace) copyAll(inputs []*Input) error {
	const few = 16
	var group errgroup.Group
	copyEach := func(part []*Input) error {
		for _, in := range part {
			if err := w.copyIn(in); err != nil {
				return err
			}
		}
		return nil
	}
	size := max(few, 1+len(inputs)/runtime.GOMAXPROCS(0))
	for ; len(inputs) > size; inputs = inputs[size:] {
		part := inputs[:size]
		group.Go(func() error { return copyEach(part) })
	}
	return cmp.Or(copyEach(inputs), group.Wait())
}

func (w *workspace) copyIn(in *Input) error {
	path := w.inRoot(in.Path)
	if err := create(path, in); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Unix(inputTime, 0))
}

func create(path string, in *Input) error {
	mode := fs.FileMode(0o644)
	if in.Executable {
		mode = 0o755
		defer holdForks()()
	}
	file, err := openFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := in.WriteContent(file); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

// removeAll also removes folders that a program made read-only.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// gather checks everything that the program should have made, and then hands it over.
func (r *Runner) gather(w *workspace, spec *Spec, log []byte, collect func(Output) error) (Outcome, error) {
	var outputs []Output
	for _, out := range spec.Written() {
		var problem string
		if outputs, problem = w.findOut(out, outputs); problem != "" {
			return Outcome{}, spec.BadOut(out, problem, log)
		}
	}
	outcome := Outcome{Log: log}
	if spec.Depfile != "" {
		depfile := outputs[len(outputs)-1].File
		outputs = outputs[:len(outputs)-1]
		if info, err := os.Stat(depfile); err == nil && info.Size() > MaxDepfile {
			return Outcome{}, fmt.Errorf("the depfile is larger than the limit of %d bytes", MaxDepfile)
		}
		data, err := os.ReadFile(depfile)
		if err == nil {
			outcome.Deps, err = spec.Deps(data, w.inRoot(""), r.options.Project)
		}
		if err != nil {
			return Outcome{}, err
		}
	}
	for _, output := range outputs {
		if err := collect(output); err != nil {
			return Outcome{}, err
		}
	}
	return outcome, nil
}

// What can be wrong with an out, for BadOut.
const (
	Missing    = "was not written"
	NotAFile   = "is a folder; an out that is a folder must end in /"
	NotAFolder = "is not a folder"
	NotPlain   = "is or goes through a symbolic link or a special file; write real files instead"
)

// findOut appends the files of an out, or says what is wrong with it.
func (w *workspace) findOut(out string, outputs []Output) (_ []Output, problem string) {
	out, isFolder := strings.CutSuffix(out, "/")
	info, err := os.Lstat(w.inRoot(out))
	if err != nil {
		return nil, Missing
	}
	for folder := out; folder != ""; {
		folder = parent(folder)
		if info, err := os.Lstat(w.inRoot(folder)); err != nil || !info.IsDir() {
			return nil, NotPlain
		}
	}
	switch {
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, NotPlain
	case info.IsDir() && !isFolder:
		return nil, NotAFile
	case !info.IsDir() && isFolder:
		return nil, NotAFolder
	case !isFolder:
		return append(outputs, Output{out, w.inRoot(out), isExecutable(info.Mode())}), ""
	}
	entries, err := os.ReadDir(w.inRoot(out))
	if err != nil {
		return nil, "cannot be read"
	}
	for _, entry := range entries {
		child := out + "/" + entry.Name()
		if entry.IsDir() {
			child += "/"
		}
		if outputs, problem = w.findOut(child, outputs); problem != "" {
			return nil, fmt.Sprintf("holds %s, which %s", entry.Name(), problem)
		}
	}
	return outputs, ""
}
