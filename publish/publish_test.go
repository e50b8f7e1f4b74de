package publish

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

var (
	before = tree{"same": "1", "edit": "2", "gone/deep/a": "3", "file": "4", "folder/x/y": "5", "kept/a": "6", "run": "#!7"}
	after  = tree{"same": "1", "edit": "8", "file/a/b": "9", "folder": "10", "kept/a": "6", "kept/b": "11", "run": "7", "new/a": "#!12"}
)

func (x fixture) stamps(paths ...string) (list []stamp.Stamp) {
	for _, path := range paths {
		info, err := stamp.Of(path)
		x.must(err)
		list = append(list, info.Stamp)
	}
	return list
}

func TestReplace(t *testing.T) {
	for _, keepState := range []bool{true, false} {
		x := newFixture(t)
		x.replace(before)
		x.holds(before.published())
		x.put(tree{"gone/mine": "mine"})
		if !keepState {
			x.must(os.RemoveAll(x.state))
		}
		untouched := x.stamps(x.at("same"), x.at("kept/a"))
		x.changed(x.replace(after), "edit file/a/b folder kept/b new/a run", "file folder/x/y gone/deep/a")
		x.holds(after.published().with(tree{"gone/mine": "mine"}))
		if !reflect.DeepEqual(untouched, x.stamps(x.at("same"), x.at("kept/a"))) {
			t.Error("an unchanged output was touched")
		}
		if f := x.open(); f.Count() != 8 || f.Size() != 13 {
			t.Errorf("%d files of %d bytes", f.Count(), f.Size())
		}
		x.replace(tree{})
		x.holds(tree{}.published().with(tree{"gone/mine": "mine"}))
	}
}

func TestNoOpWritesNothing(t *testing.T) {
	x := newFixture(t)
	x.replace(before)
	x.update(tree{"edit": "3"})
	x.update(tree{"same": "longer than it was"})
	f := x.open()
	f.openDisk = func(string) (disk, error) { return nil, errors.New("the folder was opened for writing") }
	was := x.stamps(x.dir, f.receiptPath, x.at(manifest.Name))
	f.Check(nil, true)
	changes, err := f.Update(nil, nil, []byte("other"))
	x.must(err)
	if changes.Marked || string(f.Mark()) != "updated" || !reflect.DeepEqual(was, x.stamps(x.dir, f.receiptPath, x.at(manifest.Name))) {
		t.Errorf("got %+v and the mark %q", changes, f.Mark())
	}
}

func TestUpdateEqualsReplace(t *testing.T) {
	x := newFixture(t)
	files := many(600, func(i int) string { return fmt.Sprint(i) })
	x.replace(files)
	for _, edit := range []tree{
		{"d0000/f000000.bin": "x"},
		{"d0000/f000000.bin": "a longer text", "d0005/f000599.bin": "#!", "d0000/f000001.bin": "", "d0003/f000300.bin": "abc"},
		many(600, func(i int) string { return strings.Repeat("y", i) }),
	} {
		changed := edit.release().Files
		for i := range changed {
			changed[i].Asset, changed[i].Chunks = "", nil
		}
		changes, err := x.open().Update(changed, content, []byte("updated"))
		x.must(err)
		files = files.with(edit)
		x.holds(files.published())
		if r, f := files.release(), x.open(); !changes.Marked || string(f.Mark()) != "updated" || f.Size() != r.Size() {
			t.Fatalf("got %+v, the mark %q and the size %d", changes, f.Mark(), f.Size())
		}
	}
}

func TestTamperedOutputsAreRestored(t *testing.T) {
	x := newFixture(t)
	x.replace(before)
	x.put(tree{"edit": "x", "same": "1"}) // at once, so within the tick of the publish
	x.must(os.RemoveAll(x.at("gone")))
	x.must(os.Chmod(x.at("run"), 0o644))
	x.must(os.Remove(x.at("file")))
	x.must(os.Mkdir(x.at("file"), 0o777))
	x.changed(x.update(nil), "edit file gone/deep/a run", "")
	x.holds(before.published())
}

