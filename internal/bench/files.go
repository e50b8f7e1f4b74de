package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// trash holds what is no longer needed until the run ends: ext4 is slow to create files just after many were deleted.
const trash = "trash"

// cooked is where a project's outputs are.
const cooked = "cooked/default-development"

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// fresh returns a path that nothing has yet, and that goes when the run ends.
func (b *bench) fresh() string {
	b.count++
	return filepath.Join(b.dir, trash, strconv.Itoa(b.count))
}

func (b *bench) discard(paths ...string) error {
	for _, path := range paths {
		if err := os.Rename(path, b.fresh()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func write(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}

// declare makes a folder a project with one BUILD file.
func declare(project, build string) error {
	return errors.Join(write(filepath.Join(project, "PROJECT.galley"), nil), write(filepath.Join(project, "BUILD"), []byte(build)))
}

// through returns the BUILD file that ships what matches some patterns, through a pipeline.
func through(patterns, pipeline string) string {
	return fmt.Sprintf("assets(name = \"all\", srcs = glob([%s], allow_empty = True), pipeline = %q)\n"+
		"cook_rule(name = \"ship\", assets = [\":all\"], rule = ALWAYS_COOK)\n", patterns, pipeline)
}

// corpus returns a folder of the test content.
func corpus(name string) (string, error) {
	root := os.Getenv("GALLEY_CORPUS")
	if root == "" {
		return "", errors.New("this case needs GALLEY_CORPUS")
	}
	return filepath.Abs(filepath.Join(root, name))
}

// filesIn lists the files under a folder, but for Galley's own, with their total size.
func filesIn(dir string) (names []string, size int64, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name[0] == '.' || name == "galley-manifest.json" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			names, size = append(names, name), size+info.Size()
		}
		return err
	})
	return names, size, err
}

func sizeRatio(ours, theirs string) (float64, error) {
	_, a, err := filesIn(ours)
	_, b, theirErr := filesIn(theirs)
	return float64(a) / float64(b), errors.Join(err, theirErr)
}

// sameFiles checks that two folders hold the same files, but for those named in except.
func sameFiles(ours, theirs string, except func(name string) bool) error {
	names, _, err := filesIn(ours)
	others, _, theirErr := filesIn(theirs)
	if except != nil {
		others = slices.DeleteFunc(others, except)
	}
	if err := errors.Join(err, theirErr); err != nil {
		return err
	} else if len(names) == 0 || !slices.Equal(names, others) {
		return fmt.Errorf("the %d files of %s are not the %d of %s", len(names), ours, len(others), theirs)
	}
	for _, name := range names {
		a, err := os.ReadFile(filepath.Join(ours, name))
		b, theirErr := os.ReadFile(filepath.Join(theirs, name))
		if err := errors.Join(err, theirErr); err != nil {
			return err
		} else if !bytes.Equal(a, b) {
			return fmt.Errorf("%s differs between %s and %s", name, ours, theirs)
		}
	}
	return nil
}
