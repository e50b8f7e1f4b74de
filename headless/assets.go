package headless

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/passes"
)

// A slot is one path that the game wants, whether or not it has loaded.
type slot struct {
	asset      *Asset // nil until it has loaded once
	allocation Allocation
	held       bool     // the game itself asked for it
	users      int      // the loaded models that show it
	asked      []string // the paths that the last try read, found or not
}

// Load returns the asset at a cooked path, loading it if need be, with the images that it shows. It stays until Unload.
// A path that fails is tried again when a file that it asked for changes.
func (l *Loop) Load(path string) (*Asset, error) {
	path = cookedPath(path)
	l.use(path)
	return l.hold(path)
}

// use notes that a system asked for a path, the first time that one does.
func (l *Loop) use(path string) {
	if !l.used[path] {
		l.used[path] = true
		l.recorded.Used = append(l.recorded.Used, path)
	}
}

func (l *Loop) slot(path string) *slot {
	if l.slots[path] == nil {
		l.slots[path] = &slot{}
	}
	return l.slots[path]
}

func (l *Loop) hold(path string) (*Asset, error) {
	s := l.slot(path)
	if s.held = true; s.asset != nil {
		return s.asset, nil
	}
	err := l.fill(path, s, "load")
	return s.asset, err
}

// Loaded returns the asset at a cooked path, or nil if it is not loaded.
func (l *Loop) Loaded(path string) *Asset {
	if s := l.slots[cookedPath(path)]; s != nil {
		return s.asset
	}
	return nil
}

// Unload lets an asset go. An image stays while a loaded model shows it.
func (l *Loop) Unload(path string) {
	path = cookedPath(path)
	if s := l.slots[path]; s != nil {
		s.held = false
		l.collect(path)
	}
}

func (l *Loop) collect(path string) {
	s := l.slots[path]
	if s.held || s.users > 0 {
		return
	}
	delete(l.slots, path)
	delete(l.failedReloads, path)
	if s.asset != nil {
		l.tracef("unload %s", path)
		l.free(s)
		l.release(s.asset.Images)
	}
}

func (l *Loop) free(s *slot) {
	if memory := l.platform.Memory(); memory != nil && s.asset != nil {
		memory.Free(s.allocation)
	}
}

func (l *Loop) release(images []string) {
	for _, image := range images {
		l.slots[image].users--
		l.collect(image)
	}
}

// fill gives a slot the file as it is now, and leaves what it had when that fails.
func (l *Loop) fill(path string, s *slot, verb string) error {
	asset, err := l.read(path, s)
	if err == nil && l.scene != nil && path == l.scene.path {
		if err = l.scene.set(asset.World, nil); err != nil {
			l.release(asset.Images)
		}
	}
	if err != nil {
		return err
	}
	delete(l.failedReloads, path)
	old := s.asset
	l.free(s)
	s.asset, s.allocation = asset, Allocation{path, asset.Kind, l.phase, asset.Size}
	if memory := l.platform.Memory(); memory != nil {
		memory.Allocate(s.allocation)
	}
	l.tracef("%s %s (%s, %d bytes)", verb, path, asset.Kind, asset.Size)
	if old != nil {
		l.release(old.Images)
	}
	return nil
}

// read decodes a file, and on success holds each image that it shows.
func (l *Loop) read(path string, s *slot) (*Asset, error) {
	s.asked = nil
	readFile := func(name string) ([]byte, error) {
		s.asked = append(s.asked, name)
		return l.platform.ReadFile(name)
	}
	data, err := readFile(path)
	if _, missing := errors.AsType[*MissingError](err); missing {
		return nil, err
	}
	var asset *Asset
	if err == nil {
		asset, err = decode(path, data, readFile)
	}
	if err == nil {
		err = l.holdImages(asset, s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not load: %w", path, err)
	}
	return asset, nil
}

func (l *Loop) holdImages(model *Asset, s *slot) error {
	for i, path := range model.Images {
		var err error
		if passes.IsModel(path) {
			l.release(model.Images[:i])
			return fmt.Errorf("it shows the model %s as an image", path)
		}
		image := l.slot(path)
		if image.users++; image.asset == nil {
			err = l.fill(path, image, "load")
		}
		if err != nil {
			s.asked = append(s.asked, path)
			l.release(model.Images[:i+1])
			return err
		}
	}
	return nil
}

// reload loads again whatever asked for a path that has changed.
func (l *Loop) reload(changed []string) {
	if len(changed) == 0 {
		return
	}
	for _, path := range slices.Sorted(maps.Keys(l.slots)) {
		s := l.slots[path]
		if s == nil || !slices.ContainsFunc(changed, func(name string) bool { return slices.Contains(s.asked, name) }) {
			continue
		}
		if err := l.fill(path, s, "reload"); err != nil {
			l.failedReloads[path] = err
			l.tracef("reload of %s failed", path)
		}
	}
}

func (l *Loop) reloadErrors() []ReloadError {
	var list []ReloadError
	for _, path := range slices.Sorted(maps.Keys(l.failedReloads)) {
		list = append(list, ReloadError{path, l.failedReloads[path]})
	}
	return list
}
