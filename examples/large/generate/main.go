// Command generate fills the folder "generated" with kits of 50 props, and a zone that uses each kit.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// prop is a triangle with a name and a colour.
const prop = `{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": "prop %d", "mesh": 0}],
"materials": [{"name": "paint", "pbrMetallicRoughness": {"baseColorFactor": [%.2f, 0.5, 0.5, 1]}}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
"bufferViews": [{"buffer": 0, "byteLength": 36}],
"buffers": [{"byteLength": 36, "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]}
`

func main() {
	zones := flag.Int("zones", 100, "how many zones, each with 50 props")
	flag.Parse()
	for z := range *zones {
		write(fmt.Sprintf("zones/%d/BUILD", z), fmt.Sprintf("load(\"//:zone.star\", \"zone\")\n\nzone(kit = %d)\n", z))
		for i := range 50 {
			write(fmt.Sprintf("kits/%d/%d.gltf", z, i), fmt.Sprintf(prop, 50*z+i, float64(i)/50))
		}
	}
}

func write(name, text string) {
	path := filepath.Join("generated", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		log.Fatal(err)
	}
}
