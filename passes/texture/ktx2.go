package texture

import (
	"strconv"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/texture/raster"
)

func encodeKTX2(ctx *passes.Context, s source) ([]byte, error) {
	// Whatever kind of file it was, basisu gets the one kind that every version of it reads alike.
	plain, err := s.once(ctx, "8-bit PNG", func() ([]byte, error) {
		pixels, err := s.NRGBA()
		if err != nil {
			return nil, err
		}
		return raster.FromNRGBA(pixels).EncodePNG()
	})
	if err != nil {
		return nil, err
	}
	const in, out = "in.png", "out.ktx2"
	// With threads, the bytes would depend on the number of cores.
	args := []string{"-ktx2", "-no_multithreading", "-file", in, "-output_file", out}
	switch s.role.Content {
	case raster.Color:
		args = append(args, "-q", strconv.Itoa(ctx.Options.Int("quality")*255/100))
	case raster.Data:
		args = append(args, "-uastc", "-linear", "-mip_linear")
	case raster.Normal:
		args = append(args, "-uastc", "-linear", "-normal_map", "-mip_renorm")
	}
	if s.role.Alpha == raster.AlphaUnused {
		args = append(args, "-no_alpha")
	}
	if ctx.Options.Bool("mipmaps") {
		args = append(args, "-mipmap")
	}
	if s.inModel && (s.Width%4 != 0 || s.Height%4 != 0) {
		args = append(args, "-resample", strconv.Itoa((s.Width+3)&^3), strconv.Itoa((s.Height+3)&^3))
		ctx.Log.Count("images stretched to a multiple of 4 pixels", 1)
	}
	files, err := ctx.Host.Run("basisu", args, map[string][]byte{in: plain}, []string{out})
	if err != nil {
		return nil, err
	}
	return files[0], nil
}
