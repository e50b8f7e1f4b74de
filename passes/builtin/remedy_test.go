package builtin

import (
	"regexp"
	"testing"
)

func TestEachRemedyIsAPipeline(t *testing.T) {
	advice := regexp.MustCompile(`^(?:add the pass|use) ([a-z-]+(?:\{.*?\})?)`)
	for _, extension := range []string{"EXT_mesh_gpu_instancing", "KHR_mesh_quantization", "EXT_texture_webp", "KHR_texture_basisu", "KHR_lights_punctual"} {
		found := advice.FindStringSubmatch(Remedy(extension))
		if found == nil {
			t.Errorf("%s: the remedy %q names no pass", extension, Remedy(extension))
		} else if _, err := Registry().Steps(found[1]); err != nil {
			t.Errorf("%s: %v", extension, err)
		}
	}
	for _, extension := range []string{"KHR_draco_mesh_compression", "ACME_unknown"} {
		if got := Remedy(extension); got != "" {
			t.Errorf("%s: got %q", extension, got)
		}
	}
}
