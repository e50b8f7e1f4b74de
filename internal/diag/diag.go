// Package diag holds the shape of every error and warning that a user sees: where, what, and how to put it right.
package diag

import (
	"strconv"
	"strings"
)

// A Pos is a place in a file of the project. Line and Col count from 1, and are 0 when unknown.
type Pos struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitzero"`
	Col  int    `json:"column,omitzero"`
}

// String returns "file:line:column", leaving out what is unknown.
func (p Pos) String() string {
	if p.Line == 0 || p.Col == 0 {
		return p.Short()
	}
	return p.Short() + ":" + strconv.Itoa(p.Col)
}

// Short returns "file:line".
func (p Pos) Short() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// An Error is one problem, fatal or not. Its text has no "error:" in front; whoever prints it adds that.
type Error struct {
	Pos     Pos
	Message string   // one line
	Details []string // chains, call stacks and a program's output, a line each
	Help    string   // what to do about it
}

func (e *Error) Error() string {
	var b strings.Builder
	if e.Pos.File != "" {
		b.WriteString(e.Pos.String() + ": ")
	}
	b.WriteString(e.Message)
	for _, line := range e.Details {
		b.WriteString("\n  " + line)
	}
	if e.Help != "" {
		b.WriteString("\n  help: " + e.Help)
	}
	return b.String()
}

// Split returns the independent errors that errors.Join put into err, each once.
func Split(err error) []error {
	var list []error
	seen := map[string]bool{}
	visited := map[interface{ Unwrap() []error }]bool{} // a shared failure is joined again by everything above it
	var walk func(error)
	walk = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			if !visited[joined] {
				visited[joined] = true
				for _, inner := range joined.Unwrap() {
					walk(inner)
				}
			}
		} else if err != nil && !seen[err.Error()] {
			seen[err.Error()] = true
			list = append(list, err)
		}
	}
	walk(err)
	return list
}
