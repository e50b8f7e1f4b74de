package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// TestMemoryFollowsTheWorkInFlight resizes textures that hold 800 MiB of pixels between them, with many jobs.
func TestMemoryFollowsTheWorkInFlight(t *testing.T) {
	const textures, side, jobs = 200, 1024, 8
	const limit = textures * side * side * 4 / 3
	p := &project{t: t, root: t.TempDir(), store: t.TempDir(), files: map[string]string{}, level: "development", profile: "default"}
	var encoded bytes.Buffer
	must(t, png.Encode(&encoded, image.NewNRGBA(image.Rect(0, 0, side, side))))
	for i := range textures {
		// What follows the last chunk is not read, and keeps one result from serving them all.
		p.write(fmt.Sprintf("%d.png", i), encoded.String()+strconv.Itoa(i))
	}
	p.write("PROJECT.galley", "")
	p.write("BUILD", `assets(name = "textures", srcs = glob(["*.png"]), pipeline = "resize-textures{max=512}")
cook_rule(name = "all", assets = ["//..."], rule = ALWAYS_COOK)`)

	var output bytes.Buffer
	command := p.command("cook", "-j", strconv.Itoa(jobs))
	command.Stdout, command.Stderr = &output, &output
	must(t, command.Start())
	// The peak that wait reports starts from that of the parent, which other tests raise.
	peak, highWater := 0, regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		found := highWater.FindSubmatch(status)
		if found == nil {
			break
		}
		peak, _ = strconv.Atoi(string(found[1]))
	}
	if err := command.Wait(); err != nil || !bytes.Contains(output.Bytes(), fmt.Appendf(nil, "%d steps ran", textures)) {
		t.Fatalf("%v\n%s", err, &output)
	}
	if t.Logf("the peak is %d MiB", peak>>10); peak == 0 || peak<<10 > limit {
		t.Errorf("it must be at most %d MiB", limit>>20)
	}
}
