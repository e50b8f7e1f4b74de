package passtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/world"
)

// A Host is a passes.Host over a folder and some files in memory, with no cache. The zero value has no files, and cooks
// the default profile for development.
type Host struct {
	Dir       string
	Files     map[string][]byte // found before those in Dir
	CookLevel string            // "development" or "production"
	Lineage   []string          // the profile of the cook, then its ancestors

	mu    sync.Mutex
	reads []string
}

var _ passes.Host = (*Host)(nil)

// ReadFile implements passes.Host.
func (h *Host) ReadFile(name string) ([]byte, error) {
	h.mu.Lock()
	h.reads = append(h.reads, name)
	h.mu.Unlock()
	if data, ok := h.Files[name]; ok {
		return data, nil
	}
	if h.Dir == "" {
		return nil, fmt.Errorf("%s: %w", name, os.ErrNotExist)
	}
	return os.ReadFile(filepath.Join(h.Dir, filepath.FromSlash(name)))
}

// Reads returns the name of each file that was asked for, in order.
func (h *Host) Reads() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]string(nil), h.reads...)
}

// Model implements passes.Host. No model has a pipeline.
func (h *Host) Model(name string) (*world.World, error) {
	data, err := h.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return gltf.Read(name, data, h.ReadFile)
}

// Level implements passes.Host.
func (h *Host) Level() string {
	if h.CookLevel == "" {
		return h.Levels()[0]
	}
	return h.CookLevel
}

// Levels implements passes.Host.
func (h *Host) Levels() []string { return []string{"development", "production"} }

// Profiles implements passes.Host.
func (h *Host) Profiles() []string {
	if h.Lineage == nil {
		return []string{"default"}
	}
	return h.Lineage
}

// AllProfiles implements passes.Host.
func (h *Host) AllProfiles() []string { return append([]string{"default"}, h.Lineage...) }

// Memo implements passes.Host. It remembers nothing.
func (h *Host) Memo(_ string, compute func() ([]byte, error)) ([]byte, error) { return compute() }

// Each implements passes.Host. It counts down, to catch a pass that relies on the order.
func (h *Host) Each(n int, do func(int) error) (first error) {
	for i := n - 1; i >= 0; i-- {
		if err := do(i); err != nil {
			first = err
		}
	}
	return first
}

// Run implements passes.Host.
func (h *Host) Run(program string, args []string, inputs map[string][]byte, outputs []string) ([][]byte, error) {
	dir, err := os.MkdirTemp("", "galley-pass")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for name, data := range inputs {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir = dir
	if text, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", program, err, text)
	}
	results := make([][]byte, len(outputs))
	for i, name := range outputs {
		if results[i], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	return results, nil
}
