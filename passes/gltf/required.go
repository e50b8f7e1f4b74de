package gltf

import "bytes"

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
