package main

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

func readImage(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return png.Decode(bytes.NewReader(data))
}

// likeness returns the peak signal-to-noise ratio between two PNG files, in decibels.
func likeness(ours, theirs string) (float64, error) {
	a, err := readImage(ours)
	b, theirErr := readImage(theirs)
	if err := errors.Join(err, theirErr); err != nil {
		return 0, err
	} else if a.Bounds() != b.Bounds() {
		return 0, fmt.Errorf("%s is %v, and %s is %v", ours, a.Bounds(), theirs, b.Bounds())
	}
	var sum float64
	for y := range a.Bounds().Dy() {
		for x := range a.Bounds().Dx() {
			r1, g1, b1, _ := a.At(x, y).RGBA()
			r2, g2, b2, _ := b.At(x, y).RGBA()
			for _, difference := range []float64{float64(r1) - float64(r2), float64(g1) - float64(g2), float64(b1) - float64(b2)} {
				sum += difference * difference
			}
		}
	}
	return 10 * math.Log10(0xffff*0xffff*float64(3*a.Bounds().Dx()*a.Bounds().Dy())/sum), nil
}

func (b *bench) images() error {
	from, err := corpus("textures-pbr-2k")
	if err != nil {
		return err
	}
	project, out := b.fresh(), b.fresh()
	if err := errors.Join(os.CopyFS(project, os.DirFS(from)), declare(project, through(`"*.png"`, "resize-textures{max=1024}"))); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(project, "*.png"))
	vips := contender{before: func() error { return errors.Join(b.discard(out), os.Mkdir(out, 0o777), settle()) }}
	for _, file := range files {
		vips.commands = append(vips.commands, []string{"vips", "thumbnail", file, filepath.Join(out, filepath.Base(file)), "1024", "--linear"})
	}
	figures, err := b.race(b.repeats(5), nil, b.coldCook(project), vips)
	if err != nil {
		return err
	}
	worst := math.Inf(1)
	for _, file := range files {
		decibels, err := likeness(filepath.Join(project, cooked, filepath.Base(file)), filepath.Join(out, filepath.Base(file)))
		if err != nil {
			return err
		}
		worst = min(worst, decibels)
	}
	if worst < 30 {
		return fmt.Errorf("an image is only %.0f dB from that of vips", worst)
	}
	size, err := sizeRatio(filepath.Join(project, cooked), out)
	if err == nil {
		fmt.Println(row{title: fmt.Sprintf("%d 2048² PNGs halved", len(files)), galley: figures[0], peerName: "vips, in linear light", peer: figures[1],
			speed: 2, size: size, sizeAtMost: 1.15, note: fmt.Sprintf("PSNR between them at least %.0f dB", worst)})
	}
	return err
}

// writePicture writes gradients with a little noise.
func writePicture(project string, side int) error {
	picture, random := image.NewRGBA(image.Rect(0, 0, side, side)), rand.New(rand.NewPCG(1, 1))
	for i := range side * side {
		x, y, noise := i%side, i/side, random.IntN(4)
		copy(picture.Pix[4*i:], []byte{byte(x/4 + noise), byte(y/4 + noise), byte((x + y) / 8), 0xff})
	}
	var data bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, picture)
	return errors.Join(err, write(filepath.Join(project, "picture.png"), data.Bytes()))
}

func (b *bench) bigImage() error {
	large, small := b.fresh(), b.fresh()
	err := errors.Join(writePicture(large, 8192), writePicture(small, 4096))
	for _, pass := range []string{"resize-textures{max=1024}", "encode-textures{format=jpeg}", "encode-textures{format=webp}"} {
		build := through(`"*.png"`, pass)
		err = errors.Join(err, declare(large, build), declare(small, build),
			b.inProportion("An 8192² image: `"+pass+"`", "itself on 4096²", 4, large, small))
	}
	return err
}
