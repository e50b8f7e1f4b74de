// Package process runs one outside program on declared inputs.
//
// The program runs in a private root that mirrors the project and holds copies of its inputs and nothing else, with
// a fixed environment. So a forgotten input is a failure, never a stale output. On Linux, Landlock also keeps it from
// reaching the project or the store by an absolute path. When a run is over, so is every process that it started.
package process

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/galley/galley/internal/digest"
)

// A Spec is all that a run depends on. Paths are slash-separated and from the root unless they are called absolute.
type Spec struct {
	Dir string // the working folder; "" is the root

	// One of Argv and Shell is set, as Expand returns them.
	Argv  []string
	Shell string
	// Program is what Argv starts: an absolute path, or the path of an input. If it is empty, Argv[0] is the name of
	// one of Tools, or the path of an input from Dir.
	Program string
	// Tools are on PATH under their names, before the standard utilities. Each is an absolute path or that of an input.
	Tools map[string]string

	Inputs  []Input
	Outs    []string // one that ends in "/" is a folder
	Depfile string   // where the program must write one, or ""

	Env     map[string]string
	PassEnv []string
	Timeout time.Duration // 0 for none
}

// An Input is a file of the private root.
type Input struct {
	Path string
	// The content is the file at the absolute path Source, or else what Write writes.
	Source string
	Write  func(io.Writer) error
	// Digest is optional. With it, a Source with other content is a *ChangedError, and a copy that an earlier run left
	// untouched is used again.
	Digest     digest.Digest
	Size       int64 // optional; it only decides where the run is quickest
	Executable bool
}

// WriteContent writes the input's content to w.
func (in *Input) WriteContent(w io.Writer) error {
	if in.Source == "" {
		return in.Write(w)
	}
	file, err := openFile(in.Source, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	got, _, err := digest.Copy(w, file)
	if err == nil && !in.Digest.IsZero() && got != in.Digest {
		return &ChangedError{in.Path}
	}
	return err
}

// A ChangedError reports an input whose file no longer has the given digest. The program was not started.
type ChangedError struct{ Path string }

func (e *ChangedError) Error() string { return e.Path + " changed while it was being cooked" }

// An Output is a file that the program made.
type Output struct {
	Path       string
	File       string // absolute; valid until the callback returns
	Executable bool
}

// An Outcome is what a successful run gives besides its files.
type Outcome struct {
	Log  []byte   // standard output and error together, with the middle left out of a very long one
	Deps []string // the files of the project that the depfile lists, sorted
}

// Validate refuses a Spec whose paths leave the root or collide.
func (s *Spec) Validate() error {
	if len(s.Argv) == 0 && s.Shell == "" {
		return fmt.Errorf("the command is empty")
	}
	if s.Dir != "" && !inside(s.Dir) {
		return fmt.Errorf("the folder %q is not inside the project", s.Dir)
	}
	for name := range s.Tools {
		if !inside(name) || strings.Contains(name, "/") {
			return fmt.Errorf("%q cannot be the name of a tool", name)
		}
	}
	written := make(map[string]bool, len(s.Outs)+1)
	for _, out := range s.Written() {
		out = strings.TrimSuffix(out, "/")
		if !inside(out) {
			return fmt.Errorf("the out %q is not inside the project", out)
		}
		written[out] = true
	}
	for _, in := range s.Inputs {
		if !inside(in.Path) {
			return fmt.Errorf("the input %q is not inside the project", in.Path)
		}
		for path := in.Path; path != ""; path = parent(path) {
			if written[path] {
				return fmt.Errorf("the input %s is also an out, or lies in one; give the out another name", in.Path)
			}
		}
	}
	return nil
}

// Written returns the outs and the depfile.
func (s *Spec) Written() []string {
	if s.Depfile == "" {
		return s.Outs
	}
	return append(slices.Clip(s.Outs), s.Depfile)
}

// Start returns what Argv starts: an absolute path, or the path of an input.
func (s *Spec) Start() string {
	if s.Program != "" || len(s.Argv) == 0 {
		return s.Program
	}
	if path, ok := s.Tools[s.Argv[0]]; ok {
		return path
	}
	if filepath.IsAbs(s.Argv[0]) {
		return s.Argv[0]
	}
	return filepath.ToSlash(filepath.Join(s.Dir, s.Argv[0]))
}

// Environment returns the variables of a run, but for PATH, HOME and TMPDIR unless the Spec sets them, sorted.
func (s *Spec) Environment() []string {
	vars := map[string]string{"LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0"}
	for _, name := range s.PassEnv {
		if value, ok := os.LookupEnv(name); ok {
			vars[name] = value
		}
	}
	maps.Copy(vars, s.Env)
	env := make([]string, 0, len(vars)+8)
	for name, value := range vars {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// inside reports whether path is clean and names something below the root, on this system too.
func inside(path string) bool {
	return path != "." && fs.ValidPath(path) && filepath.IsLocal(path) && !strings.ContainsRune(path, 0)
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// within reports whether the absolute path is the folder or lies below it.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}