func TestCheckOfSomePaths(t *testing.T) {
	x := newFixture(t)
	f := x.open()
	_, err := f.Replace(before.release(), content, []byte("mark"))
	x.must(err)
	x.put(tree{"edit": "x", "same": "x"})
	x.must(os.RemoveAll(x.at("gone")))
	f.Check([]string{"edit", "gone", "kept", "unknown"}, false)
	changes, err := f.Update(nil, content, []byte("mark"))
	x.must(err)
	x.changed(changes, "edit gone/deep/a", "")
}

func TestMarkIsLost(t *testing.T) {
	for name, spoil := range map[string]func(fixture){
		"manifest edited": func(x fixture) {
			x.put(tree{manifest.Name: strings.Replace(before.published()[manifest.Name], "src", "xxx", 1)})
		},
		"manifest deleted": func(x fixture) { x.must(os.Remove(x.at(manifest.Name))) },
		"manifest damaged": func(x fixture) { x.put(tree{manifest.Name: "{", "edit": "x"}) },
		"interrupted":      func(x fixture) { x.put(tree{workFolder + "/0/1": "litter"}) },
		"another writer": func(x fixture) {
			_, err := Open(x.dir, "").Replace(tree{"a": "b"}.release(), content, nil)
			x.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t)
			x.replace(before)
			f := x.open()
			if string(f.Mark()) != "mark" {
				t.Fatalf("the mark is %q", f.Mark())
			}
			spoil(x)
			if _, err := f.Update(tree{"edit": "3"}.release().Files, content, nil); f.Mark() != nil || !errors.Is(err, ErrStale) {
				t.Fatalf("got the mark %q and %v", f.Mark(), err)
			}
			x.replace(after)
			x.holds(after.published())
		})
	}
}

func TestDamagedReceiptIsIgnored(t *testing.T) {
	x := newFixture(t)
	x.replace(before)
	path := x.open().receiptPath
	sound, err := os.ReadFile(path)
	x.must(err)
	for i := range sound {
		flipped := []byte(string(sound))
		flipped[i] ^= 1
		for _, data := range [][]byte{sound[:i], flipped} {
			x.must(os.Remove(path))
			x.must(os.WriteFile(path, data, 0o666))
			if x.open().Mark() != nil {
				t.Fatalf("damage at byte %d was not seen", i)
			}
		}
	}
}

func TestUnreadableManifest(t *testing.T) {
	x := newFixture(t)
	x.replace(before)
	x.must(os.RemoveAll(x.state))
	x.put(tree{manifest.Name: `{"version": 2}`})
	_, err := x.open().Replace(before.release(), content, nil)
	x.fails(err, "newer Galley")
	x.put(tree{manifest.Name: ""})
	_, err = x.open().Replace(tree{"same": "1"}.release(), content, nil)
	x.fails(err, "cannot tell whether edit is an old output or yours")
	x.changed(x.replace(before), "", "")
	x.holds(before.published())
}

func TestFilesOfOthersAreSpared(t *testing.T) {
	for _, mine := range []string{"kept/b", "new", "folder/x/mine", "new/a/mine"} {
		x := newFixture(t)
		x.replace(before)
		x.put(tree{mine: "mine"})
		_, err := x.open().Replace(after.release(), content, nil)
		x.fails(err, x.at(mine)+" is in the way")
		x.holds(before.published().with(tree{mine: "mine"}))
	}
	x := newFixture(t)
	x.put(tree{"a": "right"})
	x.changed(x.replace(tree{"a": "right"}), "", "")
}

func TestLinksAreNotFollowed(t *testing.T) {
	x, outside := newFixture(t), newFixture(t)
	x.replace(tree{"a": "1", "sub/b": "2"})
	outside.put(tree{"a": "precious", "b": "precious"})
	x.must(errors.Join(os.Remove(x.at("a")), os.RemoveAll(x.at("sub"))))
	if errors.Join(os.Symlink(outside.at("a"), x.at("a")), os.Symlink(outside.dir, x.at("sub"))) != nil {
		t.Skip("this system makes no symbolic links")
	}
	_, err := x.open().Update(tree{"sub/b": "3"}.release().Files, content, nil)
	x.fails(err, "never writes through")
	x.changed(x.replace(tree{"a": "4"}), "a", "")
	x.holds(tree{"a": "4"}.published().with(tree{"sub": "link"}))
	x.must(os.Symlink(outside.dir, x.at(workFolder)))
	_, err = x.open().Replace(before.release(), content, nil)
	x.fails(err, "keeps that name")
	outside.holds(tree{"a": "precious", "b": "precious"})
}

