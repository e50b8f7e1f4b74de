package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/galley/galley/cookrule/unreal"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import unreal DefaultGame.ini",
		Short: "Print cook rules for an Unreal project's settings, and list what cannot be carried over",
		Args:  cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] != "unreal" {
				return usagef("%q cannot be imported; write galley import unreal Config/DefaultGame.ini", args[0])
			}
			return a.importUnreal(a.path(args[1]))
		},
	}
}

// importResult is what import prints with --json.
type importResult struct {
	OK       bool      `json:"ok"`
	Build    string    `json:"build"`
	Warnings []message `json:"warnings"`
	Errors   []message `json:"errors"`
}

func (a *app) importUnreal(path string) error {
	var build []byte
	var warnings []string
	data, err := os.ReadFile(path)
	if err == nil {
		text, notes, importErr := unreal.Import(a.shown(path), data)
		for _, note := range notes {
			warnings = append(warnings, note.Error())
		}
		build, err = text, importErr
	}
	if err = a.judge(warnings, err); a.json {
		return errors.Join(err, printJSON(a.stdout, importResult{err == nil, string(build), messages(warnings), messages(errorTexts(err))}))
	}
	_, writeErr := a.stdout.Write([]byte(plain(string(build))))
	return errors.Join(err, writeErr)
}
