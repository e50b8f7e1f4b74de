package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/galley/galley/internal/names"
)

// An ImageFormat is a kind of image file that glTF can refer to.
type ImageFormat struct {
	Ext       string // with its dot
	MIME      string
	Extension string // the glTF extension that a texture needs for it, or empty
}

var imageFormats = [...]ImageFormat{
	{".png", "image/png", ""},
	{".jpg", "image/jpeg", ""},
	{".webp", "image/webp", "EXT_texture_webp"},
	{".ktx2", "image/ktx2", "KHR_texture_basisu"},
	{".avif", "image/avif", "EXT_texture_avif"},
	{".dds", "image/vnd-ms.dds", "MSFT_texture_dds"},
}

// FormatOfPath returns the format that a file's name promises.
func FormatOfPath(path string) (ImageFormat, bool) {
	ext := names.Ext(path)
	if ext == ".jpeg" {
		ext = ".jpg"
	}
	for _, format := range imageFormats {
		if format.Ext == ext {
			return format, true
		}
	}
	return ImageFormat{}, false
}

// FormatOfData returns the format that a file's first bytes show.
func FormatOfData(data []byte) (ImageFormat, bool) {
	signatures := [len(imageFormats)]struct {
		at    int
		magic string
	}{{0, "\x89PNG"}, {0, "\xff\xd8\xff"}, {8, "WEBP"}, {0, "\xabKTX 20"}, {4, "ftypavi"}, {0, "DDS "}}
	for i, s := range signatures {
		if len(data) > s.at && bytes.HasPrefix(data[s.at:], []byte(s.magic)) {
			return imageFormats[i], true
		}
	}
	return ImageFormat{}, false
}

// ImageSource returns the name of the asset that an external image refers to, or "" for any other image.
func (w *World) ImageSource(image ID) string {
	if s, ok := w.Item(Image, image).Get("uri").Symbol(); ok && s.Form == HardRef {
		return s.Name
	}
	return ""
}

// ImageEmbedded reports whether an image lies in a buffer.
func (w *World) ImageEmbedded(image ID) bool { return w.Item(Image, image).Get("bufferView") != "" }

// ImageBytes returns the file that an image is, reading an external one with readFile. It returns nil for an image that
// is outside the project, at a URL.
func (w *World) ImageBytes(image ID, readFile func(name string) ([]byte, error)) ([]byte, error) {
	if name := w.ImageSource(image); name != "" {
		return readFile(name)
	}
	if blob := w.Blob(Image, image); blob != nil {
		return blob.Bytes()
	}
	if w.ImageEmbedded(image) {
		return w.ViewBytes(w.Item(Image, image).Get("bufferView").ID())
	}
	return nil, nil
}

// EmbedImage makes data the content of an image, inside the model. The image keeps its sources, and the asset that it
// referred to becomes one. The contract must modify "images", "textures", "bufferViews" and "buffers". The view that
// held the old content is left for Sweep.
func (w *World) EmbedImage(image ID, data []byte) {
	if format, object, ok := w.replaceImage(image, data); ok {
		w.SetItem(Image, image, object.With("mimeType", Text(format.MIME)).With("bufferView", Int(w.AddView(data, "", nil))))
		w.setBlob(Image, image, nil)
		w.MatchTextures(image, format)
	}
}

// ExtractImage is EmbedImage for an image that is to be written beside the model, as _images/<content hash>.<ext>.
func (w *World) ExtractImage(image ID, data []byte) {
	if format, object, ok := w.replaceImage(image, data); ok {
		w.SetItem(Image, image, object.With("mimeType", Text(format.MIME)).With("uri", Symbol{ImageRef, format.Ext}.JSON()))
		w.SetBlob(Image, image, NewBlob(data))
		w.MatchTextures(image, format)
	}
}

func (w *World) replaceImage(image ID, data []byte) (ImageFormat, JSON, bool) {
	format, ok := FormatOfData(data)
	if !ok {
		w.fail(fmt.Errorf("%s is not a PNG, JPEG, WebP, KTX2, AVIF or DDS file", w.Describe(Image, image)))
		return format, "", false
	}
	w.AddSources(Image, image, w.DataSources(Image, image)...)
	if name := w.ImageSource(image); name != "" {
		w.AddSources(Image, image, name)
	}
	return format, w.Item(Image, image).With("uri", "").With("bufferView", ""), true
}

// MatchTextures makes each texture that shows an image name it in the place for its format: as its source, or in the
// format's extension. Where that place is taken by another image, the texture keeps the other.
func (w *World) MatchTextures(image ID, format ImageFormat) {
	place := func(f ImageFormat) []string {
		if f.Extension == "" {
			return []string{"source"}
		}
		return []string{"extensions", f.Extension, "source"}
	}
	right := place(format)
	for id, texture := range w.Items(Texture) {
		moved := false
		for _, other := range imageFormats[1:] { // one of the two core formats is enough
			if wrong := place(other); !slices.Equal(wrong, right) && texture.Get(wrong...).ID() == image {
				texture, moved = texture.WithPath("", wrong...), true
			}
		}
		if !moved {
			continue
		}
		if texture.Get(right...) == "" {
			texture = texture.WithPath(Int(image), right...)
		}
		w.SetItem(Texture, id, texture)
		for _, f := range imageFormats {
			if texture.Get("source") == "" && f.Extension != "" && texture.Get(place(f)...) != "" {
				w.RequireExtension(f.Extension)
			}
		}
	}
}
