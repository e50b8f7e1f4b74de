package rules

import (
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/wire"
)

// An entry is what the project has under one name in a folder.
type entry struct {
	flags entryFlags
	// disk is where it lies, if that is not at its own path: in an overlay, or under another spelling. A folder lies
	// in every layer that has it.
	disk    []string
	problem string // why it cannot be used, as a predicate: "is not a regular file"
	real    string // what it is another name for, if a symbolic link leads to it. Excluding that bars it
	maker   string // the label that generates it
	claim   string // the label of the assets() that says how it cooks
}

type entryFlags uint8

const (
	isFolder entryFlags = 1 << iota
	unlisted            // only its exact path finds it: no glob or tree does
	ignored             // it is no asset at all
)

func (e entry) is(flag entryFlags) bool { return e.flags&flag != 0 }

func (e entry) encode() []byte {
	w := wire.Writer{byte(e.flags)}
	if e.disk != nil || e.problem != "" || e.real != "" || e.maker != "" || e.claim != "" {
		w.Strings(e.disk)
		w.String(e.problem)
		w.String(e.real)
		w.String(e.maker)
		w.String(e.claim)
	}
	return w
}

func decodeEntry(data []byte) entry {
	e := entry{flags: entryFlags(data[0])}
	if len(data) > 1 {
		r := wire.NewReader(data[1:])
		e.disk, e.problem, e.real, e.maker, e.claim = r.Strings(), r.String(), r.String(), r.String(), r.String()
	}
	return e
}

// aliases returns the other name of the entry's content, if it has one.
func (e entry) aliases() []string {
	if e.real == "" {
		return nil
	}
	return []string{e.real}
}

// places returns where the entry at a path lies on disk.
func (e entry) places(path string) []string {
	if e.disk == nil {
		return []string{path}
	}
	return e.disk
}

func appendEntries(data []byte, entries map[string]entry) []byte {
	encoded := make(map[string][]byte, len(entries))
	for name, e := range entries {
		encoded[name] = e.encode()
	}
	return index.Append(data, encoded)
}

func lookUp(entries index.Index, name string) (entry, bool) {
	if data, ok := entries.Get(name); ok {
		return decodeEntry(data), true
	}
	return entry{}, false
}
