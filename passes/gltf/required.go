package gltf

import (
	"bytes"

	"github.com/galley/galley/passes/world"
)

// Required returns the extensions that a .gltf or .glb file requires. A file that cannot be read has none.
func Required(data []byte) []string {
	const member = "extensionsRequired"
	if !bytes.Contains(data, []byte(member)) {
		return nil
	}
	c, _ := open("", data)
	var list []string
	for _, name := range c.document.Get(member).Elements() {
		list = append(list, name.Text())
	}
	return list
}

// Mentioning returns the world of a file's JSON, without its data, if that JSON holds some text. For any other file, and
// for one that cannot be read, it returns nil.
func Mentioning(data []byte, text string) *world.World {
	document := data
	if bytes.HasPrefix(data, []byte(magic)) {
		document, _ = new(container).readChunks(data)
	}
	if !bytes.Contains(document, []byte(text)) {
		return nil
	}
	c, _ := open("", data)
	w, err := world.FromDocument(c.document)
	if err != nil {
		return nil
	}
	return w
}
