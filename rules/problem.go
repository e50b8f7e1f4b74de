package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/index"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/rules/decl"
)

// A rulebook is the project's cook rules at one level, with their assets listed.
type rulebook struct {
	cookrule.Problem
	warnings []string
	budgets  []budget // of chunks
}

// includes reports whether an inclusion up to a level, which is empty for none, holds at the book's.
func (b *rulebook) includes(highest string) bool {
	return slices.Index(b.Levels, highest) >= slices.Index(b.Levels, b.Level)
}

// excludes reports whether an exclusion from a level, which is empty for none, holds at the book's.
func (b *rulebook) excludes(lowest string) bool {
	return lowest != "" && slices.Index(b.Levels, lowest) <= slices.Index(b.Levels, b.Level)
}

// rulebook reads the cook rules. Unless static, it runs the commands whose out folders an inclusion lists.
func (t task) rulebook(c *catalog, static bool) (*rulebook, error) {
	levels, err := t.setting(levelsSetting)
	level, levelErr := t.input(levelInput)
	if err = errors.Join(err, levelErr); err != nil {
		return nil, err
	}
	book := &rulebook{Problem: cookrule.Problem{Levels: levels, Level: level, Rules: make([]cookrule.Rule, len(c.Rules))}}
	var errs []error
	trees := map[bool]map[string]expansion{false: {}, true: {}} // by whether they are static
	for i, label := range c.Rules {
		target, err := t.target(label)
		if err != nil {
			return nil, err
		}
		rule := target.CookRule
		includes, excludes := book.includes(rule.Include), book.excludes(rule.Exclude)
		x := expansion{task: t, static: static || !includes, trees: trees[static || !includes]}
		errs = append(errs, at(target.Pos, x.add(rule.Assets)))
		for _, name := range rule.Assets {
			// A tree lists no hidden file or backup, but a reference can still name one.
			if folder, _ := names.Tree(name); excludes && folder != "" {
				x.folders = append(x.folders, folder)
			}
		}
		book.Rules[i] = cookrule.Rule{Label: label, Pos: target.Pos, Include: rule.Include, Exclude: rule.Exclude, Priority: rule.Priority,
			Recursive: rule.Recursive, Chunk: rule.Chunk, Assets: x.assets, Folders: x.folders}
		if rule.LoadedBy != nil && !static && (includes || rule.Chunk != "") {
			soft, warnings, err := t.loadedBy(c, target, false)
			book.Rules[i].Soft, book.warnings, errs = soft, append(book.warnings, warnings...), append(errs, at(target.Pos, err))
		}
		if rule.Exclude != "" {
			book.warnings = append(book.warnings, t.missedTargets(target, x.assets)...)
		}
	}
	for _, label := range c.Chunks {
		target, err := t.target(label)
		if err != nil {
			return nil, err
		}
		_, name := names.SplitLabel(label)
		book.Chunks = append(book.Chunks, cookrule.Chunk{Name: name, Parents: target.Chunk.Parents, Pos: target.Pos})
		if target.Chunk.Budget > 0 {
			book.budgets = append(book.budgets, budget{name, target.Chunk.Budget, target.Pos})
		}
	}
	return book, errors.Join(errs...)
}

// missedTargets warns of an exclusion that globs all the sources of a folder, and so was meant to cover its targets too.
func (t task) missedTargets(target decl.Target, listed []string) (warnings []string) {
	if len(target.CookRule.Globbed) == 0 {
		return nil
	}
	listed = slices.Sorted(slices.Values(listed))
	for _, folder := range target.CookRule.Globbed {
		tree, x := "//"+names.Join(folder, "..."), expansion{task: t, static: true}
		_ = x.add([]string{tree}) // what is wrong there is reported by whatever names it
		missed := slices.DeleteFunc(x.assets, func(asset string) bool { _, found := slices.BinarySearch(listed, asset); return found })
		if slices.ContainsFunc(missed, func(asset string) bool { e, ok, _ := t.entryAt(asset); return ok && e.maker == "" }) {
			continue
		}
		if missed = append(missed, x.folders...); len(missed) > 0 {
			warnings = append(warnings, (&diag.Error{
				Pos:     target.Pos,
				Message: fmt.Sprintf("%s excludes the files of a glob, but no glob matches a target or a generated file, such as %s", target.Label, missed[0]),
				Help:    fmt.Sprintf("write %q in place of the glob", tree),
			}).Error())
		}
	}
	return warnings
}

// computeExclusions indexes what the level's exclusions list. A folder has a final slash.
func computeExclusions(t task, _ string) (graph.Value, error) {
	c, err := t.catalog()
	if err != nil {
		return graph.Value{}, err
	}
	book, err := t.rulebook(c, true)
	if err != nil {
		return graph.Value{}, settle(err)
	}
	listed := map[string][]byte{}
	for _, rule := range book.Rules {
		if book.excludes(rule.Exclude) {
			for _, asset := range rule.Assets {
				listed[asset] = nil
			}
			for _, folder := range rule.Folders {
				listed[folder+"/"] = nil
			}
		}
	}
	return graph.Value{Data: index.Append(nil, listed)}, nil
}

// listedAsExcluded reports whether an exclusion lists an asset, whatever may outrank it.
func (t task) listedAsExcluded(asset string) (bool, error) {
	value, err := t.Get(graph.Key{Kind: exclusionsKind})
	for name := asset; name != ""; name = name[:strings.LastIndexByte(name[:len(name)-1], '/')+1] {
		if _, listed := index.Index(value).Get(name); listed {
			return true, nil
		}
	}
	return false, err
}

// dropped reports whether a soft reference to an asset leads nowhere. That depends on the cook set, which depends on
// cooking whatever holds the reference. So an exclusion is taken to hold unless the last solving found it outranked,
// and the cook goes round again if this one finds otherwise.
func (t task) dropped(asset string) (bool, error) {
	if listed, err := t.listedAsExcluded(asset); !listed {
		return false, err
	}
	config, err := t.readConfig()
	if err != nil {
		return false, err
	}
	admitted, err := t.Get(inputKey(admittedInput + config.String()))
	return !slices.Contains(wire.NewReader(admitted).Strings(), asset), err
}
