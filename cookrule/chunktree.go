package cookrule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
)

// A chunkID is an index into chunkTree.names. Ancestors have lower ids than their descendants, and MainChunk has 0.
type chunkID int32

// A chunkTree is the declared chunks. A chunk may have several parents.
type chunkTree struct {
	names     []string
	ids       map[string]chunkID
	ancestors [][]chunkID // sorted, and with the chunk itself
}

// newChunkTree checks chunks, and the rules that name them. What is wrong is left out, so the tree is always usable.
func newChunkTree(chunks []Chunk, rules []ranked) (*chunkTree, []*diag.Error) {
	var errs []*diag.Error
	declared := map[string]Chunk{}
	for _, chunk := range chunks {
		if earlier, twice := declared[chunk.Name]; twice {
			errs = append(errs, &diag.Error{Pos: chunk.Pos,
				Message: fmt.Sprintf("the chunk %q is already declared at %s", chunk.Name, earlier.Pos.Short()),
				Help:    "chunks are known by their bare names throughout a project, so rename one"})
			continue
		}
		declared[chunk.Name] = chunk
	}
	known := slices.Sorted(maps.Keys(declared))
	unknown := func(pos diag.Pos, who, name string) {
		help := diag.DidYouMean(name, append(known, MainChunk))
		if help == "" {
			help = fmt.Sprintf("declare it with chunk(name = %q)", name)
		}
		errs = append(errs, &diag.Error{Pos: pos, Message: fmt.Sprintf("%s names the chunk %q, which is not declared", who, name), Help: help})
	}
	t := &chunkTree{names: []string{MainChunk}, ids: map[string]chunkID{MainChunk: 0}, ancestors: [][]chunkID{{0}}}
	var add func(path []string) []chunkID
	add = func(path []string) []chunkID {
		name := path[len(path)-1]
		if id, done := t.ids[name]; done {
			return t.ancestors[id]
		}
		chunk, ancestors := declared[name], []chunkID{0}
		for _, parent := range chunk.Parents {
			if _, ok := declared[parent]; !ok && parent != MainChunk {
				unknown(chunk.Pos, fmt.Sprintf("the chunk %q", name), parent)
			} else if i := slices.Index(path, parent); i >= 0 {
				errs = append(errs, &diag.Error{Pos: chunk.Pos,
					Message: fmt.Sprintf("the chunk %q descends from itself: %s → %s", name, name, strings.Join(path[i:], " → ")),
					Help:    "give one of them another parent"})
			} else {
				ancestors = append(ancestors, add(append(path, parent))...)
			}
		}
		t.ids[name] = chunkID(len(t.names))
		slices.Sort(ancestors)
		ancestors = append(slices.Compact(ancestors), t.ids[name])
		t.names, t.ancestors = append(t.names, name), append(t.ancestors, ancestors)
		return ancestors
	}
	for _, name := range known {
		add([]string{name})
	}
	for _, rule := range rules {
		if _, ok := t.ids[rule.Chunk]; !ok && rule.Chunk != "" {
			unknown(rule.Pos, rule.Label, rule.Chunk)
		}
	}
	return t, errs
}

// within reports whether chunk is ancestor or descends from it.
func (t *chunkTree) within(chunk, ancestor chunkID) bool {
	_, found := slices.BinarySearch(t.ancestors[chunk], ancestor)
	return found
}
