package publish

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/galley/galley/manifest"
)

func filler(version int) func(int) string {
	return func(i int) string { return fmt.Sprint(version, i) + strings.Repeat("x", 1000+i%7000) }
}

func BenchmarkFirstPublishOf10000(b *testing.B) {
	x, release := newFixture(b), many(10_000, filler(0)).release()
	for b.Loop() {
		_, err := x.open().Replace(release, content, nil)
		x.must(err)
		b.StopTimer()
		x.must(os.Rename(x.dir, b.TempDir()+"/old"))
		b.StartTimer()
	}
}

// alternate times updates that go back and forth between two versions, each in a Folder that has been checked.
func alternate(b *testing.B, x fixture, versions ...[]manifest.File) {
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		f := x.open()
		f.Check(nil, true)
		b.StartTimer()
		_, err := f.Update(versions[i%2], content, []byte("mark"))
		x.must(err)
	}
}

func BenchmarkUpdate1000Of10000(b *testing.B) {
	x := newFixture(b)
	x.replace(many(10_000, filler(0)))
	alternate(b, x, many(1000, filler(1)).release().Files, many(1000, filler(2)).release().Files)
}

func BenchmarkOf100000(b *testing.B) {
	x, files := newFixture(b), many(100_000, func(i int) string { return fmt.Sprint(i) })
	x.replace(files)
	one := func(text string) []manifest.File { return tree{"d0500/f050000.bin": text}.release().Files }
	b.Run("no-op", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			x.update(nil)
		}
	})
	b.Run("patch", func(b *testing.B) { alternate(b, x, one("a"), one("b")) })
	b.Run("splice", func(b *testing.B) { alternate(b, x, one("a"), one("a longer text")) })
	b.Run("replace", func(b *testing.B) {
		release := files.release()
		for b.Loop() {
			_, err := x.open().Replace(release, content, nil)
			x.must(err)
		}
	})
}
