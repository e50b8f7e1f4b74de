package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// replaceFile gives a file new content, whole or not at all. It keeps the mode of the old one, and any link to it.
func replaceFile(path string, data []byte) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	err := os.WriteFile(draft, data, 0o666)
	if old, statErr := os.Stat(path); statErr == nil && err == nil {
		err = os.Chmod(draft, old.Mode())
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return nil
}
