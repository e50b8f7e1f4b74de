// Package rules turns declarations into steps, and steps into a cooked folder. It is the engine: every question about
// a project, from a folder's listing to the cook set, is a node of one graph, and every piece of real work is a step
// cached in the store under a key made of content.
//
// It promises that an incremental cook equals a clean one byte for byte, that nothing excluded reaches an output, and
// that a cook which fails publishes nothing unless asked to keep going.
package rules

import (
	"encoding/binary"
	"sync"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/wire"
)

// The kinds of node, each with what names it.
const (
	projectKind      = graph.FirstDerived + iota
	listingKind      // a folder
	libraryKind      // the path of a .star file
	packageKind      // a folder
	catalogKind      //
	folderKind       // a folder
	declarationsKind //
	pipelineKind     // the label of an assets(), asset() or world()
	scannersKind     //
	toolKind         // a program's name, or its absolute path
	versionKind      // a version_cmd, with what it needs to run
	generatedKind    // the label of a command or an atlas
	scanKind         // the path of a source
	buffersKind      // the extension of the models to look in
	modelKind        // an asset
	productKind      // an asset
	exclusionsKind   //
	cookSetKind      //
)

// The graph's inputs.
const (
	levelInput    = "level"
	profileInput  = "profile"
	pathInput     = "PATH"
	reservedInput = "reserved"  // folders of the project that Galley writes to
	admittedInput = "admitted " // + a profile and level: see task.dropped
	markInput     = "mark "     // + an output folder: what its receipt held after the last whole publish
)

func computeOf(kind graph.Kind) func(task, string) (graph.Value, error) {
	switch kind {
	case projectKind:
		return computeProject
	case listingKind:
		return computeListing
	case libraryKind:
		return computeLibrary
	case packageKind:
		return computePackage
	case catalogKind:
		return computeCatalog
	case folderKind:
		return computeFolder
	case declarationsKind:
		return computeDeclarations
	case pipelineKind:
		return computePipeline
	case scannersKind:
		return computeScanners
	case toolKind:
		return computeTool
	case versionKind:
		return computeVersion
	case generatedKind:
		return computeGenerated
	case scanKind:
		return computeScan
	case buffersKind:
		return computeBuffers
	case modelKind:
		return computeModel
	case productKind:
		return computeProduct
	case exclusionsKind:
		return computeExclusions
	case cookSetKind:
		return computeCookSet
	}
	return nil
}

// A task computes one node, or answers one request.
type task struct {
	*graph.Task
	*session
}

func (s *session) compute(t *graph.Task, key graph.Key) (graph.Value, error) {
	value, err := computeOf(key.Kind)(task{t, s}, key.Name)
	return value, settle(err)
}

func keysOf(kind graph.Kind, list []string) []graph.Key {
	keys := make([]graph.Key, len(list))
	for i, name := range list {
		keys[i] = graph.Key{Kind: kind, Name: name}
	}
	return keys
}

func inputKey(name string) graph.Key { return graph.Key{Kind: graph.Input, Name: name} }

func (t task) input(name string) (string, error) {
	value, err := t.Get(inputKey(name))
	return string(value), err
}

// shaped returns a value of two parts, which shapeOf and body take apart again.
func shaped(shape []byte, writeBody func(*wire.Writer)) graph.Value {
	w := make(wire.Writer, 0, len(shape)+64)
	w.Bytes(shape)
	size := len(w)
	writeBody(&w)
	return graph.Value{Data: w, Shape: size}
}

func shapeOf(value []byte) *wire.Reader { return wire.NewReader(wire.NewReader(value).Bytes()) }

func body(value []byte) []byte {
	size, n := binary.Uvarint(value)
	return value[n+int(size):]
}

func (t task) shape(key graph.Key) (*wire.Reader, error) {
	value, err := t.Shape(key)
	return shapeOf(value), err
}

// A memo holds decoded values for the length of one attempt at a request, in which no node changes.
type memo[T any] struct {
	lock   sync.RWMutex
	values map[string]T
}

// get returns the value under a name. Tasks that miss at the same time each make it, since none may block another.
func (m *memo[T]) get(name string, make func() (T, error)) (T, error) {
	m.lock.RLock()
	value, ok := m.values[name]
	m.lock.RUnlock()
	if ok {
		return value, nil
	}
	value, err := make()
	if err == nil {
		m.put(name, value)
	}
	return value, err
}

func (m *memo[T]) put(name string, value T) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.values == nil {
		m.values = map[string]T{}
	}
	m.values[name] = value
}
