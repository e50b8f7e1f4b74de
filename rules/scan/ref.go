package scan

// A Ref is one mention of an asset in a file.
type Ref struct {
	Target string // a name, in the sense of package names
	Soft   bool
	// Ingredient marks a target that is never a root of the cook set, as a model's buffer is.
	Ingredient bool
	// Start and End are the bytes that spell the target. They are equal where the text cannot be rewritten.
	Start, End int
}

// A Link says where the target of a reference went.
type Link struct {
	Path    string // the cooked path from the output folder
	Dropped bool   // the target does not ship
}
