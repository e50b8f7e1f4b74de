package headless

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

// A Kind is a sort of asset.
type Kind string

// The kinds.
const (
	Model Kind = "model"
	Image Kind = "image"
	Sound Kind = "sound"
	Data  Kind = "data"
)

// An Asset is a loaded file. It must not be changed.
type Asset struct {
	Path string
	Kind Kind
	Data []byte
	// Size is what a game would hold of it once decoded: four bytes a pixel, 16-bit samples, a model's accessors and
	// embedded images. For a format that is not decoded here it is the size of the file.
	Size   int64
	World  *world.World // of a model
	Images []string     // the sorted paths of a model's external images, which are loaded with it
}

// decode checks a file as far as its format is known. A model reads its buffers with readFile.
func decode(path string, data []byte, readFile gltf.ReadFile) (a *Asset, err error) {
	a = &Asset{Path: path, Kind: Data, Data: data, Size: int64(len(data))}
	switch names.Ext(path) {
	case ".glb", ".gltf":
		a.Kind = Model
		err = a.decodeModel(readFile)
	case ".png", ".jpg", ".jpeg", ".webp":
		a.Kind = Image
		a.Size, err = imageSize(data)
	case ".ktx2", ".ktx", ".dds", ".basis":
		a.Kind = Image
	case ".wav":
		a.Kind = Sound
		a.Size, err = waveSize(data)
	case ".ogg", ".oga", ".opus":
		a.Kind = Sound
		a.Size, err = oggSize(data)
	case ".mp3", ".flac":
		a.Kind = Sound
	case ".json":
		_, err = hujson.Parse(append(slices.Clip(sniff.TrimMark(data)), '\n'))
	}
	return a, err
}

func imageSize(data []byte) (int64, error) {
	image, err := raster.Open(data)
	if err != nil {
		return 0, err
	}
	_, err = image.NRGBA()
	return 4 * int64(image.Width) * int64(image.Height), err
}

func (a *Asset) decodeModel(readFile gltf.ReadFile) (err error) {
	if a.World, err = gltf.Read(a.Path, a.Data, readFile); err != nil {
		return err
	}
	w := a.World
	a.Size = 0
	for id := range w.Items(world.Accessor) {
		span := w.Span(id)
		a.Size += int64(span.Count) * int64(span.ElementSize())
	}
	for id := range w.Items(world.Image) {
		if source := w.ImageSource(id); source != "" {
			a.Images = append(a.Images, source)
			continue
		}
		data, err := w.ImageBytes(id, readFile)
		size := int64(len(data))
		if format, _ := world.FormatOfData(data); err == nil && slices.Contains([]string{"image/png", "image/jpeg", "image/webp"}, format.MIME) {
			size, err = imageSize(data)
		}
		if err != nil {
			return raster.Named(w.Describe(world.Image, id), err)
		}
		a.Size += size
	}
	slices.Sort(a.Images)
	a.Images = slices.Compact(a.Images)
	return nil
}

var errCutShort = errors.New("the file is cut short")

// waveSize returns the size of the samples of a WAV file.
func waveSize(data []byte) (int64, error) {
	if len(data) < 12 || string(data[8:12]) != "WAVE" {
		return 0, errors.New("it is not a WAV file")
	}
	for rest := data[12:]; len(rest) >= 8; {
		id, size := string(rest[:4]), int64(binary.LittleEndian.Uint32(rest[4:]))
		rest = rest[8:]
		switch left := int64(len(rest)); {
		case id == "data" && size >= 0x7fff0000: // a program that wrote to a pipe could not go back for the size
			return left, nil
		case size > left:
			return 0, errCutShort
		case id == "data":
			return size, nil
		default:
			rest = rest[min(size+size%2, left):]
		}
	}
	return 0, errCutShort
}

// oggSize returns the size of a Vorbis or Opus stream as 16-bit samples: its channels, from the first page, times its
// length, from the last.
func oggSize(data []byte) (int64, error) {
	const header = 27
	if !bytes.HasPrefix(data, []byte("OggS")) {
		return 0, errors.New("it is not an Ogg file")
	}
	var channels, samples int64
	for rest := data; bytes.HasPrefix(rest, []byte("OggS")); {
		if len(rest) < header || len(rest) < header+int(rest[header-1]) {
			return 0, errCutShort
		}
		start := header + int(rest[header-1])
		end := start
		for _, segment := range rest[header:start] {
			end += int(segment)
		}
		if len(rest) < end {
			return 0, errCutShort
		}
		if body := rest[start:end]; len(body) > 11 && string(body[:7]) == "\x01vorbis" {
			channels = int64(body[11])
		} else if len(body) > 9 && string(body[:8]) == "OpusHead" {
			channels = int64(body[9])
		}
		samples = max(samples, min(int64(binary.LittleEndian.Uint64(rest[6:])), 1<<40))
		rest = rest[end:]
	}
	if channels == 0 {
		return int64(len(data)), nil
	}
	return 2 * channels * samples, nil
}
