package rules

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// folderPath returns the path under which a folder's list of entries is known to the snapshot.
func folderPath(folder string) string {
	if folder == "" {
		return "."
	}
	return folder + "/."
}

// A file is some content, and where to get it.
type file struct {
	digest     digest.Digest
	size       int64
	executable bool
	pointer    bool   // it is a Git LFS pointer
	disk       string // where it lies, from the root or absolute; empty for a blob of the store
}

func (f file) encode(w *wire.Writer) {
	w.Digest(f.digest)
	w.Uint(uint64(f.size))
	w.Bool(f.executable)
	w.Bool(f.pointer)
	w.String(f.disk)
}

func decodeFile(r *wire.Reader) file {
	return file{digest: r.Digest(), size: int64(r.Uint()), executable: r.Bool(), pointer: r.Bool(), disk: r.String()}
}

// readDisk makes the value of a Disk node: nothing for what is absent, else a problem's text and then the content.
func (e *Engine) readDisk(path string) ([]byte, stamp.Stamp) {
	e.clock.Start()
	read := e.readFile
	if path == "." || strings.HasSuffix(path, "/.") {
		read = e.readFolder
	}
	value, seen, err := read(stamp.Join(e.root, path))
	if err != nil {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		var w wire.Writer
		w.String(err.Error())
		return w, stamp.Unknown
	}
	return value, seen
}

// head keeps the start of what is written to it.
type head struct {
	data [len(sniff.LFSHeader)]byte
	size int
}

func (h *head) Write(p []byte) (int, error) {
	h.size += copy(h.data[h.size:], p)
	return len(p), nil
}

func (e *Engine) readFile(path string) ([]byte, stamp.Stamp, error) {
	reader, info, err := stamp.Open(path)
	if reader == nil {
		return nil, e.clock.Trusted(info), err
	}
	defer reader.Close()
	var start head
	f := file{executable: info.Executable}
	// A model that has to be hashed is about to be read.
	var kept *bytes.Buffer
	to := io.Writer(&start)
	if ext := names.Ext(path); info.Size <= recentLimit/4 && (ext == ".gltf" || ext == ".glb" || ext == ".bin") {
		kept = bytes.NewBuffer(make([]byte, 0, info.Size))
		to = io.MultiWriter(to, kept)
	}
	if f.digest, f.size, err = digest.Copy(to, reader); err != nil {
		return nil, 0, err
	} else if kept != nil {
		e.recent.put(f.digest, kept.Bytes())
	}
	const pointerLimit = 1024 // by the Git LFS specification
	f.pointer = f.size < pointerLimit && string(start.data[:]) == sniff.LFSHeader
	w := make(wire.Writer, 0, 48)
	w.String("")
	f.encode(&w)
	return w, e.clock.Trusted(info), nil
}

// A diskEntry is one name in a folder.
type diskEntry struct {
	name    string
	folder  bool
	problem string // why it cannot be used
	real    string // for a symbolic link, the name of what it leads to
}

func (e *Engine) readFolder(path string) ([]byte, stamp.Stamp, error) {
	info, err := stamp.Of(path)
	if !info.Folder {
		return nil, e.clock.Trusted(info), err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, 0, err
	}
	seen := e.clock.Trusted(info)
	var w wire.Writer
	w.String("")
	w.Int(len(entries))
	for _, found := range entries {
		entry := diskEntry{name: found.Name(), folder: found.IsDir()}
		if found.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			seen = stamp.Unknown // what a link leads to can change while its folder does not
			entry.real, entry.folder, entry.problem = e.followLink(filepath.Join(path, entry.name))
		} else if !entry.folder && !found.Type().IsRegular() {
			entry.problem = "is not a regular file"
		}
		w.String(entry.name)
		w.Bool(entry.folder)
		w.String(entry.problem)
		w.String(entry.real)
	}
	return w, seen, nil
}

