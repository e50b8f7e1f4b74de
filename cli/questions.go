package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/rules"
)

// view hands a request's cook set to look. Servers that gave trouble are left out of this run's later requests, so that
// they cost one warning and one delay.
func (a *app) view(ctx context.Context, engine *rules.Engine, request rules.Request, look func(*rules.View) error) error {
	progress := a.newProgress()
	request.Observer, request.Remote = progress, a.remote
	notices, err := engine.Inspect(ctx, request, look)
	progress.finish()
	if a.printWarnings(notices); len(notices) > 0 {
		a.remote = remote.Settings{}
	}
	return err
}

// ask puts a question about some typed assets to the whole cook set. Questions are often asked because a cook fails,
// so that does not stop the answer.
func (a *app) ask(command *cobra.Command, typed []string, answer func(view *rules.View, assets []string) error) error {
	request, err := a.request(typed)
	if err != nil {
		return err
	}
	var failure error
	if err := a.inspect(command, nil, func(view *rules.View) error {
		var assets []string
		for _, name := range request.Targets {
			found, err := view.Resolve(name)
			if assets = append(assets, found...); err != nil {
				return err
			}
		}
		failure = view.Err
		return answer(view, assets)
	}); err != nil {
		return err
	}
	a.warnIncomplete(failure)
	return nil
}

func (a *app) warnIncomplete(failure error) {
	if problems := errorTexts(failure); problems != nil {
		a.printWarnings([]string{"a cook would fail with " + count(len(problems), "error") + ", so the answer may be incomplete"})
	}
}

// listUnused prints the unused assets, or those of them that some targets name. People delete what it lists, so it
// gives no answer from a cook set that is incomplete.
func (a *app) listUnused(command *cobra.Command, targets []string) error {
	var unused []string
	if err := a.ask(command, targets, func(view *rules.View, among []string) (err error) {
		if view.Err != nil {
			return view.Err
		}
		if unused, err = view.Unused(); len(targets) > 0 {
			slices.Sort(among)
			unused = slices.DeleteFunc(unused, func(asset string) bool { _, found := slices.BinarySearch(among, asset); return !found })
		}
		return err
	}); err != nil {
		return err
	}
	if a.json {
		return printJSON(a.stdout, map[string][]string{"unused": unused})
	}
	return a.printLines(unused)
}

// listUsers prints the shipped assets that reference or embed an asset.
func (a *app) listUsers(command *cobra.Command, typed string) error {
	var uses []graphEdge
	if err := a.ask(command, []string{typed}, func(view *rules.View, assets []string) error {
		uses = nil
		for _, asset := range assets {
			for _, use := range view.Set.Users(asset) {
				uses = append(uses, graphEdge{use.User, asset, use.Kind.String(), use.Via})
			}
		}
		return nil
	}); err != nil {
		return err
	}
	users := make([]string, len(uses))
	for i, use := range uses {
		users[i] = use.From
	}
	slices.Sort(users)
	if users = slices.Compact(users); !a.json {
		return a.printLines(users)
	}
	return printJSON(a.stdout, struct {
		Users []string    `json:"users"`
		Edges []graphEdge `json:"edges"`
	}{users, uses})
}
