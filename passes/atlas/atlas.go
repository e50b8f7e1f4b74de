// Package atlas packs sprites into one sheet, and describes it in the "JSON (Hash)" form of TexturePacker, which
// PixiJS, Phaser and others read.
//
// It promises that the result depends on the sprites' names and pixels and on the options alone, not on their order, and
// that a sprite is copied as it is: never turned, trimmed or blended.
package atlas

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

// Version changes whenever the same sprites and options would give other bytes.
const Version = "1." + raster.Version

// A Sprite is a PNG, JPEG or WebP file.
type Sprite struct {
	Name string // its path
	Data []byte
}

// Options say how to lay a sheet out.
type Options struct {
	Padding     int    // transparent pixels between any two sprites
	MaxSize     int    // of either side of the sheet
	StripPrefix string // taken from the front of each sprite's name, to name its frame
	Image       string // how the JSON refers to the sheet: "icons.png"
}

// A Sheet is a packed atlas.
type Sheet struct {
	PNG, JSON []byte
	// JSON[ImageStart:ImageEnd] is Options.Image, escaped as in a JSON string, without its quotes.
	ImageStart, ImageEnd int
}

type frame struct {
	name, path string
	image      *raster.Image
	at         image.Point
}

// Pack makes a sheet. It reports every sprite that cannot be read, and fails when they do not all fit.
func Pack(sprites []Sprite, options Options) (*Sheet, error) {
	const largest = 1 << 14 // its square is raster.MaxPixels
	if options.MaxSize < 1 || options.MaxSize > largest || options.Padding < 0 || options.Padding > largest {
		return nil, fmt.Errorf("max_size is from 1 to %d and padding from 0 to %[1]d, not %d and %d", largest, options.MaxSize, options.Padding)
	}
	frames, err := open(sprites, options)
	if err != nil {
		return nil, err
	}
	size, err := arrange(frames, options)
	if err != nil {
		return nil, err
	}
	pixels := image.NewNRGBA(image.Rectangle{Max: size})
	for _, f := range frames {
		err = errors.Join(err, raster.Named(f.path, f.image.Draw(pixels, f.at)))
	}
	if err != nil {
		return nil, err
	}
	sheet := describe(frames, size, options.Image)
	sheet.PNG, err = raster.FromNRGBA(pixels).EncodePNG()
	return sheet, err
}

// open returns the frames in order of name.
func open(sprites []Sprite, options Options) ([]*frame, error) {
	if len(sprites) == 0 {
		return nil, &diag.Error{Message: "the atlas has no sprites", Help: "list some images in its srcs"}
	}
	var frames []*frame
	var errs []error
	byName := func(a, b Sprite) int { return strings.Compare(a.Name, b.Name) }
	for _, sprite := range slices.SortedFunc(slices.Values(sprites), byName) {
		im, err := raster.Open(sprite.Data)
		if err == nil && max(im.Width, im.Height) > options.MaxSize {
			err = &diag.Error{
				Message: fmt.Sprintf("it is %d by %d pixels, and does not fit in an atlas whose max_size is %d", im.Width, im.Height, options.MaxSize),
				Help:    "raise max_size, or make the sprite smaller",
			}
		}
		name, stripped := strings.CutPrefix(sprite.Name, options.StripPrefix)
		if stripped {
			name = strings.TrimPrefix(name, "/")
		}
		frames, errs = append(frames, &frame{name: name, path: sprite.Name, image: im}), append(errs, raster.Named(sprite.Name, err))
	}
	slices.SortStableFunc(frames, func(a, b *frame) int { return strings.Compare(a.name, b.name) })
	frames = slices.CompactFunc(frames, func(a, b *frame) bool { return a.path == b.path })
	for i, f := range frames[1:] {
		if frames[i].name == f.name {
			errs = append(errs, &diag.Error{
				Message: fmt.Sprintf("%s and %s would both be the frame %q", frames[i].path, f.path, f.name),
				Help:    "rename one, or change strip_prefix",
			})
		}
	}
	return frames, errors.Join(errs...)
}

func describe(frames []*frame, size image.Point, imageName string) *Sheet {
	out := []byte(`{"frames": {`)
	for i, f := range frames {
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "\n"+`  %s: {"frame": {"x": %d, "y": %d, "w": %d, "h": %d}, "rotated": false, "trimmed": false, `+
			`"spriteSourceSize": {"x": 0, "y": 0, "w": %[4]d, "h": %[5]d}, "sourceSize": {"w": %[4]d, "h": %[5]d}}`,
			world.Text(f.name), f.at.X, f.at.Y, f.image.Width, f.image.Height)
	}
	out = append(out, "},\n"+` "meta": {"app": "Galley", "version": "1.0", "image": `...)
	sheet := &Sheet{ImageStart: len(out) + 1}
	out = append(out, world.Text(imageName)...)
	sheet.ImageEnd = len(out) - 1
	sheet.JSON = fmt.Appendf(out, `, "format": "RGBA8888", "size": {"w": %d, "h": %d}, "scale": "1"}}`+"\n", size.X, size.Y)
	return sheet
}