func (e *Engine) followLink(path string) (name string, folder bool, problem string) {
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, "is a symbolic link to something that does not exist"
	} else if err != nil {
		return "", false, "is a symbolic link that loops or cannot be followed"
	}
	inside, err := filepath.Rel(e.root, target)
	if err != nil || !filepath.IsLocal(inside) {
		return "", false, "is a symbolic link that leaves the project"
	}
	info, _ := stamp.Of(target)
	for above := filepath.Dir(path); info.Folder && len(above) >= len(e.root); above = filepath.Dir(above) {
		if real, _ := filepath.EvalSymlinks(above); real == target {
			return "", false, "is a symbolic link that loops back to a folder that holds it"
		}
		if above == e.root {
			break
		}
	}
	return names.Normal(filepath.ToSlash(inside)), info.Folder, ""
}

// openDiskValue returns a reader of a Disk node's content, or nil if it is absent.
func openDiskValue(path string, value []byte) (*wire.Reader, error) {
	if len(value) == 0 {
		return nil, nil
	}
	r := wire.NewReader(value)
	if problem := r.String(); problem != "" {
		return nil, fmt.Errorf("cannot read %s: %s", path, problem)
	}
	return r, nil
}

func decodeDiskFile(path string, value []byte) (file, bool, error) {
	r, err := openDiskValue(path, value)
	if r == nil {
		return file{}, false, err
	}
	f := decodeFile(r)
	f.disk = path
	return f, true, nil
}

// diskFile returns the file at a path on disk, and whether there is one.
func (t task) diskFile(path string) (file, bool, error) {
	value, err := t.Get(graph.Key{Kind: graph.Disk, Name: path})
	if err != nil {
		return file{}, false, err
	}
	return decodeDiskFile(path, value)
}

// diskFolder returns the entries of a folder on disk, and whether there is one.
func (t task) diskFolder(path string) ([]diskEntry, bool, error) {
	value, err := t.Get(graph.Key{Kind: graph.Disk, Name: folderPath(path)})
	r, unreadable := openDiskValue(path, value)
	if r == nil {
		return nil, false, errors.Join(err, unreadable)
	}
	return wire.ReadList(r, func(r *wire.Reader) diskEntry { return diskEntry{r.String(), r.Bool(), r.String(), r.String()} }), true, nil
}

// A movedError says that a file was saved while the cook used it. The cook starts again.
type movedError struct{ path string }

func (e *movedError) Error() string {
	return e.path + " keeps changing while it is being cooked\n  help: cook again once it has been written"
}

// copyTo writes the content of f, and fails unless that has its digest.
func (s *session) copyTo(w io.Writer, f file) error {
	if f.disk == "" {
		return s.copyBlob(w, f.digest)
	}
	reader, _, err := stamp.Open(stamp.Join(s.root, f.disk))
	if err != nil {
		return err
	} else if reader == nil {
		return &movedError{f.disk}
	}
	defer reader.Close()
	found, _, err := digest.Copy(w, reader)
	if err == nil && found != f.digest {
		err = &movedError{f.disk}
	}
	return err
}

// bytesOf returns the content of f, which must not be changed.
func (s *session) bytesOf(f file) ([]byte, error) {
	if f.disk == "" {
		return s.blob(f.digest)
	}
	if data := s.recent.get(f.digest); data != nil {
		return data, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, f.size))
	if err := s.copyTo(buffer, f); err != nil {
		return nil, err
	}
	s.recent.put(f.digest, buffer.Bytes())
	return buffer.Bytes(), nil
}

// recentFiles spares reading and hashing a small file again for each step that wants it.
type recentFiles struct {
	lock  sync.Mutex
	files map[digest.Digest][]byte
	size  int
}

const recentLimit = 8 << 20

func (r *recentFiles) get(d digest.Digest) []byte {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.files[d]
}

func (r *recentFiles) put(d digest.Digest, data []byte) {
	if len(data) > recentLimit/4 {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.size += len(data); r.files == nil || r.size > recentLimit {
		r.files, r.size = map[digest.Digest][]byte{}, len(data)
	}
	r.files[d] = data
}