func TestHardLinkedCopyKeepsItsBytes(t *testing.T) {
	x, backup := newFixture(t), newFixture(t)
	x.replace(tree{"a": "1"})
	x.must(errors.Join(os.Mkdir(backup.dir, 0o777), os.Link(x.at("a"), backup.at("a")), os.Link(x.at(manifest.Name), backup.at(manifest.Name))))
	for range 1000 { // until the clock has ticked, and the linked manifest's stamp is trusted
		if x.replace(tree{"a": "1"}).Marked {
			break
		}
	}
	x.update(tree{"a": "2"})
	backup.holds(tree{"a": "1"}.published())
}

func TestMerge(t *testing.T) {
	x := newFixture(t)
	first := tree{"level": "1", "secret": "2", "old": "3", "Case": "4"}.release()
	first.Find("level").Refs = []string{"old", "secret"}
	_, err := x.open().Replace(first, content, []byte("mark"))
	x.must(err)
	changes, err := x.open().Merge(tree{"old": "5", "case/a": "6"}.release(), func(f manifest.File) bool { return f.Path == "secret" }, content, false)
	x.must(err)
	x.changed(changes, "case/a old", "Case secret")
	m, err := manifest.Read(x.at(manifest.Name))
	x.must(err)
	if len(m.Files) != 3 || !reflect.DeepEqual(m.Find("level").Refs, []string{"old"}) || x.open().Mark() != nil {
		t.Errorf("got %+v and the mark %q", m, x.open().Mark())
	}

	other := tree{"new": "7"}.release()
	other.Level = "production"
	_, err = x.open().Merge(other, nil, content, false)
	x.fails(err, "holds a cook of default-development")
	changes, err = x.open().Merge(other, nil, content, true)
	x.must(err)
	x.changed(changes, "new", "case/a level old")
}

func TestContentErrors(t *testing.T) {
	x := newFixture(t)
	lost := errors.New("lost")
	_, err := x.open().Replace(before.release(), func(manifest.File, io.Writer) error { return lost }, nil)
	if !errors.Is(err, lost) || strings.Count(err.Error(), "lost") != len(before) {
		t.Errorf("got %v", err)
	}
	_, err = x.open().Replace(before.release(), func(manifest.File, io.Writer) error { return nil }, nil)
	x.fails(err, "has 0 bytes, not 1")
	if entries, _ := os.ReadDir(filepath.Dir(x.dir)); len(entries) > 0 {
		t.Errorf("a failed first publish left %v", entries)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	x := newFixture(t)
	var writers sync.WaitGroup
	for _, files := range []tree{before, after, before, after} {
		writers.Go(func() {
			for range 10 {
				if _, err := x.open().Replace(files.release(), content, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if x.read()["edit"] == before["edit"] {
		x.holds(before.published())
	} else {
		x.holds(after.published())
	}
}

func TestCollisions(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"hero.glb", "hero.glb", "A and B both cook to hero.glb"},
		{"bg.png", "bg.PNG", "A and B cook to bg.png and bg.PNG"},
		{"\u00c9.png", "e\u0301.png", "one file on Windows or macOS"},
		{"ui", "UI/a/b.png", "A cooks to the file ui, where B needs a folder"},
		{"ui/a/b.png", "ui/a", "B cooks to the file ui/a, where A needs a folder"},
		{"a", "Galley-Manifest.json", "B cooks to Galley-Manifest.json, a name that Galley keeps"},
		{"a", workFolder + "/x", "a name that Galley keeps"},
		{"a", "../b", "B cannot ship"},
	} {
		fixture{TB: t}.fails(Collisions([]manifest.File{{Path: c.a, Asset: "A"}, {Path: c.b, Asset: "B"}}), c.want)
	}
	if err := Collisions(tree{"a": "", "a.b/c": "", "ab/c": "", "ab/d": "", "sub/" + manifest.Name: ""}.release().Files); err != nil {
		t.Error(err)
	}
}
