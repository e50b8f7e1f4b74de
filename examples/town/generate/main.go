// Command generate writes the town's models, its texture and its sounds, which are committed so that the example cooks
// as it stands. Run it with "go generate ./examples/town/...".
package main

//go:generate go run . ..

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FOLDER")
	}
	files, err := content()
	if err != nil {
		log.Fatal(err)
	}
	for name, data := range files {
		path := filepath.Join(os.Args[1], name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// content returns every generated file, by its path in the project.
func content() (files map[string][]byte, err error) {
	files = map[string][]byte{"sfx/bell.wav": bell(), "sfx/creak.wav": creak()}
	if files["textures/cobbles.png"], err = cobbles(); err != nil {
		return nil, err
	}
	for name, build := range map[string]func(*model){
		"models/land": land, "models/sea": sea, "models/sky": sky, "models/pine": pine, "models/oak": oak, "models/rock": rock,
		"models/cottage": cottage, "models/townhouse": townhouse, "models/chapel": chapel, "models/lighthouse": lighthouse,
		"models/wall": wall, "models/gatehouse": gatehouse, "models/portcullis": portcullis, "models/fountain": fountain,
		"models/post": post, "models/lantern": lantern, "models/stall": stall, "models/pier": pier,
		"models/barrel": barrel, "models/crate": crate, "models/rowboat": rowboat, "models/sloop": sloop,
		"regatta/buoy": buoy, "debug/waypoint": waypoint,
	} {
		m := &model{}
		m.part(filepath.Base(name), "")
		build(m)
		if files[name+".glb"], err = m.glb(); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// noise returns a number from 0 up to 1 that depends on its arguments alone.
func noise(keys ...int) float64 {
	h := uint32(2166136261)
	for _, key := range keys {
		h = (h ^ uint32(key)) * 0x9e3779b1
		h ^= h >> 15
	}
	return float64(h*0x85ebca6b>>24) / 256
}
