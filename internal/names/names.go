// Package names gives every file and target of a project one spelling.
//
// A name is a path from the root ("props/gate.gltf": slashes, no dots, Unicode NFC), a label ("//town:harbour",
// "//:game"), or a tree ("//debug/...", "//..."). Only labels and trees start with "//". The root folder is "".
package names

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Resolve turns what a user wrote in the given folder (":name", "//dir:name", "//dir/...", "//path" or a relative
// path) into a name.
func Resolve(folder, text string) (string, error) {
	if target, ok := strings.CutPrefix(text, ":"); ok {
		return Label(folder, Normal(target)), nil
	}
	text = strings.ReplaceAll(text, `\`, "/")
	if rest, rooted := strings.CutPrefix(text, "//"); rooted {
		if dir, target, ok := strings.Cut(rest, ":"); ok {
			dir, err := join("", dir)
			return Label(dir, Normal(target)), err
		}
		folder, text = "", rest
	}
	if text == "..." || strings.HasSuffix(text, "/...") {
		dir, err := join(folder, strings.TrimSuffix(text, "..."))
		return "//" + path.Join(dir, "..."), err
	}
	return Path(folder, text)
}

// Path turns a relative file reference, found in a file of the given folder, into a name. It takes backslashes as
// slashes, and refuses what is absolute or leaves the project.
func Path(folder, text string) (string, error) {
	if text == "" {
		return "", errors.New("the path is empty")
	}
	return join(folder, strings.ReplaceAll(text, `\`, "/"))
}

func join(folder, text string) (string, error) {
	if strings.HasPrefix(text, "/") || len(text) > 2 && text[1] == ':' && text[2] == '/' {
		return "", fmt.Errorf("%q is an absolute path; write it relative to the file that names it", text)
	}
	joined := path.Join(folder, Normal(text))
	switch {
	case joined == ".":
		return "", nil
	case joined == ".." || strings.HasPrefix(joined, "../"):
		return "", fmt.Errorf("%q lies outside the project; move the file into it", text)
	}
	return joined, nil
}

// Normal returns text in Unicode NFC, the form of all names.
func Normal(text string) string { return norm.NFC.String(text) }

// Label returns the label of a target that the BUILD file of a folder declares.
func Label(folder, target string) string { return "//" + folder + ":" + target }

// IsLabel reports whether name is a label.
func IsLabel(name string) bool { return strings.HasPrefix(name, "//") && strings.Contains(name, ":") }

// SplitLabel returns the folder and target of a label.
func SplitLabel(label string) (folder, target string) {
	folder, target, _ = strings.Cut(strings.TrimPrefix(label, "//"), ":")
	return folder, target
}

// Tree returns the folder that a tree names, and whether name is a tree.
func Tree(name string) (folder string, ok bool) {
	if !strings.HasPrefix(name, "//") || IsLabel(name) {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimSuffix(name[2:], "..."), "/"), true
}

// Split returns the folder of a path and its last element.
func Split(name string) (folder, base string) {
	i := strings.LastIndexByte(name, '/')
	return name[:max(i, 0)], name[i+1:]
}

// Folder returns the folder that holds a path, or that declares a label.
func Folder(name string) string {
	if IsLabel(name) {
		folder, _ := SplitLabel(name)
		return folder
	}
	folder, _ := Split(name)
	return folder
}

// Join returns the path of an entry of a folder.
func Join(folder, base string) string {
	if folder == "" {
		return base
	}
	return folder + "/" + base
}

// Under reports whether the path is the folder or lies below it.
func Under(name, folder string) bool {
	return folder == "" || strings.HasPrefix(name, folder) && (len(name) == len(folder) || name[len(folder)] == '/')
}

// Relative returns how a file in the given folder spells the path.
func Relative(folder, name string) string {
	up := ""
	for !Under(name, folder) {
		folder, _ = Split(folder)
		up += "../"
	}
	return path.Clean(up + strings.TrimPrefix(name[len(folder):], "/"))
}

// Ext returns the extension of a path in lower case, with its dot.
func Ext(name string) string { return strings.ToLower(path.Ext(name)) }
