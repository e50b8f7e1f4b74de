package main

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOutputsThatDifferAreCaught(t *testing.T) {
	ours, theirs := t.TempDir(), t.TempDir()
	for _, step := range []struct {
		dir, name, text string
		same            bool
	}{{ours, "a", "1", false}, {theirs, "a", "1", true}, {theirs, "a", "2", false}, {ours, "a", "2", true}, {theirs, "d/b", "", false}} {
		err := errors.Join(write(filepath.Join(step.dir, step.name), []byte(step.text)), sameFiles(ours, theirs, nil))
		if (err == nil) != step.same {
			t.Errorf("after %+v: %v", step, err)
		}
	}
}

func TestAMissedTargetIsSaid(t *testing.T) {
	r := row{galley: figure{time.Second, 50e6}, peer: figure{time: 3 * time.Second}, speed: 3, megabytes: 45}
	if got := r.String(); !strings.Contains(got, "3×: met; 45 MB: **missed**") {
		t.Error(got)
	}
}
