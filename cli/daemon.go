package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/galley/galley/daemon"
	"github.com/galley/galley/rules"
)

const defaultIdle = 3 * time.Hour

func (a *app) daemonCommand() *cobra.Command {
	var idle time.Duration
	sub := func(use, short string, run func(ctx context.Context, root string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			root, err := rules.FindRoot(a.dir)
			if err != nil {
				return err
			} else if idle <= 0 {
				return usagef("--idle is %s; it must be more than nothing", idle)
			}
			return run(command.Context(), root)
		}}
	}
	start := sub("start", "Start the project's daemon in the background", func(ctx context.Context, root string) error {
		return a.printDaemon(startDaemon(ctx, root, idle))
	})
	run := sub("run", "Be the project's daemon, in the foreground", func(ctx context.Context, root string) error {
		return a.beDaemon(ctx, root, idle)
	})
	for _, command := range []*cobra.Command{start, run} {
		command.Flags().DurationVar(&idle, "idle", defaultIdle, "exit after this `long` without a cook")
	}
	command := &cobra.Command{
		Use: "daemon", Short: "Keep the engine running, so that a cook looks only at what changed", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say what to do: galley daemon start, stop or status")
		},
	}
	command.AddCommand(start, run,
		sub("stop", "Stop the project's daemon, if it has one", func(_ context.Context, root string) error {
			if err := daemon.Stop(root); err != nil && !errors.Is(err, daemon.ErrUnavailable) {
				return err
			}
			return a.printDaemon(daemon.Status{}, nil)
		}),
		sub("status", "Say whether the project has a daemon; exit with 1 if not", func(_ context.Context, root string) error {
			status, err := daemon.Ask(root)
			if !errors.Is(err, daemon.ErrUnavailable) {
				return a.printDaemon(status, err)
			} else if err := a.printDaemon(status, nil); err != nil {
				return err
			}
			return exitStatus(exitFailed)
		}))
	return command
}

func startDaemon(ctx context.Context, root string, idle time.Duration) (daemon.Status, error) {
	return daemon.Start(ctx, root, []string{"daemon", "run", "-C", root, "--idle", idle.String()})
}

func (a *app) beDaemon(ctx context.Context, root string, idle time.Duration) error {
	resident, err := rules.NewResident(root, "")
	if err != nil {
		return err
	}
	defer resident.Close()
	return daemon.Serve(ctx, daemon.Options{Root: root, Version: ownVersion(), Idle: idle, Doubt: resident.Doubt,
		Run: func(ctx context.Context, c daemon.Command) int {
			client := &app{studio: a.studio, stdout: c.Stdout, stderr: c.Stderr, columns: func() int { return c.Columns }, resident: resident}
			return client.execute(ctx, c.Args)
		}})
}

// daemonResult is what the daemon commands print with --json.
type daemonResult struct {
	Running        bool `json:"running"`
	*daemon.Status `json:",inline"`
}

func (a *app) printDaemon(status daemon.Status, err error) error {
	result, lines := daemonResult{}, []string{daemon.ErrUnavailable.Error()}
	if status.PID != 0 {
		result = daemonResult{true, &status}
		lines = []string{fmt.Sprintf("process %d is the daemon of %s; %s so far", status.PID, status.Root, count(status.Cooks, "cook"))}
		if !status.Usable {
			lines = append(lines, "it is another build of Galley or has other proxy settings, so cooks do without it; galley daemon start replaces it")
		}
		if status.Sweeping != "" {
			lines = append(lines, "each cook looks at every file: "+status.Sweeping)
		}
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(a.stdout, result)
	}
	return a.printLines(lines)
}

// delegate hands this run to the project's daemon, and reports whether that has done it.
func (a *app) delegate(ctx context.Context) (done bool, err error) {
	mode := os.Getenv("GALLEY_DAEMON")
	if mode != "" && mode != "off" && mode != "start" {
		return true, usagef("GALLEY_DAEMON is %q; it may be off or start", mode)
	}
	// A trace may be written to a descriptor that only this process has.
	root, err := rules.FindRoot(a.dir)
	if err != nil || mode == "off" || a.resident != nil || a.noCache || a.trace != "" {
		return false, nil
	}
	if mode == "start" {
		if _, err := startDaemon(ctx, root, defaultIdle); err != nil && ctx.Err() == nil {
			a.printWarnings([]string{err.Error()})
		}
	}
	status, err := daemon.Forward(ctx, root, daemon.Command{Args: os.Args[1:], Stdout: a.stdout, Stderr: a.stderr, Columns: a.columns()})
	if err == nil {
		err = exitStatus(status)
	}
	return !errors.Is(err, daemon.ErrUnavailable), err
}
