// Package report draws a release as one web page: what is in it, how big it is, and why.
//
// The page needs no network and no other file. Names reach it only as JSON, and its scripts use them only as text.
package report

import (
	"bufio"
	"embed"
	"encoding/json"
	"io"
	"strings"
	"time"
)

// Signature is how every report starts.
const Signature = "<!doctype html><!-- A Galley report -->"

// Data is all that a report shows.
type Data struct {
	Project, Profile, Level string
	// Error says why a cook would fail, if it would. The assets are then incomplete.
	Error string
	// OtherLevel is the level that this one is compared with, or empty. OtherError says why it could not be.
	OtherLevel, OtherError string
	Budget                 int64 // of the profile, or 0
	Chunks                 []Chunk
	Assets                 []Asset // each name once
	Steps                  []Step  // of the last cook that ran any
	// Read returns the cooked bytes of an asset that ships, for its thumbnail. It is called in parallel, and may be nil.
	Read func(*Asset) ([]byte, error)
}

// A Chunk is a unit of packing.
type Chunk struct {
	Name    string   `json:"name"`
	Parents []string `json:"parents"`
	Budget  int64    `json:"budget"`
}

// A Status is what became of an asset at the report's level.
type Status uint8

// The page knows these by their numbers.
const (
	Ships Status = iota
	Embedded
	Excluded
	Unused
)

// A Kind is what an asset needs of another.
type Kind uint8

// The page knows these by their numbers.
const (
	Hard Kind = iota
	Soft
	Embed
)

// A Ref leads to an asset.
type Ref struct {
	Asset string
	Kind  Kind
	Via   string // the part that holds the reference; may be empty
}

// An Asset is a shipped file, or something that was left out.
type Asset struct {
	Name   string
	Status Status
	Path   string // of its output, if it ships
	Size   int64  // of its output, if it ships
	Chunks []string
	// Rule is the rule, with its line, that brought it in or keeps it out.
	Rule string
	// From is the last link of its why-chain: the asset that wanted it. A root has none.
	From   Ref
	Refs   []Ref
	Passes []Pass
	// Other is its output at the other level, if it ships there.
	Other *Output
}

// An Output is a file at the other level.
type Output struct {
	Size int64
	Same bool // it has the bytes that it has at this level
}

// A Pass is what one step of an asset's pipeline did.
type Pass struct {
	Text  string   `json:"text"`
	Notes []string `json:"notes,omitempty"`
}

// A Step is one that a cook executed.
type Step struct {
	Asset, Name     string
	Start, Duration time.Duration
	After           []string // the Asset of other steps that it had to wait for, besides its own
}

//go:embed page
var page embed.FS

// Write writes the page: the signature, then index.html.
// In index.html, {{data}} stands for the data and any other {{name}} for that file.
func Write(w io.Writer, data *Data) error {
	rest, err := page.ReadFile("page/index.html")
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(Signature + "\n")
	for i, piece := range strings.Split(string(rest), "{{") {
		if i > 0 {
			var name string
			name, piece, _ = strings.Cut(piece, "}}")
			if err := include(out, name, data); err != nil {
				return err
			}
		}
		_, _ = out.WriteString(piece) // Flush reports a failure
	}
	return out.Flush()
}

func include(w io.Writer, name string, data *Data) error {
	if name == "data" {
		// The encoder escapes every "<", so no name can end the element that holds the data.
		return json.NewEncoder(w).Encode(newColumns(data))
	}
	text, err := page.ReadFile("page/" + name)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}
