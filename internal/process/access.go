package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An access is all that a sandboxed program can reach, as absolute paths without links. A folder stands for
// everything below it.
type access struct{ read, write []string }

// readableVariable lists more folders that programs may read.
const readableVariable = "GALLEY_SANDBOX_READ"

func systemFolders() []string {
	return []string{
		"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/usr", "/etc", "/opt", "/proc", "/sys", "/nix", "/gnu", "/snap",
		"/var/cache/fontconfig", "/var/lib/flatpak", "/run/current-system", "/run/opengl-driver", "/run/systemd/resolve",
	}
}

func devices() []string {
	graphics, _ := filepath.Glob("/dev/nvidia*")
	return append(graphics, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm", "/dev/dri", "/dev/kfd")
}

// resolved returns the real paths of those that exist.
func resolved(paths ...string) (real []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			real = append(real, path)
		}
	}
	slices.Sort(real)
	return slices.Compact(real)
}

// accessOf returns what a run in w may reach if it starts these programs.
func (r *Runner) accessOf(w *workspace, programs []string) *access {
	project := resolved(r.options.Project)
	hidden := append(resolved(append(slices.Clip(r.options.Hidden), r.options.Scratch)...), project...)
	a := &access{read: []string{r.utilities, filepath.Join(w.dir, toolFolder)}}
	for _, folder := range []string{rootFolder, homeFolder, tempFolder} {
		a.write = append(a.write, filepath.Join(w.dir, folder))
	}
	folders := append(systemFolders(), filepath.SplitList(os.Getenv(readableVariable))...)
	for _, program := range programs {
		a.read = append(a.read, resolved(program)...)
		for _, path := range linkChain(program) {
			folders = append(folders, prefixesOf(path)...)
			if len(project) > 0 {
				if folder := installation(path, project[0]); folder != "" {
					a.read = append(a.read, folder)
				}
			}
		}
	}
	for _, folder := range resolved(folders...) {
		a.read = appendExcept(a.read, folder, hidden)
	}
	for _, device := range resolved(devices()...) {
		a.write = appendExcept(a.write, device, hidden)
	}
	return a
}

// appendExcept appends paths that cover all of path but the hidden folders. Landlock can only allow, so a folder
// that holds a hidden one is allowed entry by entry.
func appendExcept(paths []string, path string, hidden []string) []string {
	if slices.ContainsFunc(hidden, func(folder string) bool { return within(path, folder) }) {
		return paths
	}
	if !slices.ContainsFunc(hidden, func(folder string) bool { return within(folder, path) }) {
		return append(paths, path)
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			paths = appendExcept(paths, filepath.Join(path, entry.Name()), hidden)
		}
	}
	return paths
}

// linkChain returns a path and each that it leads to, with their folders resolved.
func linkChain(path string) (chain []string) {
	const maxLinks = 40
	for range maxLinks {
		folder, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			break
		}
		chain = append(chain, filepath.Join(folder, filepath.Base(path)))
		if path, err = os.Readlink(path); err != nil {
			break
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
	}
	return chain
}

// prefixesOf returns the folders where an installed program may keep its libraries and data.
func prefixesOf(program string) []string {
	if before, _, ok := strings.Cut(program, "/node_modules/"); ok {
		return []string{before + "/node_modules"}
	}
	folder := filepath.Dir(program)
	prefix := folder
	if slices.Contains([]string{"bin", "sbin", "libexec", "shims"}, filepath.Base(folder)) {
		prefix = filepath.Dir(folder)
	}
	// These hold much besides software.
	if home, _ := os.UserHomeDir(); slices.Contains(resolved("/", home, os.TempDir()), prefix) {
		var folders []string
		for _, name := range []string{"bin", "sbin", "lib", "lib64", "libexec", "share"} {
			folders = append(folders, filepath.Join(prefix, name))
		}
		return folders
	}
	folders := []string{prefix}
	// A Python environment borrows the standard library of the installation that made it.
	config, _ := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	for line := range strings.Lines(string(config)) {
		if key, base, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			folders = append(folders, filepath.Join(strings.TrimSpace(base), "..", "lib"))
		}
	}
	return folders
}
