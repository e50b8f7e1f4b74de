package starlark

import (
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules/decl"
)

func declarePipeline(c *call, t *decl.Target) {
	t.Pipeline = &decl.Pipeline{Steps: c.stepList("passes"), Phases: c.phases(), Plugins: c.labels("plugins")}
}

func declarePlugin(c *call, t *decl.Target) {
	t.Plugin = &decl.Plugin{Steps: c.stepList("steps"), Phases: c.phases(), Systems: c.systems(t), Requires: c.labels("requires")}
}

func (c *call) pipeline(param string) decl.Pipeline {
	steps := c.stepList(param)
	return decl.Pipeline{Steps: steps, Empty: len(steps) == 0 && c.get(param) != nil}
}

// stepList reads pipeline text, a label, a step(), or a list of those.
func (c *call) stepList(param string) []decl.Step {
	return slices.Concat(each(c, param, func(param string, v starlark.Value) []decl.Step {
		if _, text := v.(starlark.String); text {
			return c.asSteps(param, v)
		}
		return within(c, param, "step", v, readStep)
	})...)
}

func (c *call) asSteps(param string, v starlark.Value) []decl.Step {
	steps, err := passes.Parse(c.asText(param, v))
	c.check(param, err)
	for i, step := range steps {
		if strings.HasPrefix(step.Pass, ":") || strings.HasPrefix(step.Pass, "//") {
			steps[i].Pass = c.asLabel(param, starlark.String(step.Pass))
		}
	}
	return steps
}

func readStep(c *call) []decl.Step {
	steps := c.asSteps("pass", c.required("pass"))
	if len(steps) != 1 {
		c.mismatch("pass", "the name or label of one pass", c.required("pass"))
		return nil
	}
	step := &steps[0]
	step.Order = c.order()
	for _, pair := range c.others {
		name := string(pair[0].(starlark.String))
		v := c.plain(name, pair[1])
		if v == nil {
			continue
		}
		// A keyword cannot hold a hyphen, which the options of passes written in Go do.
		option := name
		if !strings.HasPrefix(step.Pass, "//") {
			option = strings.ReplaceAll(name, "_", "-")
		}
		if _, twice := step.Options[option]; twice {
			c.failf(name, "the option is given twice")
		} else if step.Options == nil {
			step.Options = map[string]string{}
		}
		step.Options[option] = c.asOption(name, v)
	}
	return steps
}

func (c *call) order() decl.Order {
	o := decl.Order{Name: c.text("name"), Phase: c.text("phase"), After: c.texts("after"), Before: c.texts("before")}
	// A step that has no name answers to its pass, which may be a label.
	for _, list := range [][]string{o.After, o.Before} {
		for i, name := range list {
			if strings.HasPrefix(name, ":") {
				list[i] = c.asLabel("", starlark.String(name))
			}
		}
	}
	return o
}

// asOption spells a value as pipeline text would: a list as "a;b", and a dict as "key:value;key:value".
func (c *call) asOption(param string, v starlark.Value) string {
	item := func(v starlark.Value, separators string) string {
		text := c.asScalar(param, v)
		if strings.ContainsAny(text, separators) {
			c.failf(param, "the item %q holds a separator (%s), so it would be read as two", text, separators)
		}
		return text
	}
	var items []string
	switch v := v.(type) {
	case *starlark.Dict:
		for key, value := range v.Entries() {
			if value = c.plain(param, value); value != nil {
				items = append(items, item(key, ":;")+":"+item(value, ";"))
			}
		}
	case *starlark.List, starlark.Tuple:
		for _, value := range c.flatten(param, nil, v, 0) {
			items = append(items, item(value, ";"))
		}
	default:
		return c.asScalar(param, v)
	}
	return strings.Join(items, ";")
}

func (c *call) asScalar(param string, v starlark.Value) string {
	switch v := v.(type) {
	case starlark.Bool:
		return strconv.FormatBool(bool(v))
	case starlark.Float:
		return strconv.FormatFloat(float64(v), 'g', -1, 64)
	case starlark.Int, starlark.String:
		return c.asArgument(param, v)
	}
	c.mismatch(param, "a string, a number, True or False", v)
	return ""
}

func (c *call) phases() []decl.Phase {
	return eachPart(c, "phases", "phase", func(c *call) decl.Phase {
		phase := decl.Phase{Name: c.text("name"), Kind: c.text("kind"), After: c.texts("after"), Before: c.texts("before")}
		if phase.Name == "" {
			c.failf("name", "a phase needs a name")
		} else if phase.Kind != "" && phase.Kind != "step" && phase.Kind != "frame" {
			c.failf("kind", `expected "step" or "frame", not %q`, phase.Kind)
		}
		return phase
	})
}
