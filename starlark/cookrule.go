package starlark

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/rules/decl"
)

func declareCookRule(c *call, t *decl.Target) {
	r := &decl.CookRule{Priority: c.integer("priority", 1, math.MinInt32), Recursive: c.flag("recursive", true)}
	t.CookRule = r
	if v := c.get("chunk"); v != nil {
		r.Chunk = c.asChunk("chunk", v)
	}
	for _, item := range c.items("assets") {
		if _, isPart := item.(*part); isPart {
			r.LoadedBy = append(r.LoadedBy, within(c, "assets", "loaded_by", item, func(c *call) string { return c.file("record") }))
		} else {
			r.Assets = append(r.Assets, c.asAsset("assets", item))
		}
	}
	if r.Include, r.Exclude = c.levels(); r.Exclude != "" {
		r.Globbed = c.pkg.globbed(r.Assets)
	}
}

// levels reads the argument rule: a constant, its name, or a rule().
func (c *call) levels() (include, exclude string) {
	v := c.get("rule")
	if v == nil {
		return "", ""
	}
	project, err := c.askProject()
	if !c.check("rule", err) {
		return "", ""
	}
	switch v := v.(type) {
	case presetValue:
		include, exclude = v.Levels(project.Levels)
	case starlark.String:
		preset, ok := cookrule.FindPreset(string(v))
		if !ok {
			var known []string
			for _, preset := range cookrule.Presets() {
				known = append(known, preset.Unreal)
			}
			c.check("rule", &diag.Error{Message: "there is no rule " + v.String(), Help: diag.Suggest(string(v), known, "the rules are")})
		}
		include, exclude = preset.Levels(project.Levels)
	default:
		both := within(c, "rule", "rule", v, func(c *call) [2]string {
			return [2]string{c.level("include", project), c.level("exclude", project)}
		})
		include, exclude = both[0], both[1]
	}
	if include != "" && exclude != "" && slices.Index(project.Levels, include) >= slices.Index(project.Levels, exclude) {
		c.check("rule", &diag.Error{Message: fmt.Sprintf("the inclusion at %s must lie below the exclusion at %s", include, exclude),
			Help: "an inclusion also holds at every lower level, and an exclusion at every higher one; the levels are " + strings.Join(project.Levels, ", ")})
	}
	return include, exclude
}

func (c *call) level(param string, project *decl.Project) string {
	level := c.text(param)
	if c.get(param) != nil && !slices.Contains(project.Levels, level) {
		c.check(param, &diag.Error{Message: fmt.Sprintf("there is no level %q", level), Help: diag.Suggest(level, project.Levels, "the levels are")})
	}
	return level
}

// asChunk returns a chunk's bare name, given that or its label.
func (c *call) asChunk(param string, v starlark.Value) string {
	text := c.asText(param, v)
	return c.asWord(param, starlark.String(names.Normal(text[strings.LastIndexByte(text, ':')+1:])))
}

func declareChunk(c *call, t *decl.Target) {
	t.Chunk = &decl.Chunk{Parents: each(c, "parent", c.asChunk), Budget: c.size("budget")}
	switch main := c.asWord("name", c.get("name")) == cookrule.MainChunk; {
	case main && t.Chunk.Parents != nil:
		c.failf("parent", "every chunk descends from %q, so that one has no parent", cookrule.MainChunk)
	case !main && t.Chunk.Parents == nil:
		t.Chunk.Parents = []string{cookrule.MainChunk}
	}
}
