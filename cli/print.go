package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// plain keeps the names of files, and what programs print, from driving the terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func (a *app) printErrors(err error) { a.printProblems("error", errorTexts(err)) }

func (a *app) printWarnings(warnings []string) { a.printProblems("warning", warnings) }

func (a *app) printProblems(severity string, texts []string) {
	w := bufio.NewWriter(a.stderr)
	for _, text := range texts {
		fmt.Fprintf(w, "%s: %s\n", severity, plain(text))
	}
	_ = w.Flush()
}

// notef tells the user something that is no result.
func (a *app) notef(format string, args ...any) {
	if !a.quiet {
		fmt.Fprintln(a.stderr, plain(fmt.Sprintf(format, args...)))
	}
}

// printLines prints a result, a line an item.
func (a *app) printLines(lines []string) error {
	w := bufio.NewWriter(a.stdout)
	for _, line := range lines {
		fmt.Fprintln(w, plain(line))
	}
	return w.Flush()
}

// printJSON prints a value on one line.
func printJSON[T any](w io.Writer, value T) error {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}

// A message is a warning or an error in JSON.
type message struct {
	Message string `json:"message"`
}

func messages(texts []string) []message {
	list := make([]message, len(texts))
	for i, text := range texts {
		list[i].Message = text
	}
	return list
}

// count returns "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
