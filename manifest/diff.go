package manifest

// A Change is one path that differs between two manifests. A size is 0 on the side that lacks the file.
type Change struct {
	Path    string `json:"path"`
	OldSize int64  `json:"old_size"`
	NewSize int64  `json:"new_size"`
}

// A Difference lists, by path, what turns one manifest's files into another's.
type Difference struct {
	Added   []Change `json:"added"`
	Removed []Change `json:"removed"`
	Changed []Change `json:"changed"`
	Same    int      `json:"same"`
	OldSize int64    `json:"old_size"`
	NewSize int64    `json:"new_size"`
}

// Diff compares the content of the files of two manifests.
func Diff(before, after *Manifest) Difference {
	d := Difference{Added: []Change{}, Removed: []Change{}, Changed: []Change{}, OldSize: before.Size(), NewSize: after.Size()}
	a, b := before.Files, after.Files
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Path < b[0].Path:
			d.Removed, a = append(d.Removed, Change{Path: a[0].Path, OldSize: a[0].Size}), a[1:]
		case len(a) == 0 || b[0].Path < a[0].Path:
			d.Added, b = append(d.Added, Change{Path: b[0].Path, NewSize: b[0].Size}), b[1:]
		case a[0].SameContent(&b[0]):
			d.Same, a, b = d.Same+1, a[1:], b[1:]
		default:
			d.Changed, a, b = append(d.Changed, Change{a[0].Path, a[0].Size, b[0].Size}), a[1:], b[1:]
		}
	}
	return d
}
