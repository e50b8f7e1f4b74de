package passtest

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"testing"

	"github.com/galley/galley/passes/world"
)

// Sample returns a small world with work for most passes, and a Host that holds its image: loose vertices, twin and unused
// meshes, a mirrored placement, a marker with extras, and an axis.
func Sample(t testing.TB) (*world.World, *Host) {
	t.Helper()
	w := Read(t, `{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{}],
		"extras": {"galley": {"axes": [{"key": "time", "values": ["day", "night"], "default": "day"}]}},
		"images": [{"uri": "checks.png"}], "textures": [{"source": 0}],
		"materials": [{"name": "paint", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}, {"name": "unused"}]}`)
	quad := func(name string) world.JSON {
		attribute := func(typ string, values ...float32) world.JSON {
			return world.Int(w.AddAccessor(world.FloatArray(typ, values), world.Vertices, true))
		}
		attributes := world.JSON("").
			With("POSITION", attribute("VEC3", 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0)).
			With("NORMAL", attribute("VEC3", 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1)).
			With("TEXCOORD_0", attribute("VEC2", 0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1))
		return world.Int(w.Add(world.Mesh, `{"name":`+world.Text(name)+`,"primitives":[{"material":0,"attributes":`+attributes+`}]}`))
	}
	first, twin := quad("quad"), quad("twin")
	quad("unused")
	group := w.Spawn("group", world.None)
	w.Set(group, "translation", "[0,2,0]")
	for i := range 6 {
		e := w.Spawn("", group)
		w.Set(e, "mesh", first)
		w.Set(e, "translation", world.Floats(float64(7*i), 0, 0.25))
	}
	mirrored := w.Spawn("mirrored", world.None)
	w.Set(mirrored, "mesh", twin)
	w.Set(mirrored, "scale", "[-1,3,1]")
	moon := w.Spawn("moon", world.None)
	w.Set(moon, "mesh", twin)
	w.Set(moon, world.When, `{"time":"night"}`)
	w.Set(w.Spawn("marker", group), "spawn", `{"team":"red"}`)
	if err := w.Err(); err != nil {
		t.Fatal(err)
	}
	return w, &Host{Files: map[string][]byte{"checks.png": checks()}}
}

// checks returns a PNG of 64 by 64 pixels. It is not compressed, so that no change in a library moves a golden digest.
func checks() []byte {
	const side = 64
	var rows []byte
	for y := range side {
		rows = append(rows, 0) // no filter
		for x := range side {
			rows = append(rows, byte((x+y)%2*255), byte(4*x), byte(4*y))
		}
	}
	stored := binary.LittleEndian.AppendUint16([]byte{0x78, 1, 1}, uint16(len(rows)))
	stored = append(binary.LittleEndian.AppendUint16(stored, ^uint16(len(rows))), rows...)
	out := []byte("\x89PNG\r\n\x1a\n")
	for _, chunk := range [][]byte{
		{'I', 'H', 'D', 'R', 0, 0, 0, side, 0, 0, 0, side, 8, 2, 0, 0, 0},
		bytes.Join([][]byte{[]byte("IDAT"), binary.BigEndian.AppendUint32(stored, adler32.Checksum(rows))}, nil),
		[]byte("IEND"),
	} {
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(chunk)-4)), chunk...)
		out = binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(chunk))
	}
	return out
}
