package serve

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
)

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request, path string) {
	// A file that is not as listed was changed behind the server's back, and a cook puts it right.
	for attempt := range 3 {
		s.options.Refresh(attempt > 0)
		current := s.current()
		if current == nil {
			http.Error(w, "nothing is cooked yet; the errors are at "+Prefix, http.StatusServiceUnavailable)
			return
		}
		if path == manifest.Name {
			var text bytes.Buffer
			_ = current.Write(&text) // a buffer takes all
			send(w, r, path, digest.Of(text.Bytes()), bytes.NewReader(text.Bytes()))
			return
		}
		listed := cmp.Or(current.Find(path), current.Find(names.Normal(path)))
		if listed == nil {
			http.Error(w, "no such file is cooked at this level; galley why says why", http.StatusNotFound)
			return
		}
		if file := s.open(current.out, listed); file != nil {
			send(w, r, path, listed.Digest, file)
			_ = file.Close()
			return
		}
	}
	http.Error(w, "the file is missing or altered, and cannot be cooked again; the errors are at "+Prefix, http.StatusServiceUnavailable)
}

func send(w http.ResponseWriter, r *http.Request, path string, sum digest.Digest, content io.ReadSeeker) {
	w.Header().Set("Content-Type", mediaType(path))
	w.Header().Set("ETag", `"`+sum.String()+`"`)
	http.ServeContent(w, r, "", time.Time{}, content)
}

// A proof says that a file had a digest.
type proof struct {
	digest digest.Digest
	info   fs.FileInfo
}

// largeFile is the size from which a file is not hashed again for each range of it.
const largeFile = 1 << 20

// open returns a listed file, or nil unless it has the listed content.
func (s *Server) open(out string, listed *manifest.File) *os.File {
	if info, err := os.Lstat(filepath.Join(out, listed.Path)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.OpenInRoot(out, listed.Path)
	if err != nil {
		return nil
	}
	if info, err := file.Stat(); err == nil && info.Size() == listed.Size {
		known, _ := s.verified.Load(listed.Path)
		if p, ok := known.(proof); ok && p.digest == listed.Digest && os.SameFile(p.info, info) && p.info.ModTime().Equal(info.ModTime()) {
			return file
		}
		if sum, _, err := digest.Copy(io.Discard, file); err == nil && sum == listed.Digest {
			if listed.Size >= largeFile {
				s.verified.Store(listed.Path, proof{sum, info})
			}
			return file
		}
	}
	_ = file.Close()
	return nil
}

// mediaType goes by the name alone, and asks the system only about what games and the viewer do not depend on.
func mediaType(path string) string {
	switch ext := names.Ext(path); ext {
	case ".glb":
		return "model/gltf-binary"
	case ".gltf":
		return "model/gltf+json"
	case ".ktx2":
		return "image/ktx2"
	case ".js", ".mjs":
		return "text/javascript; charset=utf-8"
	default:
		return cmp.Or(mime.TypeByExtension(ext), "application/octet-stream")
	}
}

// A model is something that the viewer can show.
type model struct {
	Path  string `json:"path"`
	World bool   `json:"world"`
}

func (s *Server) serveModels(w http.ResponseWriter) {
	s.options.Refresh(false)
	var models []model
	if current := s.current(); current != nil {
		for _, f := range current.Files {
			if ext := names.Ext(f.Path); ext == ".glb" || ext == ".gltf" {
				models = append(models, model{f.Path, strings.HasPrefix(f.Asset, "//") && !strings.Contains(f.Path, ".cells/")})
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(marshal(models))
}
