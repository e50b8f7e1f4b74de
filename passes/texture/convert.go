package texture

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

// version is that of the passes which convert images.
const version = "2." + raster.Version

// A source is an image file in one role.
type source struct {
	*raster.Image
	data    []byte
	ext     string // by its content
	role    raster.Role
	inModel bool
}

// A conversion returns the new file for an image, or nil to leave it as it is.
type conversion func(ctx *passes.Context, s source) ([]byte, error)

func (convert conversion) apply(ctx *passes.Context, data []byte, role raster.Role, inModel bool) ([]byte, error) {
	im, err := raster.Open(data)
	if err != nil {
		return nil, err
	}
	if !im.HasAlpha() {
		role.Alpha = raster.AlphaUnused
	}
	format, _ := world.FormatOfData(data)
	return convert(ctx, source{im, data, format.Ext, role, inModel})
}

// once does some work on a source once, across assets and cooks. What names the work, and all that it depends on.
func (s source) once(ctx *passes.Context, what string, work func() ([]byte, error)) ([]byte, error) {
	return ctx.Host.Memo(fmt.Sprintf("texture %s: %s, %s, %s", version, what, s.role, digest.Of(s.data)), work)
}

// file converts a loose image.
func (convert conversion) file(ctx *passes.Context, path string, data []byte) ([]byte, error) {
	out, err := convert.apply(ctx, data, statedRole(ctx.Options), false)
	if out == nil && err == nil {
		return data, nil
	}
	ctx.Log.Count("images changed", 1)
	return out, raster.Named(path, err)
}

// A job is one image of a model in one role.
type job struct {
	image world.ID
	role  raster.Role
	data  []byte
	out   []byte
	err   error
}

// world converts the images of a model.
func (convert conversion) world(ctx *passes.Context, w *world.World) error {
	jobs, err := jobsOf(ctx, w)
	if err != nil {
		return err
	}
	err = ctx.Host.Each(len(jobs), func(i int) error {
		j := &jobs[i]
		j.out, j.err = convert.apply(ctx, j.data, j.role, true)
		return ctx.Err()
	})
	for _, j := range jobs {
		err = errors.Join(err, raster.Named(nameOf(w, j.image), j.err))
	}
	if err != nil || !slices.ContainsFunc(jobs, func(j job) bool { return j.out != nil }) {
		return err
	}
	before := w.Used()
	for _, j := range separate(w, jobs) {
		if j.out == nil {
			// Stating the type keeps the format's extension declared when no other image of that format is left.
			if format, _ := world.FormatOfData(j.data); format.Extension != "" {
				w.SetItem(world.Image, j.image, w.Item(world.Image, j.image).With("mimeType", world.Text(format.MIME)))
			}
			continue
		}
		if ctx.Log.Count("images changed", 1); w.ImageEmbedded(j.image) {
			w.EmbedImage(j.image, j.out)
		} else {
			w.ExtractImage(j.image, j.out)
		}
	}
	w.Sweep(before)
	return nil
}

func nameOf(w *world.World, image world.ID) string {
	if name := w.ImageSource(image); name != "" {
		return name
	}
	return w.Describe(world.Image, image)
}

// readImage returns an image in a format that glTF knows. Any other gives nil, and the log says why.
func readImage(ctx *passes.Context, w *world.World, image world.ID) ([]byte, error) {
	data, err := w.ImageBytes(image, ctx.Host.ReadFile)
	if _, known := world.FormatOfData(data); err != nil {
		return nil, err
	} else if known {
		return data, nil
	}
	if data == nil {
		ctx.Log.Count("images at a URL left alone", 1)
	} else if _, err := raster.Open(data); !errors.Is(err, raster.ErrFormat) {
		return nil, raster.Named(nameOf(w, image), err)
	} else {
		ctx.Log.Warnf("%s is left as it is, since it is in no format that glTF knows", nameOf(w, image))
	}
	return nil, nil
}

