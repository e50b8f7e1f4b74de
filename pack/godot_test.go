package pack

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

const mountScript = `extends SceneTree

func _init():
	for pack in OS.get_cmdline_user_args():
		var mounted = ProjectSettings.load_resource_pack(pack)
		var state = GLTFState.new()
		GLTFDocument.new().append_from_file("res://props/gate.gltf", state)
		print("seen ", mounted, " ", state.get_nodes()[0].resource_name, " ", FileAccess.get_file_as_string("res://žaba.txt"))
	quit()
`

func TestGodotMountsBaseThenPatch(t *testing.T) {
	godot, dir := testenv.Program(t, "godot"), t.TempDir()
	game := func(node string) Release {
		model := fmt.Sprintf(`{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": %q}]}`, node)
		return release(t, map[string]string{"props/gate.gltf": model + strings.Repeat(" ", 500), "žaba.txt": "frog"})
	}
	base, next := game("Shut"), game("Open")
	next.Since = base.Manifest
	write(t, dir, base, nil)
	write(t, dir, next, nil)

	project := release(t, map[string]string{"project.godot": "config_version=5\n", "mount.gd": mountScript}).Folder
	cmd := exec.CommandContext(t.Context(), godot, "--headless", "--path", project, "--script", "mount.gd", "--quit-after", "5", "--",
		filepath.Join(dir, "main.zip"), filepath.Join(dir, "main.patch.zip"))
	cmd.Env = []string{"HOME=" + t.TempDir(), "LANG=C.UTF-8"}
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "seen true Shut frog\nseen true Open frog\n") {
		t.Errorf("%v\n%s", err, out)
	}
}
