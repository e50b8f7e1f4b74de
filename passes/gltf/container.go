// Package gltf reads glTF and GLB files as worlds, and writes worlds as GLB.
//
// It promises that nothing is lost on the way: names, extras, empty nodes, unknown extensions, big numbers and compressed
// data come out as they went in. It also promises that a written file holds no byte that nothing refers to, and no name
// of a source. A file that it cannot read gives an error that says why, never a panic.
package gltf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/passes/world"
)

// Version changes whenever the same file would be read, or the same world written, differently.
const Version = "4"

const (
	magic       = "glTF"
	jsonChunk   = "JSON"
	binaryChunk = "BIN\x00"
	headerSize  = 12
	chunkHeader = 8
	maxGLB      = math.MaxUint32
)

// A container is a .gltf or .glb file taken apart.
type container struct {
	document world.JSON
	isGLB    bool
	binary   []byte // the BIN chunk
	rest     []byte // every chunk after the JSON, with its header
	others   []byte // the chunks of other kinds, likewise, each padded
}

func problem(name, format string, args ...any) *diag.Error {
	return &diag.Error{Pos: diag.Pos{File: name}, Message: fmt.Sprintf(format, args...)}
}

// checkPointer refuses a Git LFS pointer.
func checkPointer(name string, data []byte) error {
	if !sniff.IsLFSPointer(data) {
		return nil
	}
	return &diag.Error{Message: name + " is a Git LFS pointer, not the file itself", Help: sniff.LFSHelp}
}

func open(name string, data []byte) (container, error) {
	var c container
	if err := checkPointer(name, data); err != nil {
		return c, err
	}
	text := data
	if c.isGLB = bytes.HasPrefix(data, []byte(magic)); c.isGLB {
		var err error
		if text, err = c.readChunks(data); err != nil {
			return c, problem(name, "the GLB file is damaged: %v", err)
		}
		text = bytes.TrimRight(text, "\x00") // some exporters pad with zeros
	}
	if sniff.IsUTF16(text) {
		return c, problem(name, "the file is in UTF-16; save it as UTF-8")
	}
	text = sniff.TrimMark(text)
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return c, problem(name, "this is not a glTF or GLB file; export it again")
	}
	var err error
	if c.document, err = world.Parse(text); err != nil {
		e := problem(name, "the JSON is not valid: %v", err)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			e.Message = "the JSON is not valid: " + syntax.Err.Error()
			if before := text[:min(int(syntax.ByteOffset), len(text))]; !c.isGLB {
				e.Pos.Line, e.Pos.Col = bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
			}
		}
		return c, e
	}
	return c, nil
}

func (c *container) readChunks(data []byte) (text []byte, err error) {
	if len(data) < headerSize+chunkHeader {
		return nil, errors.New("it ends within its header")
	}
	if version := binary.LittleEndian.Uint32(data[4:]); version != 2 {
		return nil, fmt.Errorf("it has version %d, and Galley reads version 2", version)
	}
	length := int(binary.LittleEndian.Uint32(data[8:]))
	if length > len(data) || length < headerSize+chunkHeader {
		return nil, fmt.Errorf("it should have %d bytes, but has %d", length, len(data))
	}
	for i, rest := 0, data[headerSize:length]; len(rest) >= chunkHeader; i++ {
		size, kind := int(binary.LittleEndian.Uint32(rest)), string(rest[4:chunkHeader])
		if rest = rest[chunkHeader:]; size > len(rest) {
			return nil, fmt.Errorf("its chunk %q runs past its end", strings.TrimRight(kind, "\x00"))
		}
		switch {
		case i == 0 && kind != jsonChunk:
			return nil, errors.New("its first chunk is not JSON")
		case i == 0:
			text, c.rest = rest[:size], rest[size:]
		case kind == binaryChunk && c.binary == nil:
			c.binary = rest[:size:size]
		case kind != binaryChunk && kind != jsonChunk && (size > 0 || kind != "\x00\x00\x00\x00"): // zeros are padding
			c.others = append(binary.LittleEndian.AppendUint32(c.others, uint32(align(size))), kind...)
			c.others = append(append(c.others, rest[:size]...), make([]byte, align(size)-size)...)
		}
		rest = rest[size:]
	}
	return text, nil
}

// startGLB returns the bytes before a GLB's JSON.
func startGLB() []byte { return []byte(magic + "\x02\x00\x00\x00" + "size" + "size" + jsonChunk) }

// endJSON pads the JSON that follows startGLB, and fills in the lengths for a file that goes on for more bytes.
func endJSON(out []byte, more int) ([]byte, error) {
	out = append(out, "   "[:align(len(out))-len(out)]...)
	if len(out)+more > maxGLB {
		return nil, errTooLarge
	}
	binary.LittleEndian.PutUint32(out[8:], uint32(len(out)+more))
	binary.LittleEndian.PutUint32(out[headerSize:], uint32(len(out)-headerSize-chunkHeader))
	return out, nil
}

var errTooLarge = errors.New("the model needs more than the 4 GiB that a GLB file can hold; split it")

func align(n int) int { return (n + 3) &^ 3 }
