package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/rules"
)

// storeResult is what the cache commands print with --json.
type storeResult struct {
	Folder string `json:"folder"`
	cache.Stats
	Limit   int64 `json:"limit"`
	Freed   int64 `json:"freed"`
	Damaged int   `json:"damaged"`
}

func (a *app) cacheCommand() *cobra.Command {
	command := &cobra.Command{Use: "cache", Short: "Look at the store, check it or shrink it", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("galley cache takes stats, verify or gc") }}
	var size string
	gc := a.storeCommand("gc", "Remove what was used longest ago, until the store is under its cap", func(store *cache.Store, r *storeResult) (err error) {
		limit := r.Limit
		if size != "" {
			if limit, err = diag.ParseSize(size); err != nil {
				return rules.Usage(err)
			}
		}
		return store.Collect(limit)
	})
	gc.Flags().StringVar(&size, "size", "", "shrink to this `size`, such as 500MB or 0, instead of the cap")
	command.AddCommand(gc,
		a.storeCommand("stats", "Print where the store is and how much it holds", func(*cache.Store, *storeResult) error { return nil }),
		a.storeCommand("verify", "Read all of the store, and remove what is damaged", func(store *cache.Store, r *storeResult) (err error) {
			r.Damaged, err = store.Verify()
			return err
		}))
	return command
}

// storeCommand returns a command that does something to the store, and then describes it.
func (a *app) storeCommand(name, short string, do func(*cache.Store, *storeResult) error) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) (err error) {
		var r storeResult
		if r.Folder, err = a.storeFolder(); err != nil {
			return err
		}
		if r.Limit, err = cache.Limit(); err != nil {
			return err
		}
		store := cache.Open(r.Folder)
		defer func() { err = errors.Join(err, store.Close()) }()
		before, err := store.Stats()
		if err = errors.Join(err, do(store, &r)); err == nil {
			r.Stats, err = store.Stats()
		}
		if err != nil {
			return err
		}
		r.Freed = max(before.Bytes-r.Bytes, 0)
		if err := a.printStore(r); err != nil || r.Damaged == 0 {
			return err
		}
		return fmt.Errorf("the store had %s, now removed; the next cook makes again what it needs", count(r.Damaged, "damaged record"))
	}}
}

func (a *app) printStore(r storeResult) error {
	if a.json {
		return printJSON(a.stdout, r)
	}
	line := fmt.Sprintf("%s: %s of at most %s; %s and %s in %s", r.Folder, diag.Size(r.Bytes), diag.Size(r.Limit),
		count(r.Results, "result"), count(r.Blobs, "blob"), count(r.Packs, "pack"))
	if r.Freed > 0 {
		line += "; " + diag.Size(r.Freed) + " freed"
	}
	return a.printLines([]string{line})
}