// jobsOf returns the work on a world, by image.
func jobsOf(ctx *passes.Context, w *world.World) ([]job, error) {
	var jobs []job
	var errs []error
	lighting := map[world.ID]bool{} // these have a set size, and may pack more range into their alpha
	for light := range w.Items(world.ImageLight) {
		w.RefsOf(world.ImageLight, light, func(r world.Ref) { lighting[r.To.ID] = true })
	}
	roles, pins := rolesOfImages(w), w.Pins()
	for image := range w.Items(world.Image) {
		switch {
		case lighting[image]:
			ctx.Log.Count("images of lights left alone", 1)
			continue
		case roles[image] == nil && len(pins.Extensions) > 0: // one of them may use it, in who knows what role
			ctx.Log.Pinned(pins.Extensions, 1)
			continue
		case roles[image] == nil:
			roles[image] = []raster.Role{statedRole(ctx.Options)}
		}
		data, err := readImage(ctx, w, image)
		format, _ := world.FormatOfData(data)
		switch {
		case data == nil:
			errs = append(errs, err)
		case slices.Contains([]string{".png", ".jpg", ".webp"}, format.Ext):
			for _, role := range roles[image] {
				jobs = append(jobs, job{image: image, role: role, data: data})
			}
		case "."+ctx.Options.String("format") != format.Ext:
			ctx.Log.Warnf("%s is left as it is, since Galley cannot decode %s images", nameOf(w, image), format.Ext)
		}
	}
	return jobs, errors.Join(errs...)
}

// separate gives an image a copy for each role that came out differently from its first, and points the materials at
// the right ones. It returns one job for each image that there then is.
func separate(w *world.World, jobs []job) []job {
	type use struct {
		id   world.ID
		role raster.Role
	}
	var distinct []job
	images, first := map[use]world.ID{}, 0
	for i, j := range jobs {
		if i == 0 || jobs[i-1].image != j.image {
			first, distinct = len(distinct), append(distinct, j)
			continue
		}
		same := slices.IndexFunc(distinct[first:], func(other job) bool { return bytes.Equal(other.out, j.out) })
		if same < 0 {
			same, distinct = len(distinct)-first, append(distinct, job{image: duplicate(w, world.Image, j.image), data: j.data, out: j.out})
		}
		if same > 0 {
			images[use{j.image, j.role}] = distinct[first+same].image
		}
	}
	if len(images) == 0 {
		return distinct
	}
	textures, roleOfCopy := map[use]world.ID{}, map[world.ID]raster.Role{}
	for material := range w.Items(world.Material) {
		w.RefsOf(world.Material, material, func(r world.Ref) {
			u := use{r.To.ID, slotRole(w, r)}
			w.RefsOf(r.To.Kind, r.To.ID, func(shown world.Ref) {
				_, moved := images[use{shown.To.ID, u.role}]
				if _, done := textures[u]; moved && !done && shown.To.Kind == world.Image {
					textures[u] = duplicate(w, world.Texture, u.id)
					roleOfCopy[textures[u]] = u.role
				}
			})
		})
	}
	w.Redirect(func(r world.Ref) world.ID {
		id, moved := world.None, false
		if r.From.Kind == world.Material && r.To.Kind == world.Texture {
			id, moved = textures[use{r.To.ID, slotRole(w, r)}]
		} else if r.From.Kind == world.Texture && r.To.Kind == world.Image {
			id, moved = images[use{r.To.ID, roleOfCopy[r.From.ID]}]
		}
		if moved {
			return id
		}
		return r.To.ID
	})
	return distinct
}

func duplicate(w *world.World, kind world.Kind, id world.ID) world.ID {
	copied := w.Add(kind, w.Item(kind, id))
	w.AddSources(kind, copied, w.Sources(kind, id)...)
	if blob := w.Blob(kind, id); blob != nil {
		w.SetBlob(kind, copied, blob)
	}
	return copied
}

// contract lets a pass replace images, and the textures and data that go with them.
func contract() passes.Contract {
	return passes.Contract{Modifies: []string{"images", "textures", "materials", "bufferViews", "buffers"}}
}
