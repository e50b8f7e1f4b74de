package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	if pid = strings.TrimSpace(pid); pid == "" {
		t.Fatal("the command gave no process id")
	}
	eventually(t, "process "+pid+" ends", func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestBackgroundProcessesEndWithTheRun(t *testing.T) {
	_, outcome, err := newFixture(t, t.TempDir(), false).run(Spec{Shell: "sleep 60 & echo $!"})
	if err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, string(outcome.Log))
}

func TestNoOrphanWhenGalleyIsKilled(t *testing.T) {
	if project := os.Getenv("GALLEY_TEST_PROJECT"); project != "" {
		newFixture(t, project, false).prints(Spec{Shell: "sleep 0.1; sleep 60 & echo $! > tmp; mv tmp pid; wait"}, "")
		return
	}
	project := t.TempDir()
	galley := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	galley.Env = append(os.Environ(), "GALLEY_TEST_PROJECT="+project)
	if err := galley.Start(); err != nil {
		t.Fatal(err)
	}
	var found []string
	eventually(t, "the command starts", func() bool {
		found, _ = filepath.Glob(filepath.Join(project, ".galley/scratch/*/*/root/pid"))
		return len(found) > 0
	})
	pid, _ := os.ReadFile(found[0])
	_ = galley.Process.Kill()
	_ = galley.Wait()
	awaitEnd(t, string(pid))

	newFixture(t, project, false).prints(Spec{Shell: "true"}, "")
	if _, err := os.Stat(found[0]); err == nil {
		t.Error("the dead process's scratch folder is still there")
	}
}
