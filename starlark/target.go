package starlark

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/rules/decl"
)

// A packageBuilder collects what a BUILD file declares.
type packageBuilder struct {
	targets  []decl.Target
	declared map[string]int    // by label: an index into targets
	literal  map[string]string // text that glob returned, and the file that it stands for, where Resolve would differ
	globs    []wholeGlob
	scripts  *scripts
	unsealed []unsealed
}

func (c *call) declare(fill func(*call, *decl.Target)) {
	if _, chosen := c.values[0].(*selection); chosen {
		c.failf("name", "a name cannot be a select")
		return
	}
	name := names.Normal(c.text("name"))
	if name == "" || name[0] == ':' || strings.ContainsFunc(name, unicode.IsControl) ||
		strings.ContainsAny(name, "./") && slices.ContainsFunc(strings.Split(name, "/"), func(s string) bool { return s == "" || s == "." || s == ".." }) {
		c.mismatch("name", `a name such as "props"`, c.values[0])
	}
	b := c.pkg
	target := decl.Target{Label: names.Label(c.folder, name), Pos: position(c.thread.CallFrame(c.thread.CallStackDepth() - 1).Pos)}
	if i, twice := b.declared[target.Label]; twice {
		c.check("name", &diag.Error{Message: fmt.Sprintf("%s is already declared at %s", target.Label, b.targets[i].Pos.Short()),
			Help: "give one of them another name"})
	}
	b.declared[target.Label] = len(b.targets)
	b.targets = append(b.targets, target)
	fill(c, &b.targets[len(b.targets)-1])
}

func (c *call) refs() decl.Refs { return decl.Refs{Hard: c.names("refs"), Soft: c.names("soft_refs")} }

func declareAssets(c *call, t *decl.Target) {
	t.Assets = &decl.Assets{Srcs: each(c, "srcs", c.asAsset), Pipeline: c.pipeline("pipeline"), Refs: c.refs()}
}

// asAsset is asName for what must name files, which the root folder does not.
func (c *call) asAsset(param string, v starlark.Value) string {
	name := c.asName(param, v)
	if name == "" {
		c.mismatch(param, `a file, a label, or "//..." for everything`, v)
	}
	return name
}

func declareAsset(c *call, t *decl.Target) {
	t.Asset = &decl.Asset{Src: c.file("src"), Out: c.asPath("out", c.required("out")), Pipeline: c.pipeline("pipeline"), Refs: c.refs()}
}

// required is get for an argument that a select must not leave out.
func (c *call) required(param string) starlark.Value {
	if v := c.get(param); v != nil {
		return v
	}
	return starlark.None
}

func declareAtlas(c *call, t *decl.Target) {
	t.Atlas = &decl.Atlas{Srcs: each(c, "srcs", c.asAsset), Padding: c.integer("padding", 2, 0), MaxSize: c.integer("max_size", 4096, 1),
		StripPrefix: names.Normal(strings.ReplaceAll(c.text("strip_prefix"), `\`, "/"))}
}
