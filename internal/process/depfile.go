package process

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
)

// MaxDepfile is the size limit of a depfile, in bytes.
const MaxDepfile = 64 << 20

// ParseDepfile returns the prerequisites of every rule of a Make-style depfile, in order. As in GCC's output, a
// backslash escapes only a blank, "#", ":" or the end of a line, so Windows paths need no escaping.
func ParseDepfile(data []byte) ([]string, error) {
	data = bytes.ReplaceAll(sniff.TrimMark(data), []byte("\r\n"), []byte("\n"))
	data = append(data, '\n', '\n')
	var deps []string
	var word []byte
	line, targets, afterColon := 1, false, false
	endWord := func() {
		if len(word) > 0 && afterColon {
			deps = append(deps, string(word))
		}
		targets, word = targets || len(word) > 0, word[:0]
	}
	for i := 0; i < len(data)-1; i++ {
		switch c, next := data[i], data[i+1]; {
		case c == '\\':
			run := len(data[i:]) - len(bytes.TrimLeft(data[i:], `\`))
			switch next = data[i+run]; next {
			case ' ', '\t': // backslashes before a blank are doubled
				word = append(word, data[i:i+run/2]...)
				if run%2 == 1 {
					word, i = append(word, next), i+1
				}
			case '#', ':':
				word, i = append(append(word, data[i:i+run-1]...), next), i+1
			case '\n':
				word = append(word, data[i:i+run-1]...)
				endWord()
				line, i = line+1, i+1
			default:
				word = append(word, data[i:i+run]...)
			}
			i += run - 1
		case c == '$' && next == '$':
			word, i = append(word, c), i+1
		case c == '#' && len(word) == 0:
			i += bytes.IndexByte(data[i:], '\n') - 1
		case c == ':' && !afterColon && (len(word) != 1 || next != '\\' && next != '/' || bytes.HasPrefix(data[i+1:], []byte("\\\n"))): // not a drive
			endWord()
			afterColon = true
		case c == ' ' || c == '\t':
			endWord()
		case c == '\n':
			endWord()
			if targets && !afterColon {
				return nil, fmt.Errorf(`line %d of the depfile is not of the form "target: files"`, line)
			}
			line, targets, afterColon = line+1, false, false
		default:
			word = append(word, c)
		}
	}
	return deps, nil
}

// Deps returns the inputs that a depfile lists, sorted. root is where the program saw the private root. Files of the
// system are left out; any other that is not an input is an error.
func (s *Spec) Deps(depfile []byte, root, project string) ([]string, error) {
	listed, err := ParseDepfile(depfile)
	if err != nil {
		return nil, err
	}
	inputs := make(map[string]bool, len(s.Inputs))
	for _, in := range s.Inputs {
		inputs[in.Path] = true
	}
	var deps []string
	for _, dep := range listed {
		name := path.Join(s.Dir, strings.ReplaceAll(dep, `\`, "/"))
		if filepath.IsAbs(dep) {
			if dep = filepath.Clean(dep); within(dep, root) {
				name = filepath.ToSlash(strings.TrimPrefix(dep[len(root):], string(filepath.Separator)))
			} else if project == "" || !within(dep, project) || installation(dep, project) != "" {
				continue
			} else {
				name = dep
			}
		}
		if name = names.Normal(name); inputs[name] {
			deps = append(deps, name)
		} else if !slices.ContainsFunc(s.Outs, func(out string) bool { return names.Under(name, strings.TrimSuffix(out, "/")) }) {
			return nil, fmt.Errorf("the depfile lists %s, which is not in the command's srcs, tools or may_read", dep)
		}
	}
	slices.Sort(deps)
	return slices.Compact(deps), nil
}
