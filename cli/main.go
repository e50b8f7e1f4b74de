// Package cli is the galley command: flags, printing, signals and wiring, a file for each subcommand.
//
// A studio builds its own binary, with its own passes, from a main function of one line:
//
//	func main() { os.Exit(cli.Main(myPass)) }
//
// Results go to standard output, and all else to standard error. The exit status is 0 when done, 1 when the cook or a
// check failed, 2 when the command line is wrong, and 130 when interrupted.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// version is set by the script that makes releases.
var version string

// An app is one run of the command.
type app struct {
	flags
	studio         []*passes.Pass
	stdout, stderr io.Writer
	started        bool // the command line was accepted
}

// Main runs the command that os.Args gives, with some passes besides the built-in ones, and returns the exit status.
func Main(studio ...*passes.Pass) int {
	// Never touched, so it takes no memory, but it keeps the collector from running while the heap is small.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	a := &app{studio: studio, stdout: os.Stdout, stderr: os.Stderr}
	command, err := a.command().ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "interrupted")
		return exitInterrupted
	case !a.started:
		fmt.Fprintf(a.stderr, "error: %v\n  help: see %s --help\n", err, command.CommandPath())
		return exitUsage
	}
	a.printErrors(err)
	if _, usage := errors.AsType[*rules.UsageError](err); usage {
		return exitUsage
	}
	return exitFailed
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:           "galley",
		Short:         "Galley cooks game content from BUILD files.",
		Version:       ownVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups(), a.settle(), a.settleRemote(command.Root().PersistentFlags()))
			a.started = err == nil
			return err
		},
	}
	a.declare(root)
	root.AddCommand(
		a.initCommand(),
		a.cookCommand(),
		a.lsCommand(),
		a.whyCommand(),
		a.explainCommand(),
		a.checkCommand(),
		a.runCommand(),
		a.passesCommand(),
		a.cacheCommand(),
		a.farmCommand(),
	)
	return root
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// usagef returns an error in the command line.
func usagef(format string, args ...any) error { return rules.Usage(fmt.Errorf(format, args...)) }

// errorTexts returns each independent error in err.
func errorTexts(err error) []string {
	var list []string
	for _, one := range diag.Split(err) {
		list = append(list, one.Error())
	}
	return list
}
