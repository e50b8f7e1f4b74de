package starlark

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// A wholeGlob is a glob that takes everything below some folders.
type wholeGlob struct{ folders, files []string }

func glob(c *call) starlark.Value {
	include, exclude := each(c, "include", c.asPattern), each(c, "exclude", c.asPattern)
	allowEmpty := c.flag("allow_empty", false)
	if c.err != nil {
		return nil
	}
	folder := c.folder
	if slices.ContainsFunc(slices.Concat(include, exclude), leavesFolder) {
		folder, include, exclude = "", c.fromRoot("include", include), c.fromRoot("exclude", exclude)
		if c.err != nil {
			return nil
		}
	}
	files, err := c.host.Glob(folder, include, exclude)
	if err != nil {
		c.check("", hostError{err})
		return nil
	}
	if len(files) == 0 && !allowEmpty {
		c.warnings = append(c.warnings, &diag.Error{Pos: position(c.thread.CallFrame(1).Pos),
			Message: fmt.Sprintf("the glob of %s matches no file", brief(c.get("include"))),
			Help:    "check the pattern, whose case matters, or add allow_empty = True"})
	}
	c.noteWhole(folder, include, files)
	list := make([]starlark.Value, len(files))
	for i, file := range files {
		list[i] = starlark.String(c.spell(file))
	}
	return starlark.NewList(list)
}

// spell returns the text that stands for a file in this BUILD file. A file's name may read as a label, a tree or an
// absolute path, or hold a backslash; such text is remembered, so that it means the file when it comes back.
func (c *call) spell(file string) string {
	text, inside := file, true
	if c.folder != "" {
		if inside = names.Under(file, c.folder); inside {
			text = file[len(c.folder)+1:]
		}
	}
	if !inside {
		text = names.Relative(c.folder, file)
	}
	if !strings.ContainsAny(text, `:\`) && !strings.HasSuffix(text, "...") {
		return text
	}
	if text[0] == ':' || text == "..." {
		text = "./" + text
	}
	if c.pkg.literal == nil {
		c.pkg.literal = map[string]string{}
	}
	c.pkg.literal[text] = file
	return text
}

// asPattern returns a glob pattern in doublestar's syntax. A backslash is a slash, unless it escapes a bracket or a brace.
func (c *call) asPattern(param string, v starlark.Value) string {
	text := []byte(names.Normal(c.asText(param, v)))
	for i, b := range text {
		if b == '\\' && (i+1 == len(text) || strings.IndexByte("[]{}", text[i+1]) < 0) {
			text[i] = '/'
		}
	}
	rest, isRooted := strings.CutPrefix(string(text), "//")
	if rest == "" || rest[0] == '/' || !doublestar.ValidatePattern(rest) {
		c.mismatch(param, `a pattern such as "props/**/*.glb"`, v)
	}
	if rest == "..." || strings.HasSuffix(rest, "/...") { // as a cook rule names a whole folder
		rest = strings.TrimSuffix(rest, "...") + "**"
	} else if strings.HasSuffix(rest, "/") {
		rest += "**"
	}
	if isRooted {
		return "//" + path.Clean(rest)
	}
	return path.Clean(rest)
}

func climbs(pattern string) bool { return pattern == ".." || strings.HasPrefix(pattern, "../") }

func leavesFolder(pattern string) bool { return strings.HasPrefix(pattern, "//") || climbs(pattern) }

// fromRoot rewrites patterns of this folder as patterns of the root.
func (c *call) fromRoot(param string, patterns []string) []string {
	var folder strings.Builder
	for _, r := range c.folder {
		if strings.ContainsRune(`*?[]{}\`, r) {
			folder.WriteByte('\\')
		}
		folder.WriteRune(r)
	}
	for i, pattern := range patterns {
		whole, isRooted := strings.CutPrefix(pattern, "//")
		if !isRooted {
			whole = path.Join(folder.String(), pattern)
		}
		if climbs(whole) {
			c.failf(param, "%q lies outside the project", pattern)
		}
		patterns[i] = whole
	}
	return patterns
}

func (c *call) noteWhole(folder string, include, files []string) {
	var folders []string
	for _, pattern := range include {
		base, rest := doublestar.SplitPattern(pattern)
		if rest == "**" || rest == "**/*" {
			top, _ := names.Path(folder, base) // a pattern that leaves the project was refused
			folders = append(folders, top)
		}
	}
	if folders != nil && len(files) > 0 {
		c.pkg.globs = append(c.pkg.globs, wholeGlob{folders, files})
	}
}

// globbed returns the folders of each whole glob so far whose files are all among assets.
func (b *packageBuilder) globbed(assets []string) []string {
	if len(b.globs) == 0 {
		return nil
	}
	listed := make(map[string]bool, len(assets))
	for _, name := range assets {
		listed[name] = true
	}
	var folders []string
	for _, g := range b.globs {
		if !slices.ContainsFunc(g.files, func(file string) bool { return !listed[file] }) {
			folders = append(folders, g.folders...)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
