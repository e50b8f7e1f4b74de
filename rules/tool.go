package rules

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// A tool is a program outside the project.
type tool struct {
	file
	// identity covers its content and, for a script, that of its interpreter.
	identity digest.Digest
}

// computeTool finds a program on PATH, or at an absolute path. The value is empty if there is none.
func computeTool(t task, name string) (graph.Value, error) {
	f, found, err := t.locate(name)
	if !found {
		return graph.Value{}, err
	}
	identity := f.digest
	if interpreter, err := t.interpreterOf(f); err != nil {
		return graph.Value{}, err
	} else if !interpreter.IsZero() {
		identity = digest.Of(append(identity[:], interpreter[:]...))
	}
	var w wire.Writer
	f.encode(&w)
	w.Digest(identity)
	return graph.Value{Data: w}, nil
}

// locate reads each place where a program could be, so that installing one earlier on PATH is seen.
func (t task) locate(name string) (file, bool, error) {
	folders, endings := []string{""}, []string{""}
	if !filepath.IsAbs(name) {
		path, err := t.input(pathInput)
		if err != nil {
			return file{}, false, err
		}
		folders = filepath.SplitList(path)
	}
	if runtime.GOOS == "windows" && filepath.Ext(name) == "" {
		endings = strings.Split(strings.ToLower(cmp.Or(os.Getenv("PATHEXT"), ".com;.exe;.bat;.cmd")), ";")
	}
	for _, folder := range folders {
		for _, ending := range endings {
			if candidate := filepath.Join(folder, name+ending); filepath.IsAbs(candidate) {
				// A folder of PATH that cannot be read is passed over, as a shell does.
				if f, found, _ := t.diskFile(filepath.ToSlash(candidate)); found && (f.executable || runtime.GOOS == "windows") {
					return f, true, nil
				}
			}
		}
	}
	return file{}, false, t.ctx.Err()
}

// interpreterOf returns the digest of the program that runs a script, and zero for any other file.
func (t task) interpreterOf(script file) (digest.Digest, error) {
	if script.disk == "" {
		return digest.Digest{}, nil
	}
	path, _ := t.runners.get(string(script.digest[:]), func() (string, error) {
		return process.Interpreter(stamp.Join(t.root, script.disk)), nil
	})
	if path == "" {
		return digest.Digest{}, nil
	}
	// It may have been found on PATH, and then a change there matters.
	if _, _, err := t.locate(filepath.Base(path)); err != nil {
		return digest.Digest{}, err
	}
	f, _, err := t.locate(path)
	return f.digest, err
}

// tool returns an outside program. install says how to get it.
func (t task) tool(name, install string) (tool, error) {
	value, err := t.Get(graph.Key{Kind: toolKind, Name: name})
	if err == nil && len(value) == 0 {
		err = &diag.Error{Message: fmt.Sprintf("the program %s was not found", name), Help: cmp.Or(install, "install it, and put its folder on PATH")}
	}
	r := wire.NewReader(value)
	return tool{decodeFile(r), r.Digest()}, err
}

// vouch makes sure that a tool is still the one that keys name. It is called before and after the tool runs.
func (t task) vouch(program tool) error {
	info, _ := stamp.Of(program.disk)
	seen, err := t.toolStamps.get(program.disk, func() (stamp.Stamp, error) {
		if t.Stamp(graph.Key{Kind: graph.Disk, Name: program.disk}) == info.Stamp {
			return info.Stamp, nil
		}
		return info.Stamp, t.copyTo(io.Discard, program.file)
	})
	if err == nil && seen != info.Stamp {
		err = &movedError{program.disk}
	}
	return err
}
