package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	_ "golang.org/x/image/webp"
)

// checks is the script command "checks FILE SIDE RRGGBBAA RRGGBBAA", which writes a checkerboard as a PNG.
func checks(ts *testscript.TestScript, _ bool, args []string) {
	side, err := strconv.Atoi(args[1])
	ts.Check(err)
	colours, err := hex.DecodeString(args[2] + args[3])
	ts.Check(err)
	pixels := image.NewNRGBA(image.Rect(0, 0, side, side))
	for i := range side * side {
		copy(pixels.Pix[4*i:4*i+4], colours[(i%side+i/side)%2*4:])
	}
	var data bytes.Buffer
	ts.Check(png.Encode(&data, pixels))
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data.Bytes(), 0o666))
}

// pictures is the script command "pictures GLOB [WIDTH:RRGGBBAA...]": the files have these widths and first pixels, in any order.
func pictures(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	var got []string
	for _, path := range paths {
		decoded, _, err := image.Decode(bytes.NewBufferString(ts.ReadFile(path)))
		ts.Check(err)
		c := color.NRGBAModel.Convert(decoded.At(0, 0)).(color.NRGBA)
		got = append(got, fmt.Sprintf("%d:%x", decoded.Bounds().Dx(), []byte{c.R, c.G, c.B, c.A}))
	}
	sameList(ts, "the pictures "+args[0], got, args[1:])
}
