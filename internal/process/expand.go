package process

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// Vars are the values of a cmd's variables. Paths are from the root; Expand writes them from Dir.
type Vars struct {
	Dir     string
	In, Out []string
	Tool    []Tool
	Depfile string // "" if the command has none
}

// A Tool is the value of $tool[i]: the file at Path in the project, or else the program Name on PATH.
type Tool struct{ Name, Path string }

// Expand replaces $in, $out and $tool (each with an optional [index]), $depfile and $$ in a cmd, which is either an
// argument vector or shell text. No path is ever taken for an option or for shell code. Errors are *diag.Error
// without a position.
func Expand(argv []string, shell string, vars Vars) ([]string, string, error) {
	if len(argv) == 0 {
		text, err := expandShell(shell, &vars)
		return nil, text, err
	}
	expanded := make([]string, 0, len(argv))
	for _, arg := range argv {
		var word strings.Builder
		whole := false
		err := substitute(arg, &vars, func(text string) { word.WriteString(text) }, func(variable string, paths []string) error {
			if whole = variable == arg; whole {
				expanded = append(expanded, paths...)
			} else if len(paths) == 1 {
				word.WriteString(paths[0])
			} else {
				return &diag.Error{
					Message: fmt.Sprintf("%s stands for %d paths, so it cannot be part of the argument %q", variable, len(paths), arg),
					Help:    fmt.Sprintf("make it an argument of its own, or pick one path with %s[0]", variable),
				}
			}
			return nil
		})
		if err != nil {
			return nil, "", err
		}
		if !whole {
			expanded = append(expanded, word.String())
		}
	}
	return expanded, "", nil
}

