// Package pack turns an output folder into a zip file for each chunk, or into patches against an earlier release.
//
// A pack's bytes follow from the manifest alone: not from the time, the machine, the number of jobs or what was
// cached. A pack names only its own files. Every file is checked against its digest on the way in.
package pack

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/manifest"
)

const (
	// PatchName is the entry of a patch that lists what was removed.
	PatchName = "galley-patch.json"

	packSuffix  = ".zip"
	patchSuffix = ".patch.zip"
	// commentPrefix starts the comment by which Galley knows its packs. The digest of the pack's manifest follows.
	commentPrefix = "galley-pack 1 "
	mainChunk     = "main"
)

// A Release is what is packed.
type Release struct {
	Manifest *manifest.Manifest
	Folder   string             // the output folder that Manifest describes
	Since    *manifest.Manifest // if not nil, patches against this are made instead of whole packs
}

// A Pack is one zip file.
type Pack struct {
	Chunk   string `json:"chunk"`
	File    string `json:"file"`    // its name in the folder of packs
	Files   int    `json:"files"`   // not counting Galley's own entries
	Removed int    `json:"removed"` // by a patch
	Size    int64  `json:"size"`    // of the zip file
	Written bool   `json:"written"` // false if it was already right
}

// An entry is a file of a pack. Galley's own have their text; the others are in the output folder.
type entry struct {
	*manifest.File
	text []byte
}

func ownEntry(name string, text []byte) entry {
	return entry{&manifest.File{Path: name, Size: int64(len(text)), Digest: digest.Of(text)}, text}
}

// A layout is all that decides a pack's bytes.
type layout struct {
	Pack
	entries []entry // the manifest first
}

func (l *layout) comment() string { return commentPrefix + l.entries[0].Digest.String() }

// byChunk gives each chunk a manifest that names no file and no chunk but its own.
func byChunk(m *manifest.Manifest) map[string]*manifest.Manifest {
	chunks := map[string]*manifest.Manifest{mainChunk: {Level: m.Level, Profile: m.Profile, Files: make([]manifest.File, 0, len(m.Files))}}
	onlyMain := []string{mainChunk}
	for _, f := range m.Files {
		all := f.Chunks
		if len(all) == 0 {
			all = onlyMain
		}
		for i, name := range all {
			if chunks[name] == nil {
				chunks[name] = &manifest.Manifest{Level: m.Level, Profile: m.Profile}
			}
			f.Chunks = all[i : i+1]
			chunks[name].Files = append(chunks[name].Files, f)
		}
	}
	for _, chunk := range chunks {
		elsewhere := func(ref string) bool { return chunk.Find(ref) == nil }
		for i := range chunk.Files {
			if f := &chunk.Files[i]; slices.ContainsFunc(f.Refs, elsewhere) {
				f.Refs = slices.DeleteFunc(slices.Clone(f.Refs), elsewhere)
			}
		}
	}
	return chunks
}

func wholePack(chunk string, m *manifest.Manifest) *layout {
	var text bytes.Buffer
	text.Grow(200 * len(m.Files))
	_ = m.Write(&text)
	l := &layout{Pack{Chunk: chunk, File: chunk + packSuffix, Files: len(m.Files)}, make([]entry, 0, 1+len(m.Files))}
	l.entries = append(l.entries, ownEntry(manifest.Name, text.Bytes()))
	for i := range m.Files {
		l.entries = append(l.entries, entry{File: &m.Files[i]})
	}
	return l
}

// patchPack returns nil if the chunk has not changed.
func patchPack(chunk string, before, after *manifest.Manifest) *layout {
	l := wholePack(chunk, after)
	if wholePack(chunk, before).comment() == l.comment() {
		return nil
	}
	removed := []string{}
	for _, change := range manifest.Diff(before, after).Removed {
		removed = append(removed, change.Path)
	}
	list, _ := json.Marshal(struct {
		Version int      `json:"version"`
		Removed []string `json:"removed"`
	}{1, removed})
	changed := slices.DeleteFunc(l.entries[1:], func(e entry) bool {
		old := before.Find(e.Path)
		return old != nil && old.SameContent(e.File)
	})
	l.File, l.Files, l.Removed = chunk+patchSuffix, len(changed), len(removed)
	l.entries = slices.Concat([]entry{l.entries[0], ownEntry(PatchName, append(list, '\n'))}, changed)
	return l
}

// layouts returns the packs of the release, by chunk.
func (r Release) layouts() ([]*layout, error) {
	m := r.Manifest
	if f := m.Find(PatchName); f != nil {
		return nil, &diag.Error{Message: fmt.Sprintf("%s cooks to %s, a name that packs keep for Galley", f.Asset, f.Path), Help: "rename it"}
	}
	chunks, earlier := byChunk(m), map[string]*manifest.Manifest{}
	if old := r.Since; old != nil {
		// Its list of removals would name what this level excludes.
		if old.Level != m.Level || old.Profile != m.Profile {
			return nil, &diag.Error{
				Message: fmt.Sprintf("a release of %s-%s cannot be patched to %s-%s", old.Profile, old.Level, m.Profile, m.Level),
				Help:    fmt.Sprintf("add --profile %s --level %s, or name another manifest", old.Profile, old.Level),
			}
		}
		earlier = byChunk(old)
	}
	empty := &manifest.Manifest{Level: m.Level, Profile: m.Profile}
	for name := range earlier {
		if chunks[name] == nil {
			chunks[name] = empty
		}
	}
	var list []*layout
	taken := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(chunks)) {
		file := strings.ToLower(name + packSuffix)
		if manifest.CheckPath(file) != nil || strings.Contains(file, "/") || strings.HasSuffix(file, patchSuffix) || taken[file] {
			return nil, &diag.Error{
				Message: fmt.Sprintf("the chunk %q cannot give its name to a pack", name),
				Help:    `rename it: a chunk's name must differ from the others by more than case, hold no slash, and not end in ".patch"`,
			}
		}
		taken[file] = true
		if r.Since == nil {
			list = append(list, wholePack(name, chunks[name]))
			continue
		}
		if earlier[name] == nil {
			earlier[name] = empty
		}
		if l := patchPack(name, earlier[name], chunks[name]); l != nil {
			list = append(list, l)
		}
	}
	return list, nil
}
