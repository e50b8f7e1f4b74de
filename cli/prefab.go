package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/prefab"
	"github.com/galley/galley/rules"
)

func (a *app) prefabCommand() *cobra.Command {
	var out string
	var force bool
	save := &cobra.Command{
		Use:     "save FILE ENTITY -o NEW.prefab",
		Short:   "Move an entity and all below it into a prefab, and leave an instance in its place",
		Example: "  galley prefab save town.world lamp -o prefabs/lamp.prefab",
		Args:    cobra.ExactArgs(2),
		RunE:    a.withSceneFile(func(f *sceneFile, args []string) error { return a.savePrefab(f, args[0], out, force) }),
	}
	save.Flags().StringVarP(&out, "output", "o", "", "the prefab `file` to write")
	save.Flags().BoolVar(&force, "force", false, "replace a prefab that exists, which changes all its instances")
	_ = save.MarkFlagRequired("output") // it was declared above

	command := &cobra.Command{
		Use:   "prefab",
		Short: "Save, show and revert the instances in a .world or .prefab file",
		Long:  "Save, show and revert the instances in a .world or .prefab file.\nENTITY is a uid or a name. Edits keep the file's comments and layout.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("galley prefab needs one of save, show and revert")
		},
	}
	command.AddCommand(save, &cobra.Command{
		Use:   "show FILE ENTITY",
		Short: "Print an instance as it is built, with its overrides and drift",
		Args:  cobra.ExactArgs(2),
		RunE:  a.withSceneFile(a.showPrefab),
	}, &cobra.Command{
		Use:     "revert FILE ENTITY OVERRIDE",
		Short:   "Drop an instance's override of a field, of a component, or of a whole inner entity",
		Example: "  galley prefab revert town.world lamp bulb.light.intensity\n  galley prefab revert town.world lamp 1/4 light",
		Args:    cobra.RangeArgs(3, 5),
		RunE:    a.withSceneFile(a.revertPrefab),
	})
	return command
}

// A sceneFile is a .world or .prefab file of the project.
type sceneFile struct {
	*prefab.Library
	root, name string
	data       []byte
}

func (f *sceneFile) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *sceneFile) read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", name)
	}
	return data, err
}

// withSceneFile opens the file that is a command's first argument, and hands on the others.
func (a *app) withSceneFile(use func(f *sceneFile, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) (err error) {
		f := &sceneFile{}
		f.Library = prefab.NewLibrary(f.read)
		if f.name, err = a.name(args[0]); err != nil {
			return err
		}
		if ext := names.Ext(f.name); ext != ".world" && ext != ".prefab" {
			return usagef("%s is not a .world or .prefab file", args[0])
		}
		if f.root, err = rules.FindRoot(a.dir); err != nil {
			return err
		}
		if f.data, err = f.read(f.name); err != nil {
			return err
		}
		return use(f, args[1:])
	}
}

func (a *app) showPrefab(f *sceneFile, args []string) error {
	text, err := f.Show(f.name, f.data, args[0])
	if err != nil {
		return err
	} else if a.json {
		return printJSON(a.stdout, map[string]string{"text": text})
	}
	return a.printLines([]string{strings.TrimSuffix(text, "\n")})
}

func (a *app) revertPrefab(f *sceneFile, args []string) error {
	data, err := f.Revert(f.name, f.data, args[0], args[1:]...)
	if err == nil {
		err = replaceFile(f.path(f.name), data)
	}
	if err != nil {
		return err
	}
	return a.printWritten(a.shown(f.path(f.name)))
}

func (a *app) savePrefab(f *sceneFile, entity, typed string, force bool) error {
	out, err := a.name(typed)
	if err != nil {
		return err
	} else if names.Ext(out) != ".prefab" {
		return usagef("the name of a prefab ends in .prefab, and %s does not", typed)
	}
	if _, err := os.Stat(f.path(out)); err == nil && !force {
		return &diag.Error{Message: out + " exists", Help: "choose another name, or pass --force to change every instance of it"}
	}
	file, saved, err := f.Save(f.name, f.data, entity, out)
	if err != nil {
		return err
	}
	// The prefab goes first: stopped between the two, nothing is lost.
	if err := replaceFile(f.path(out), saved); err != nil {
		return err
	}
	if err := replaceFile(f.path(f.name), file); err != nil {
		return err
	}
	return a.printWritten(a.shown(f.path(out)), a.shown(f.path(f.name)))
}
