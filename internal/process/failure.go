package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/galley/galley/internal/diag"
)

// logHalf is how much is kept of each end of a program's output.
const logHalf = 128 << 10

// A Log keeps the start and the end of what is written to it.
type Log struct {
	head, tail []byte
	total      int64
}

func (l *Log) Write(p []byte) (int, error) {
	n := min(len(p), logHalf-len(l.head))
	l.head, l.tail = append(l.head, p[:n]...), append(l.tail, p[n:]...)
	if len(l.tail) > 2*logHalf {
		l.tail = slices.Delete(l.tail, 0, len(l.tail)-logHalf)
	}
	l.total += int64(len(p))
	return len(p), nil
}

// Bytes returns what was kept.
func (l *Log) Bytes() []byte {
	if l.total <= 2*logHalf {
		return append(l.head, l.tail...)
	}
	return append(fmt.Appendf(l.head, "\n[%d bytes left out]\n", l.total-2*logHalf), l.tail[len(l.tail)-logHalf:]...)
}

func lines(log []byte) []string {
	text := strings.TrimRight(strings.ReplaceAll(string(log), "\r\n", "\n"), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func (s *Spec) title() string {
	if len(s.Argv) > 0 {
		return filepath.Base(s.Argv[0])
	}
	return "the command"
}

// TimedOut returns the error of a run that passed its timeout.
func (s *Spec) TimedOut(log []byte) error {
	return &diag.Error{
		Message: fmt.Sprintf("%s timed out after %s", s.title(), s.Timeout),
		Details: lines(log),
		Help:    "raise its timeout if it needs longer",
	}
}

// BadOut returns the error of a run that succeeded, but left something wrong with an out or the depfile.
func (s *Spec) BadOut(out, problem string, log []byte) error {
	what, help := "out "+out, "make cmd write to $out, or correct outs"
	if out == s.Depfile {
		what, help = "depfile", "make cmd write a depfile to $depfile, or remove depfile = True"
	}
	if problem != Missing {
		help = ""
	}
	return &diag.Error{Message: fmt.Sprintf("%s succeeded, but its %s %s", s.title(), what, problem), Details: lines(log), Help: help}
}

func (s *Spec) startFailure(err error) error {
	failure := &diag.Error{Message: fmt.Sprintf("cannot start %s: %v", s.title(), err)}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		failure.Help = "list it in tools; if it is a script, check that its #! line names an installed program and does not end in CRLF"
	case errors.Is(err, fs.ErrPermission):
		failure.Help = "make it executable (chmod +x)"
	case errors.Is(err, syscall.ENOEXEC):
		failure.Help = "if it is a script, start it with a line such as #!/bin/sh"
	case errors.Is(err, syscall.E2BIG):
		failure.Help = "split the command, or give it a folder in may_read instead of every file"
	}
	return failure
}

// Failed returns the error of a run that ended as how says, with a hint if it seems to lack a file of the project.
func (s *Spec) Failed(how string, log []byte, project string) error {
	return &diag.Error{Message: fmt.Sprintf("%s failed: %s", s.title(), how), Details: lines(log), Help: s.hint(string(log), project)}
}

func toolHint(name string) string {
	return fmt.Sprintf("a command finds only its tools and the standard utilities: add %q to tools", name)
}

// hint looks for an undeclared program or file among the words of the output and of the command.
func (s *Spec) hint(log, project string) string {
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		for _, ending := range []string{": command not found", ": not found"} {
			if before, ok := strings.CutSuffix(line, ending); ok {
				name := before[strings.LastIndexByte(before, ' ')+1:]
				if _, err := exec.LookPath(name); err == nil && !strings.Contains(name, "/") {
					return toolHint(name)
				} else if !strings.Contains(name, "/") {
					return fmt.Sprintf("install %s, and add %[1]q to tools", name)
				}
			}
		}
	}
	const maxWords = 2000
	text := log + "\n" + s.Shell + "\n" + strings.Join(s.Argv, "\n")
	phrases := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\n\"'`‘’“”:<>", c) })
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\n\"'`‘’“”:<> \t,;()=|", c) })
	for _, word := range slices.Concat(phrases[:min(len(phrases), maxWords)], words[:min(len(words), maxWords)]) {
		if name := s.undeclared(strings.TrimSpace(word), project); name != "" && filepath.IsAbs(strings.TrimSpace(word)) {
			return fmt.Sprintf("a command sees only what it declares, by relative paths: add %q to srcs or may_read", "//"+name)
		} else if name != "" {
			return fmt.Sprintf("a command sees only what it declares: if it needs %s, add %q to srcs or may_read", name, "//"+name)
		}
	}
	if strings.Contains(log, "No such file") || strings.Contains(log, "ENOENT") {
		for _, name := range phrases[:min(len(phrases), maxWords)] {
			quoted := strings.Contains(log, "'"+name+"'") || strings.Contains(log, "‘"+name+"’")
			if _, err := exec.LookPath(name); quoted && err == nil && s.Tools[name] == "" && !slices.Contains(Utilities(), name) && !strings.Contains(name, "/") {
				return toolHint(name)
			}
		}
	}
	if strings.Contains(log, "Permission denied") {
		return "a command can write only its outs, and read only what it declares and the system's folders; " +
			readableVariable + " lists more folders of installed software"
	}
	return ""
}

// undeclared returns the path of the project's file that a word names, if the run could not read it.
func (s *Spec) undeclared(word, project string) string {
	if project == "" {
		return ""
	}
	var candidates []string
	if _, private, ok := strings.Cut(word, "/"+rootFolder+"/"); ok && strings.Contains(word, "/"+runPrefix) {
		candidates = []string{private}
	} else if filepath.IsAbs(word) && within(word, project) {
		name, _ := filepath.Rel(project, word)
		if info, err := os.Stat(word); err == nil && !info.IsDir() {
			return filepath.ToSlash(name)
		}
	} else if !filepath.IsAbs(word) {
		// An include is often written from the folder of the file that has it.
		candidates = []string{path.Join(s.Dir, word)}
		for _, in := range s.Inputs[:min(len(s.Inputs), 4)] {
			candidates = append(candidates, path.Join(parent(in.Path), word))
		}
	}
	for _, name := range candidates {
		if slices.ContainsFunc(s.Inputs, func(in Input) bool { return in.Path == name }) || slices.Contains(s.Outs, name) {
			return ""
		}
		if info, err := os.Stat(filepath.Join(project, name)); err == nil && !info.IsDir() && inside(name) {
			return name
		}
	}
	return ""
}
