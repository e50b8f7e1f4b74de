package process

import (
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Utilities returns the names of the standard utilities, which every command finds without declaring them.
func Utilities() []string {
	return strings.Fields(`[ awk base64 basename bash cat chmod cksum cmp comm cp csplit cut date dd diff dirname du echo
		egrep env expand expr false fgrep find fold grep head id install join kill ln ls md5sum mkdir mkfifo mktemp mv nl od
		paste printenv printf pwd readlink realpath rm rmdir sed seq sh sha1sum sha256sum sha512sum sleep sort split stat tac
		tail tee test timeout touch tr true truncate tsort uname unexpand uniq wc xargs yes`)
}

const maxLine = 256 // of a #! line

// A head keeps the start of what is written to it, and refuses the rest.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	if *h = append(*h, p[:min(len(p), maxLine-len(*h))]...); len(*h) == maxLine {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

// firstLine returns what follows "#!" at the start of a file, or "".
func firstLine(file Input) string {
	var start head
	if f, err := openFile(file.Source, os.O_RDONLY, 0); err == nil {
		_, _ = io.CopyN(&start, f, maxLine)
		f.Close()
	} else if file.Write != nil {
		_ = file.Write(&start)
	}
	line, _, _ := strings.Cut(string(start), "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok {
		return line
	}
	return ""
}

// Interpreter returns the absolute path of the program that runs the script at path, or "" if that is no script. With
// "#!/usr/bin/env NAME" it is NAME on Galley's own PATH, and a run gets it on its PATH too.
func Interpreter(path string) string {
	_, interpreter := interpreterOf(firstLine(Input{Source: path}))
	return interpreter
}

// interpreterOf also returns the name by which the line looks for it on PATH, if it does.
func interpreterOf(line string) (name, path string) {
	words := strings.Fields(line)
	if len(words) == 0 || !filepath.IsAbs(words[0]) {
		return "", ""
	}
	if filepath.Base(words[0]) != "env" {
		return "", words[0]
	}
	for _, word := range words[1:] {
		if filepath.IsAbs(word) {
			return "", word
		}
		if !strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "=/") {
			if path, err := exec.LookPath(word); err == nil {
				return word, path
			}
			break
		}
	}
	return "", ""
}

// Installed returns what a run has on its PATH, in the form of Tools, and the sorted absolute paths of every installed
// program that it may start. Both include the interpreters of scripts.
func (s *Spec) Installed() (tools map[string]string, programs []string) {
	tools = make(map[string]string, len(s.Tools))
	maps.Copy(tools, s.Tools)
	started := slices.Sorted(maps.Values(s.Tools))
	if len(s.Argv) > 0 {
		started = append(started, s.Start())
	}
	for _, path := range started {
		var line string
		if filepath.IsAbs(path) {
			programs, line = append(programs, path), firstLine(Input{Source: path})
		} else if i := slices.IndexFunc(s.Inputs, func(in Input) bool { return in.Path == path }); i >= 0 {
			line = firstLine(s.Inputs[i])
		}
		name, interpreter := interpreterOf(line)
		if interpreter != "" {
			programs = append(programs, interpreter)
		}
		if name != "" && tools[name] == "" {
			tools[name] = interpreter
		}
	}
	slices.Sort(programs)
	return tools, slices.Compact(programs)
}

// offer makes the workspace's folder of tools hold exactly these.
func (w *workspace) offer(tools map[string]string) error {
	if maps.Equal(tools, w.tools) {
		return nil
	}
	folder := filepath.Join(w.dir, toolFolder)
	w.tools, w.spoiled = tools, true
	if err := w.prune(folder, "", &layout{}); err != nil {
		return err
	}
	for name, path := range tools {
		// Through a link, a program that looks for its files beside itself would look here.
		script := "#!/bin/sh\nexec " + Quote(filepath.ToSlash(w.locate(path))) + ` "$@"` + "\n"
		err := create(filepath.Join(folder, name), &Input{Executable: true, Write: func(w io.Writer) error {
			_, err := io.WriteString(w, script)
			return err
		}})
		if err != nil {
			return err
		}
	}
	w.spoiled = false
	return nil
}

// installation returns the folder of installed software that holds a file inside the project, or "": a hidden folder,
// node_modules, or a Python environment.
func installation(path, project string) string {
	found := ""
	for folder := filepath.Dir(path); folder != project && within(folder, project); folder = filepath.Dir(folder) {
		name := filepath.Base(folder)
		if _, err := os.Stat(filepath.Join(folder, "pyvenv.cfg")); err == nil || name == "node_modules" || name[0] == '.' {
			found = folder
		}
	}
	return found
}
