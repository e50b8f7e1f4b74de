package starlark

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/rules/decl"
)

const projectFile = "PROJECT.galley"

type projectSettings struct {
	decl.Project
	declared bool
}

func declareProject(thread *starlark.Thread, args arguments) (starlark.Value, error) {
	e, _ := thread.Local(evaluationKey).(*evaluation)
	if e == nil || e.settings == nil {
		return nil, errors.New("project() belongs in " + projectFile)
	} else if e.settings.declared {
		return nil, errors.New("project() is called a second time; put all the settings in one call")
	}
	e.settings.declared = true
	c, p := &call{evaluation: e, arguments: args}, &e.settings.Project
	if c.get("levels") != nil {
		if p.Levels = each(c, "levels", c.asWord); p.Levels == nil {
			c.failf("levels", "a project needs at least one level")
		}
	}
	p.Profiles = eachPart(c, "profiles", "profile", readProfile)
	p.Ignore = c.fromRoot("ignore", each(c, "ignore", c.asPattern))
	p.Plugins = c.labels("plugins")
	checkProject(c, p)
	return starlark.None, c.err
}

// asWord returns a name that can be part of a file's name, a select's key and a value of an axis.
func (c *call) asWord(param string, v starlark.Value) string {
	text := c.asText(param, v)
	if text == "" || text[0] == '.' || strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_.+ ", r)
	}) {
		c.failf(param, "expected a name of letters, digits, \"-\", \"_\" and \".\", not %q", text)
	}
	return text
}

func readProfile(c *call) decl.Profile {
	p := decl.Profile{Name: c.asWord("name", c.get("name")), Parent: c.text("parent"), Overlays: each(c, "overlays", c.asPath), Budget: c.size("budget")}
	if c.get("extensions") != nil {
		p.Extensions = new(append([]string{}, c.texts("extensions")...))
	}
	for _, fact := range c.entries("facts") {
		if p.Facts == nil {
			p.Facts = map[string]jsontext.Value{}
		}
		p.Facts[fact.key] = c.asJSON("facts", nil, fact.value)
	}
	return p
}

func checkProject(c *call, p *decl.Project) {
	for i, level := range p.Levels {
		if level == defaultKey {
			c.failf("levels", "%q is the key of a select's fallback, so it cannot be a level", level)
		} else if slices.Contains(p.Levels[:i], level) {
			c.failf("levels", "the level %q is listed twice", level)
		}
	}
	parents := map[string]string{}
	for _, profile := range p.Profiles {
		if _, twice := parents[profile.Name]; twice {
			c.failf("profiles", "the profile %q is declared twice", profile.Name)
		} else if slices.Contains(p.Levels, profile.Name) {
			c.failf("profiles", "%q is both a profile and a level, so a select could not tell them apart", profile.Name)
		} else if profile.Parent != "" && !slices.Contains(p.ProfileNames(), profile.Parent) {
			c.check("profiles", &diag.Error{Message: fmt.Sprintf("the parent %q of the profile %q is not declared", profile.Parent, profile.Name),
				Help: diag.Suggest(profile.Parent, p.ProfileNames(), "the profiles are")})
		}
		parents[profile.Name] = profile.Parent
	}
	for _, profile := range p.Profiles {
		chain := []string{profile.Name}
		for name := profile.Parent; name != "" && len(chain) <= len(parents); name = parents[name] {
			if chain = append(chain, name); name == profile.Name {
				c.failf("profiles", "the profile %q descends from itself: %s", name, strings.Join(chain, " → "))
			}
		}
	}
}
