package passes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/rules/decl"
)

// Parse reads pipeline text, such as "prune, resize-textures{max=512}". Labels are left as they were written. Blank
// text is the empty pipeline.
func Parse(text string) ([]decl.Step, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var steps []decl.Step
	for rest, more := text, true; more; {
		var step decl.Step
		var err error
		if step, rest, more, err = parseItem(rest); err != nil {
			return nil, fmt.Errorf("item %d of the pipeline %q %w", len(steps)+1, text, err)
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func parseItem(text string) (step decl.Step, rest string, more bool, err error) {
	end := strings.IndexAny(text, ",{}")
	if end < 0 {
		end = len(text)
	}
	step.Pass, rest = strings.TrimSpace(text[:end]), text[end:]
	if step.Pass == "" {
		return step, "", false, errors.New("has no name")
	}
	if block, ok := strings.CutPrefix(rest, "{"); ok {
		if block, rest, ok = strings.Cut(block, "}"); !ok {
			return step, "", false, errors.New(`has no "}" after its options`)
		}
		if step.Options, err = parseOptions(block); err != nil {
			return step, "", false, err
		}
	}
	rest = strings.TrimSpace(rest)
	if rest, more = strings.CutPrefix(rest, ","); !more && rest != "" {
		return step, "", false, fmt.Errorf("is followed by %q, where a comma should be", rest)
	}
	return step, rest, more, nil
}

func parseOptions(block string) (map[string]string, error) {
	if strings.TrimSpace(block) == "" {
		return nil, nil
	}
	options := map[string]string{}
	key := ""
	for piece := range strings.SplitSeq(block, ",") {
		name, value, starts := strings.Cut(piece, "=")
		if !starts && key == "" {
			return nil, fmt.Errorf("has the option %q with no value; write key=value", strings.TrimSpace(piece))
		}
		if !starts {
			options[key] += "," + piece
			continue
		}
		if key = strings.TrimSpace(name); key == "" {
			return nil, errors.New("has an option with no name")
		}
		if _, twice := options[key]; twice {
			return nil, fmt.Errorf("gives the option %q twice", key)
		}
		options[key] = value
	}
	for key, value := range options {
		options[key] = strings.TrimSpace(value)
	}
	return options, nil
}

// spellable reports whether a value can be printed so that it is read back, and a reader does not misread it.
func spellable(value string) bool {
	_, tail, _ := strings.Cut(value, ",")
	return !strings.ContainsAny(value, "{}") && !strings.Contains(tail, "=") && !strings.HasSuffix(value, ",") &&
		value == strings.TrimSpace(value)
}

// Print returns the canonical text of steps, which Parse reads back. It refuses an option that text cannot spell.
func Print(steps []decl.Step) (string, error) {
	items := make([]string, len(steps))
	for i, step := range steps {
		for _, key := range slices.Sorted(maps.Keys(step.Options)) {
			if value := step.Options[key]; !spellable(value) {
				return "", fmt.Errorf("the option %q of %s cannot be %q, which pipeline text cannot spell", key, step.Pass, value)
			}
		}
		items[i] = printItem(step)
	}
	return strings.Join(items, ", "), nil
}

func printItem(step decl.Step) string {
	if len(step.Options) == 0 {
		return step.Pass
	}
	pairs := slices.Sorted(maps.Keys(step.Options))
	for i, key := range pairs {
		pairs[i] = key + "=" + step.Options[key]
	}
	return step.Pass + "{" + strings.Join(pairs, ",") + "}"
}
