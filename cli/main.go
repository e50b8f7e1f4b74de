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
	"runtime/debug"
	"slices"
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

	// columns returns the width of the terminal that stderr is, or 0 if it is none.
	columns  func() int
	resident *rules.Resident // nil unless this process stays for more than one cook
}

// An exitStatus ends a command that has said all that it has to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command that os.Args gives, with some passes besides the built-in ones, and returns the exit status.
func Main(studio ...*passes.Pass) int {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	a := &app{studio: studio, stdout: os.Stdout, stderr: os.Stderr, columns: stderrColumns}
	return a.execute(ctx, os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) int {
	root := a.command()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch status, decided := errors.AsType[exitStatus](err); {
	case err == nil || decided:
		return int(status)
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "interrupted")
		return exitInterrupted
	case !a.started:
		// Flags after the one that was refused have not been read.
		if a.json = a.json || slices.Contains(args, "--json"); a.json && command.Name() == "cook" {
			a.trace = ""
			_ = a.printOutcome(&rules.Outcome{Config: a.config}, err) // it returns err
		}
		fmt.Fprintf(a.stderr, "error: %v\n  help: see %s --help\n  usage: %s\n", err, command.CommandPath(), command.UseLine())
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
		a.prefabCommand(),
		a.watchCommand(),
		a.serveCommand(),
		a.daemonCommand(),
		a.testCommand(),
		a.importCommand(),
		a.fmtCommand(),
		a.packCommand(),
		a.diffCommand(),
		a.graphCommand(),
		a.reportCommand(),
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
