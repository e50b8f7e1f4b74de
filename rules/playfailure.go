package rules

import (
	"errors"
	"fmt"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/headless"
	"github.com/galley/galley/internal/diag"
)

// explain words the failure of a run, with what the cook knows about it.
func (p *player) explain(err error) error {
	failure, ok := errors.AsType[*headless.Failure](err)
	if !ok || retryable(err) || p.task.ctx.Err() != nil {
		return err
	}
	problem := &diag.Error{Message: failure.Err.Error()}
	if worded, ok := errors.AsType[*diag.Error](failure.Err); ok {
		*problem = *worded
	}
	var details []string
	if missing, ok := errors.AsType[*headless.MissingError](err); ok {
		why, help, err := p.whyMissing(missing.Path)
		if err != nil {
			return err
		}
		details, problem.Help = []string{why}, help
	} else if memory, ok := errors.AsType[*headless.MemoryError](err); ok {
		for _, a := range memory.Largest {
			details = append(details, fmt.Sprintf("%s holds %d bytes", a.Path, a.Bytes))
		}
		problem.Help = "unload or shrink some of these, or raise max_memory"
	}
	switch {
	case failure.System != "" && problem.Pos.File != "":
		details = append(details, fmt.Sprintf("in the system %q, at %s", failure.System, problem.Pos))
	case failure.System != "":
		details = append(details, fmt.Sprintf("in the system %q", failure.System))
	case failure.Frame == 0:
		details = append(details, "while its world was loaded")
	default:
		details = append(details, "while "+p.declared.Record+" was played")
	}
	target, _ := p.task.target(p.Label)
	return &diag.Error{Pos: target.Pos, Message: fmt.Sprintf("%s failed in frame %d: %s", p.Label, failure.Frame, problem.Message),
		Details: append(details, problem.Details...), Help: problem.Help}
}

// whyMissing says whether what would cook to a path does not exist, was not reached, or was excluded.
func (p *player) whyMissing(path string) (why, help string, err error) {
	t := p.task
	tr, err := t.tracer(p.solved.catalog)
	if err != nil {
		return "", "", err
	}
	asset, err := tr.behind(path)
	if err != nil {
		return "", "", err
	}
	verdict, rule := p.solved.Verdict(asset)
	switch {
	case asset != "" && verdict == cookrule.Excluded:
		return fmt.Sprintf("%s is excluded from %s by %s", asset, t.config.Level, rule),
			"keep the game from asking for it at this level, or change the rule", nil
	case asset != "" && verdict != cookrule.Included:
		record := p.declared.Record
		if help = "list it in a cook_rule's assets, or reference it from something that ships"; record != "" {
			help += fmt.Sprintf("; loaded_by(%q) lists all that the record asks for", "//"+record)
		}
		return fmt.Sprintf("%s was not reached by any rule in %s", asset, t.config.Level), help, nil
	}
	paths := make([]string, len(p.release.Files))
	for i, f := range p.release.Files {
		paths[i] = f.Path
	}
	if help = diag.DidYouMean(path, paths); plainPath(path) {
		if cooked, err := t.cookedPath(path); err == nil && cooked != path {
			help = fmt.Sprintf("the source %s cooks to %s; ask for that", path, cooked)
		}
	}
	return "it does not exist: no asset cooks to that path", help, nil
}
