package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/rules"
)

const remotePrefix = "remote-"

func (a *app) declareRemote(set *pflag.FlagSet) {
	r := &a.remote
	set.StringVar(&r.Cache, "remote-cache", "", "the `URL` of a shared cache: grpc, grpcs, http or https")
	set.BoolVar(&r.Upload, "remote-upload", false, "also write results to the shared cache")
	set.StringVar(&r.Exec, "remote-exec", "", "the `URL` of a build farm: grpc or grpcs")
	set.IntVar(&r.Jobs, "remote-jobs", remote.DefaultJobs, "how many steps run on the farm at once")
	set.StringVar(&r.Instance, "remote-instance", "", "the instance `name` on the servers")
	set.StringArrayVar(&r.Platform, "remote-platform", nil, "a `name=value` that workers must have; may be repeated")
	set.StringArrayVar(&r.Headers, "remote-header", nil, "a `header`, as \"Name: value\", for every request; may be repeated")
	set.StringVar(&r.CA, "remote-ca", "", "a PEM `file` of the authorities to trust (default the system's)")
	set.StringVar(&r.Certificate, "remote-cert", "", "the PEM `file` of a client certificate")
	set.StringVar(&r.Key, "remote-key", "", "the PEM `file` of that certificate's key")
	set.DurationVar(&r.Timeout, "remote-timeout", remote.DefaultTimeout, "how long a server may stay silent")
}

// settleRemote gives each remote flag that the command line left out the value of its GALLEY_ variable, or else that
// of the user's file. Errors quote no value, since it may be secret.
func (a *app) settleRemote(set *pflag.FlagSet) error {
	path, saved, err := readUserFile()
	var known []string
	set.VisitAll(func(flag *pflag.Flag) {
		if !strings.HasPrefix(flag.Name, remotePrefix) {
			return
		}
		source, values := path, saved[flag.Name]
		known = append(known, flag.Name)
		delete(saved, flag.Name)
		variable := "GALLEY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if text, ok := os.LookupEnv(variable); ok {
			source, values = variable, strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
		}
		for _, value := range slices.DeleteFunc(values, func(value string) bool { return value == "" }) {
			if source == path && strings.Contains(flag.Usage, "`file`") && !filepath.IsAbs(value) {
				value = filepath.Join(filepath.Dir(path), value)
			}
			if !flag.Changed && flag.Value.Set(value) != nil {
				err = errors.Join(err, fmt.Errorf("%s: the value of %s is not a valid %s", source, flag.Name, flag.Value.Type()))
			}
		}
	})
	if unknown := slices.Sorted(maps.Keys(saved)); len(unknown) > 0 {
		return &diag.Error{Message: fmt.Sprintf("%s has a setting that is none of %s", path, strings.Join(known, ", ")), Help: diag.DidYouMean(unknown[0], known)}
	}
	a.remote.CA, a.remote.Certificate, a.remote.Key = a.path(a.remote.CA), a.path(a.remote.Certificate), a.path(a.remote.Key)
	return err
}

// readUserFile returns the "name = value" lines of the user's settings, which are in no project.
func readUserFile() (path string, saved map[string][]string, err error) {
	if path = os.Getenv("GALLEY_CONFIG"); path == "" {
		folder, err := os.UserConfigDir()
		if err != nil {
			return "", nil, nil
		}
		path = filepath.Join(folder, "galley", "config")
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("GALLEY_CONFIG") == "" {
		return path, nil, nil
	}
	if err == nil { // PowerShell writes UTF-16
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	saved = map[string][]string{}
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(line, "=")
		if !ok {
			return path, nil, fmt.Errorf("%s:%d: write a setting as name = value", path, i+1)
		}
		name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
		if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		saved[name] = append(saved[name], value)
	}
	return path, saved, err
}

func (a *app) farmCommand() *cobra.Command {
	return &cobra.Command{
		Use:    rules.FarmCommand,
		Short:  "Run one pass on a worker of a build farm",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			registry, err := a.registry()
			if err != nil {
				return err
			}
			return rules.RunFarmPass(command.Context(), registry, args[0])
		},
	}
}
