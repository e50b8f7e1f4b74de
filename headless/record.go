package headless

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/passes/state"
)

// RecordVersion is the version of the records that this package reads and writes.
const RecordVersion = 1

// A Record is a run, as a game in any engine can write it: JSON Lines, a header and then a line a frame.
type Record struct {
	Header
	Frames []Fed
}

// A Header is what holds for a whole run.
type Header struct {
	Version int               `json:"version"`
	Display Display           `json:"display,omitzero"`
	Facts   Facts             `json:"facts,omitempty"`
	Storage map[string]string `json:"storage,omitempty"`
}

// A Fed is what a record feeds into one frame.
type Fed struct {
	Load   []string         `json:"load,omitempty"`
	Unload []string         `json:"unload,omitempty"`
	Input  []Input          `json:"input,omitempty"`
	State  state.Assignment `json:"state,omitempty"`
	System []Event          `json:"system,omitempty"`
	Text   *string          `json:"text,omitzero"`  // what the system keyboard answered
	Sound  *bool            `json:"sound,omitzero"` // whether the sound device took sounds; it did when this is nil
	// Used are the paths that systems asked for. They must be in the output, but it is the systems that load them.
	Used []string `json:"used,omitempty"`
}

// ParseRecord reads the record in the file with a name. Blank lines are no frames.
func ParseRecord(name string, data []byte) (*Record, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, &diag.Error{Pos: diag.Pos{File: name}, Message: "the record is UTF-16 text", Help: "save it as UTF-8"}
	}
	var r *Record
	number := 0
	for line := range bytes.Lines(sniff.TrimMark(data)) {
		var problem *diag.Error
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		} else if r == nil {
			r = &Record{}
			problem = r.parse(line)
		} else {
			r.Frames = append(r.Frames, Fed{})
			problem = r.Frames[len(r.Frames)-1].parse(line)
		}
		if problem != nil {
			problem.Pos = diag.Pos{File: name, Line: number}
			return nil, problem
		}
	}
	if r == nil {
		return nil, &diag.Error{Pos: diag.Pos{File: name}, Message: "the record is empty", Help: headerHelp}
	}
	return r, nil
}

const headerHelp = `start it with the line {"version": 1}`

func (h *Header) parse(line []byte) *diag.Error {
	// Some engines write every number as a float.
	var first struct {
		Version float64 `json:"version"`
	}
	var rest struct {
		Version float64                         `json:"version"`
		Display struct{ Width, Height float64 } `json:"display"`
		Facts   Facts                           `json:"facts"`
		Storage map[string]string               `json:"storage"`
	}
	switch err := json.Unmarshal(line, &first); {
	case err == nil && first.Version == 0:
		return &diag.Error{Message: "the record's first line has no version", Help: headerHelp}
	case err == nil && first.Version != RecordVersion:
		return &diag.Error{Message: fmt.Sprintf("the record has version %v, and this Galley reads version %d", first.Version, RecordVersion)}
	}
	problem := decodeLine(line, &rest, "version", "display", "width", "height", "facts", "storage")
	*h = Header{RecordVersion, Display{int(rest.Display.Width), int(rest.Display.Height)}, rest.Facts, rest.Storage}
	return problem
}

func (f *Fed) parse(line []byte) *diag.Error {
	if problem := decodeLine(line, f, "load", "unload", "input", "state", "system", "text", "sound", "used", "press", "release", "axis", "value"); problem != nil {
		return problem
	}
	for _, input := range f.Input {
		if len(slices.DeleteFunc([]string{input.Press, input.Release, input.Axis}, func(name string) bool { return name == "" })) != 1 {
			return &diag.Error{Message: `an input has exactly one of "press", "release" and "axis"`, Help: `write it like {"press": "jump"}`}
		}
	}
	for _, paths := range [][]string{f.Load, f.Unload, f.Used} {
		for i, path := range paths {
			paths[i] = cookedPath(path)
		}
	}
	return nil
}

// decodeLine refuses a key that it does not know, since a misspelt "load" would otherwise test nothing.
func decodeLine[T any](line []byte, into *T, keys ...string) *diag.Error {
	values := json.UnmarshalFunc(func(data []byte, into *state.Assignment) (err error) {
		*into, err = state.ParseAssignment(data)
		return err
	})
	err := json.Unmarshal(line, into, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), json.WithUnmarshalers(values))
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &diag.Error{Message: "the line is not valid JSON: " + syntax.Err.Error(),
			Help: "a record has one whole object a line; if the game stopped while writing this one, delete it"}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return &diag.Error{Message: err.Error()}
	case errors.Is(err, json.ErrUnknownName):
		key := semantic.JSONPointer.LastToken()
		return &diag.Error{Message: fmt.Sprintf("a record has no key %q there", key), Help: diag.DidYouMean(key, keys)}
	case semantic.JSONPointer == "":
		return &diag.Error{Message: "the line is not a JSON object", Help: "write {} for a frame in which nothing happens"}
	}
	return &diag.Error{Message: fmt.Sprintf("the value at %q has the wrong type", strings.TrimPrefix(string(semantic.JSONPointer), "/")),
		Help: `a frame looks like {"load": ["ui/title.png"], "input": [{"press": "jump"}], "state": {"time": "night"}}`}
}

// Encode returns what ParseRecord reads.
func (r *Record) Encode() ([]byte, error) {
	var out bytes.Buffer
	enc := jsontext.NewEncoder(&out, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.AllowInvalidUTF8(true))
	err := json.MarshalEncode(enc, &r.Header, json.Deterministic(true))
	for i := 0; i < len(r.Frames) && err == nil; i++ {
		err = json.MarshalEncode(enc, &r.Frames[i], json.Deterministic(true))
	}
	return out.Bytes(), err
}

// Paths returns the sorted cooked paths that a run asked for.
func (r *Record) Paths() []string {
	asked := map[string]bool{}
	for _, frame := range r.Frames {
		for _, path := range slices.Concat(frame.Load, frame.Used) {
			asked[path] = true
		}
	}
	return slices.Sorted(maps.Keys(asked))
}
