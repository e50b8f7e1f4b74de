package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	files, err := content()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", name))
		if err != nil || !bytes.Equal(got, want) && !samePicture(got, want) {
			t.Errorf("%s is not what the generator makes (%v): run go generate ./examples/town/...", name, err)
		}
	}
}

// samePicture allows for releases of Go that compress differently.
func samePicture(a, b []byte) bool {
	first, err := png.Decode(bytes.NewReader(a))
	second, _ := png.Decode(bytes.NewReader(b))
	return err == nil && reflect.DeepEqual(first, second)
}
