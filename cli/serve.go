package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
	"github.com/galley/galley/serve"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	var options serve.Options
	command := &cobra.Command{
		Use:               "serve [targets]",
		Short:             "Serve the cooked files over HTTP as they change, with a viewer",
		ValidArgsFunction: a.completeTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			return a.serve(command.Context(), address, options, targets)
		},
	}
	command.Flags().StringVar(&address, "addr", "127.0.0.1:7878", "listen at this `host:port`; 0.0.0.0 is every network, and port 0 any free one")
	command.Flags().StringArrayVar(&options.Hosts, "allow-host", nil, "also answer to this host `name`")
	command.Flags().StringArrayVar(&options.Origins, "allow-origin", nil, "let pages from this `origin` read the files, besides pages on this machine")
	return command
}

// serveResult is the first line that serve prints with --json.
type serveResult struct {
	URL    string `json:"url"`
	Viewer string `json:"viewer"`
}

func (a *app) serve(ctx context.Context, address string, options serve.Options, targets []string) error {
	host, port, err := net.SplitHostPort(address)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return usagef("--addr is %q; write it like 127.0.0.1:7878", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	a.keepGoing = true // one broken asset holds up neither the others, nor taking out what is now excluded
	l, err := a.newLoop(targets)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("%w\n  help: choose another address with --addr", err)
	}
	bound, _ := listener.Addr().(*net.TCPAddr)
	if !bound.IP.IsLoopback() {
		a.printWarnings([]string{"anyone who can reach this machine can read the cooked files and the errors"})
	}
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	options.Hosts = append(options.Hosts, host)
	options.Refresh = func(force bool) { _ = l.refresh(ctx, force) } // it has been printed, and sent as an event
	handler := serve.New(options)
	l.cooked = func(o *rules.Outcome, err error) {
		handler.Cooked(serve.Cook{
			Level: o.Config.Level, Profile: o.Config.Profile, Out: o.Out, Published: o.Published, Barred: o.Barred,
			Written: o.Changes.Written, Removed: o.Changes.Removed, Errors: errorTexts(err), Warnings: o.Warnings,
		})
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer server.Close()
	url := "http://" + net.JoinHostPort(host, strconv.Itoa(bound.Port))
	if a.json {
		err = printJSON(a.stdout, serveResult{url + "/", url + serve.Prefix})
	} else {
		err = a.printLines([]string{fmt.Sprintf("serving %s/; the viewer is at %s%s", url, url, serve.Prefix)})
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	go func() { stop(server.Serve(listener)) }()
	err = l.run(ctx)
	return cmp.Or(context.Cause(ctx), err)
}