// Check finds the mistakes in a cmd that show without its inputs, whose number may not be known yet.
func Check(argv []string, shell string, outs, tools int, depfile bool) error {
	vars := Vars{Out: make([]string, outs), Tool: make([]Tool, tools)}
	if depfile {
		vars.Depfile = "depfile"
	}
	for _, text := range append([]string{shell}, argv...) {
		for _, rest := range strings.Split(strings.ReplaceAll(text, "$$", " "), "$")[1:] {
			v, err := parseVariable("$" + rest)
			if err == nil && v.name != "in" {
				_, err = vars.paths(v)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type variable struct {
	text  string // as written
	name  string
	index int // -1 for all
}

const wordBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// parseVariable reads the variable that text starts with.
func parseVariable(text string) (variable, error) {
	rest := strings.TrimLeft(text[1:], wordBytes)
	v := variable{text: text[:len(text)-len(rest)], index: -1}
	v.name = v.text[1:]
	if v.name != "in" && v.name != "out" && v.name != "tool" && v.name != "depfile" {
		return v, &diag.Error{
			Message: fmt.Sprintf("cmd uses %q, which is not one of $in, $out, $tool and $depfile", v.text),
			Help:    fmt.Sprintf("write $%s to pass a dollar sign on", v.text),
		}
	}
	if strings.HasPrefix(rest, "[") {
		digits, _, closed := strings.Cut(rest[1:], "]")
		index, err := strconv.ParseUint(digits, 10, 31)
		if !closed || err != nil {
			return v, &diag.Error{Message: fmt.Sprintf("cmd has a malformed index after %s", v.text), Help: fmt.Sprintf("write it like %s[0]", v.text)}
		}
		v.text, v.index = text[:len(v.text)+len(digits)+2], int(index)
	}
	return v, nil
}

func (vars *Vars) paths(v variable) ([]string, error) {
	var list []string
	attribute := "srcs"
	switch v.name {
	case "in":
		list = vars.In
	case "out":
		list, attribute = vars.Out, "outs"
	case "tool":
		attribute = "tools"
		for _, tool := range vars.Tool {
			list = append(list, tool.Path)
		}
	default:
		if vars.Depfile == "" {
			return nil, &diag.Error{Message: "cmd uses $depfile, but the command has none", Help: "add depfile = True"}
		}
		list, attribute = []string{vars.Depfile}, "depfile"
	}
	first := max(v.index, 0)
	if v.index >= len(list) || v.name == "tool" && len(list) == 0 {
		return nil, &diag.Error{
			Message: fmt.Sprintf("cmd uses %s, but the number of its %s is %d", v.text, attribute, len(list)),
			Help:    "the first is [0]",
		}
	} else if v.index >= 0 {
		list = list[first : first+1]
	}
	paths := make([]string, len(list))
	for i, path := range list {
		if v.name == "tool" && path == "" {
			paths[i] = vars.Tool[first+i].Name
			continue
		}
		if path = names.Relative(vars.Dir, strings.TrimSuffix(path, "/")); path == "" {
			path = "."
		}
		// Programs take "-x" and "+x" for options, "@x" for a file of them, and "x=y" or "x:y" for settings or URLs.
		head, _, nested := strings.Cut(path, "/")
		if strings.ContainsAny(path[:1], "-+@") || strings.ContainsAny(head, "=:") || v.name == "tool" && !nested {
			path = "./" + path
		}
		paths[i] = path
	}
	return paths, nil
}

// substitute calls literal and value for the parts of text, in order.
func substitute(text string, vars *Vars, literal func(string), value func(variable string, paths []string) error) error {
	for {
		at := strings.IndexByte(text, '$')
		if at < 0 {
			literal(text)
			return nil
		}
		if strings.HasPrefix(text[at:], "$$") {
			literal(text[:at+1])
			text = text[at+2:]
			continue
		}
		literal(text[:at])
		v, err := parseVariable(text[at:])
		if err != nil {
			return err
		}
		paths, err := vars.paths(v)
		if err == nil {
			err = value(v.text, paths)
		}
		if err != nil {
			return err
		}
		text = text[at+len(v.text):]
	}
}

// Quote returns text as one word of the shell.
func Quote(text string) string {
	if text != "" && strings.Trim(text, wordBytes+"./-+,:@%") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// expandShell passes each path that needs quoting through a shell variable. The shell never reads a variable's value
// as code, so a path is safe even in a construct that quoting does not follow.
func expandShell(text string, vars *Vars) (string, error) {
	var settings, script strings.Builder
	var context quoting
	count := 0
	err := substitute(text, vars, func(text string) {
		context.advance(text)
		script.WriteString(text)
	}, func(_ string, paths []string) error {
		quote := context.quote()
		for i, path := range paths {
			if i > 0 {
				script.WriteString(quote + " " + quote)
			}
			if quoted := Quote(path); quoted != path {
				count++
				fmt.Fprintf(&settings, "galley_%d=%s; ", count, quoted)
				path = fmt.Sprintf(`%s"${galley_%d}"%[1]s`, quote, count)
			}
			script.WriteString(path)
		}
		context.previous = 0
		return nil
	})
	return settings.String() + script.String(), err
}

// quoting follows which quotes, parentheses and backquotes are open in shell text.
type quoting struct {
	open     []byte
	previous byte
}

func (q *quoting) innermost() byte {
	if len(q.open) == 0 {
		return 0
	}
	return q.open[len(q.open)-1]
}

// quote returns the quotation mark that is in force, if any.
func (q *quoting) quote() string {
	if c := q.innermost(); c == '\'' || c == '"' {
		return string(c)
	}
	return ""
}

func (q *quoting) advance(text string) {
	for _, c := range []byte(text) {
		switch in := q.innermost(); {
		case in != '\'' && q.previous == '\\':
			c = 0
		case in == '(' && c == ')', in != '(' && in != 0 && c == in:
			q.open = q.open[:len(q.open)-1]
		case in == '\'':
		case c == '`', c == '(' && (in != '"' || q.previous == '$'), in != '"' && (c == '"' || c == '\''):
			q.open = append(q.open, c)
		}
		q.previous = c
	}
}
