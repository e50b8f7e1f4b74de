package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// pack compares galley pack, on the kits once they are cooked, with zip on the cooked folder.
func (b *bench) pack() error {
	s, err := b.kitShelf("prune")
	if err != nil {
		return err
	}
	notes, out := filepath.Join(s.project, "notes.txt"), b.fresh()
	edit := func() error { return write(notes, []byte(time.Now().String())) }
	build := through(`"**/*.gltf", "**/*.glb"`, "prune") + `cook_rule(name = "rest", assets = glob(["**/*.png", "**/*.ogg", "*.txt"]), rule = ALWAYS_COOK)`
	if err := errors.Join(edit(), declare(s.project, build)); err != nil {
		return err
	}
	packs := filepath.Join(s.project, "cooked/packs/default-development")
	ours := b.galleyIn(s.project, s.project+".store", "pack")
	theirs := contender{dir: filepath.Join(s.project, cooked), commands: [][]string{{"zip", "-q", "-r", filepath.Join(out, "main.zip"), "."}},
		before: func() error { return errors.Join(b.discard(out), os.Mkdir(out, 0o777)) }}
	for _, c := range []struct {
		row    row
		change func() error
	}{
		{row{title: "Packing the cooked kits, cold", speed: 2, sizeAtMost: 1.05}, func() error { return errors.Join(b.do(b.coldCook(s.project)), settle()) }},
		{row{title: "Packing again after one edit", speed: 10}, edit},
	} {
		figures, err := b.race(b.repeats(5), c.change, ours, theirs)
		if err != nil {
			return err
		}
		c.row.galley, c.row.peerName, c.row.peer = figures[0], "`zip -r`", figures[1]
		c.row.size, err = sizeRatio(packs, out)
		if err := errors.Join(err, holdsAll(filepath.Join(packs, "main.zip"), theirs.dir)); err != nil {
			return err
		}
		fmt.Println(c.row)
	}
	return nil
}

// holdsAll checks that an archive has the files of a folder.
func holdsAll(path, folder string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	names, _, err := filesIn(folder)
	for _, name := range names {
		packed, packErr := fs.ReadFile(archive, name)
		if want, _ := os.ReadFile(filepath.Join(folder, name)); packErr != nil || !bytes.Equal(packed, want) {
			return errors.Join(packErr, fmt.Errorf("the pack does not hold %s as it was cooked", name))
		}
	}
	return err
}
