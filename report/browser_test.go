package report

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/galley/galley/internal/browser"
)

// A tab shows reports.
type tab struct{ *browser.Page }

func newBrowser(t *testing.T) tab { return tab{browser.Open(t)} }

func (b tab) open(data *Data) {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "report.html"))
	if err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(Write(file, data), file.Close()); err != nil {
		b.Fatal(err)
	}
	b.Visit("file://" + file.Name())
}

func (b tab) search(text string) {
	b.Helper()
	b.Press("/")
	b.Type(text)
}
