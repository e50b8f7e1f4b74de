package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
)

// writeScene writes a model of so many nodes, in groups of 100, that each draw a rolling grid of side by side squares.
// The grid shares no vertices, so that there is something to weld.
func writeScene(project string, nodes, side int) error {
	var vertices []float32
	for i := range side * side {
		for _, corner := range [][2]int{{0, 0}, {0, 1}, {1, 0}, {1, 0}, {0, 1}, {1, 1}} {
			x, z := i%side+corner[0], i/side+corner[1]
			vertices = append(vertices, float32(x), float32((x+z)%2), float32(z))
		}
	}
	buffer, err := binary.Append(nil, binary.LittleEndian, vertices)
	var b, roots bytes.Buffer
	fmt.Fprintf(&b, `{"asset":{"version":"2.0"},"extras":{"galley":{"axes":[{"key":"time","values":["day","night"],"default":"day"}]}},`+
		`"buffers":[{"uri":"scene.bin","byteLength":%d}],"bufferViews":[{"buffer":0,"byteLength":%[1]d}],`+
		`"accessors":[{"bufferView":0,"componentType":5126,"type":"VEC3","count":%d,"min":[0,0,0],"max":[%d,1,%[3]d]}],`+
		`"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],"nodes":[`, len(buffer), len(vertices)/3, side)
	const group = 100
	for i := range nodes {
		fmt.Fprintf(&b, `{"name":"n%d","mesh":0,"translation":[%d,0,%d]`, i, i%group*3+1, i/group*3)
		if i%10 == 1 { // it holds, so that a peer which knows no conditions draws the same
			b.WriteString(`,"extras":{"galley":{"when":{"time":"day"}}}`)
		}
		if i%group == 0 {
			fmt.Fprintf(&roots, ",%d", i)
			for child, opening := i+1, `,"children":[`; child < min(i+group, nodes); child, opening = child+1, "," {
				fmt.Fprint(&b, opening, child)
			}
			if i+1 < nodes {
				b.WriteString("]")
			}
		}
		b.WriteString("},")
	}
	b.Truncate(b.Len() - 1)
	fmt.Fprintf(&b, `],"scene":0,"scenes":[{"nodes":[%s]}]}`, roots.Bytes()[1:])
	return errors.Join(err, write(filepath.Join(project, "scene.gltf"), b.Bytes()), write(filepath.Join(project, "scene.bin"), buffer))
}

const resolve = "resolve-state, prune"

func (b *bench) sceneShelf(nodes, side int, pipeline string) (*shelf, error) {
	project := b.fresh()
	if err := writeScene(project, nodes, side); err != nil {
		return nil, err
	}
	return b.shelve(project, pipeline)
}

func (b *bench) nodes() error {
	s, err := b.sceneShelf(100000, 1, resolve)
	if err != nil {
		return err
	}
	const title = "100,000 nodes: `" + resolve + "`"
	return errors.Join(
		s.versus(row{title: title, peerName: "glTF-Transform", speed: 6, megabytes: 200}, s.transform("prune")),
		s.versus(row{title: title, peerName: "gltfpack"}, s.gltfpack("-kn", "-ke")))
}

// inProportion races cold cooks of a large project and of one that is so many times smaller. The large one may cost a
// fifth more than in proportion.
func (b *bench) inProportion(title, smaller string, times float64, large, small string) error {
	figures, err := b.race(b.repeats(3), nil, b.coldCook(large), b.coldCook(small))
	if err == nil {
		fmt.Println(row{title: title, galley: figures[0], peerName: smaller, peer: figures[1], speed: 1 / (1.2 * times),
			note: fmt.Sprintf("%.1f× the time for %.0f× the work", figures[0].time.Seconds()/figures[1].time.Seconds(), times)})
	}
	return err
}

func (b *bench) million() error {
	large, err := b.sceneShelf(1000000, 1, resolve)
	small, smallErr := b.sceneShelf(100000, 1, resolve)
	if err := errors.Join(err, smallErr); err != nil {
		return err
	}
	return b.inProportion("1,000,000 nodes: `"+resolve+"`", "itself on 100,000", 10, large.project, small.project)
}

func (b *bench) bigMesh() error {
	large, small := b.fresh(), b.fresh()
	side := int(math.Ceil(math.Sqrt(1e6 / 2)))
	err := errors.Join(writeScene(large, 1, side), writeScene(small, 1, side/2))
	for _, pass := range []string{"prune", "dedup", "weld", "flatten", "join", "instance", "quantize", "weld, reorder"} {
		build := through(`"*.gltf"`, pass)
		err = errors.Join(err, declare(large, build), declare(small, build),
			b.inProportion("A million triangles: `"+pass+"`", "itself on a quarter", 4, large, small))
	}
	return err
}
