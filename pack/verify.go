package pack

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
)

const repack = "run galley pack to write the packs again"

// Verify reads every byte of the release's packs in dir, and returns them by chunk. The error names each pack that is
// missing, left over, or holds anything but what the manifest says. The output folder is not read.
func Verify(ctx context.Context, dir string, release Release) ([]Pack, error) {
	layouts, err := release.layouts()
	if err != nil {
		return nil, err
	}
	var problems []error
	packs := make([]Pack, len(layouts))
	for i, l := range layouts {
		path := filepath.Join(dir, l.File)
		switch faults, err := l.verify(ctx, path); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, fs.ErrNotExist):
			problems = append(problems, &diag.Error{Message: path + " is missing", Help: repack})
		case err != nil:
			problems = append(problems, &diag.Error{Message: fmt.Sprintf("%s cannot be read: %v", path, err), Help: repack})
		case len(faults) > 0:
			const most = 20
			if len(faults) > most {
				faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
			}
			problems = append(problems, &diag.Error{Message: path + " does not match the manifest", Details: faults, Help: repack})
		}
		packs[i] = l.Pack
	}
	stale, err := release.stale(dir, layouts)
	if !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, err)
	}
	for _, name := range stale {
		problems = append(problems, &diag.Error{Message: filepath.Join(dir, name) + " is left over from another release", Help: repack})
	}
	return packs, errors.Join(problems...)
}

// verify returns a line for each entry that is wrong.
func (l *layout) verify(ctx context.Context, path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	l.Size = info.Size()
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	wanted := make(map[string]entry, len(l.entries))
	for _, e := range l.entries {
		wanted[e.Path] = e
	}
	faults := make([]string, len(archive.File))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range archive.File {
		e, ok := wanted[file.Name]
		if delete(wanted, file.Name); !ok {
			faults[i] = file.Name + " should not be in it"
			continue
		}
		readers.Go(func() error {
			if ctx.Err() == nil && !matches(file, e) {
				faults[i] = file.Name + " has other content"
			}
			return nil
		})
	}
	_ = readers.Wait()
	for name := range wanted {
		faults = append(faults, name+" is missing")
	}
	faults = slices.DeleteFunc(faults, func(fault string) bool { return fault == "" })
	slices.Sort(faults)
	return faults, nil
}

func matches(file *zip.File, e entry) bool {
	if file.UncompressedSize64 != uint64(e.Size) || (file.Mode()&0o100 != 0) != e.Executable {
		return false
	}
	r, err := file.Open()
	if err != nil {
		return false
	}
	defer r.Close()
	sum, _, err := digest.Copy(io.Discard, r)
	return err == nil && sum == e.Digest
}
