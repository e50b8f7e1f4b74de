package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (t *tree) daemon() (err error) {
	if err := errors.Join(t.warm(), t.do(t.galleyIn(t.project, t.store, "daemon", "start"))); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.do(t.galleyIn(t.project, t.store, "daemon", "stop"))) }()
	for _, c := range []struct {
		row    row
		change func() error
	}{
		{row{title: "Daemon, nothing changed", speed: t.atLargest(100), megabytes: t.atLargest(300)}, nil},
		{row{title: "Daemon, one file edited", speed: t.atLargest(25), megabytes: t.atLargest(300)}, t.editOne},
	} {
		if err := t.do(t.ours, t.ours); err != nil {
			return err
		}
		figures, err := t.race(t.quick(), c.change, t.ours, t.ninja)
		if err != nil {
			return err
		}
		c.row.galley, c.row.peer, c.row.note = figures[0], figures[1], "the memory is the daemon's"
		if c.row.galley.memory, err = t.daemonMemory(); err != nil {
			return err
		}
		if err := t.conclude(c.row); err != nil {
			return err
		}
	}
	return nil
}

// daemonMemory returns the daemon's peak, or 0 where the system does not tell.
func (t *tree) daemonMemory() (int64, error) {
	err := t.do(t.galleyIn(t.project, t.store, "daemon", "status", "--json"))
	answer, _ := os.ReadFile(t.path("log"))
	pid := regexp.MustCompile(`"pid":\s*(\d+)`).FindSubmatch(answer)
	if err != nil || pid == nil {
		return 0, errors.Join(err, errors.New("the daemon is not running"))
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%s/status", pid[1]))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kilobytes, _, _ := strings.Cut(rest, "kB")
	peak, _ := strconv.ParseInt(strings.TrimSpace(kilobytes), 10, 64)
	return peak << 10, nil
}

// event times the way from the save of a kit model to its event on the stream of galley serve.
func (t *tree) event() error {
	kit, err := corpus("kaykit-city/models")
	if err = errors.Join(err, t.warm()); err != nil {
		return err
	}
	folder := filepath.Join(t.project, "kit")
	defer os.RemoveAll(folder)
	if err := errors.Join(os.CopyFS(folder, os.DirFS(kit)), write(filepath.Join(folder, "BUILD"), []byte(through(`"**/*.gltf"`, "prune")))); err != nil {
		return err
	}
	models, _ := filepath.Glob(filepath.Join(folder, "*.gltf"))
	if len(models) == 0 {
		return errors.New("the kit has no model")
	}
	original, err := os.ReadFile(models[0])
	if err != nil {
		return err
	}
	cookedPath := "kit/" + strings.TrimSuffix(filepath.Base(models[0]), ".gltf") + ".glb"
	var times []time.Duration
	err = t.serving(cookedPath, func(events *bufio.Scanner) error {
		for range t.repeats(9) {
			time.Sleep(500 * time.Millisecond)
			edited := bytes.Replace(original, []byte("{"), fmt.Appendf(nil, `{"extras":{"saved":%d},`, time.Now().UnixNano()), 1)
			if err := os.WriteFile(models[0], edited, 0o666); err != nil {
				return err
			}
			start := time.Now()
			for seen := false; !seen; seen = strings.Contains(events.Text(), cookedPath) {
				if !events.Scan() {
					return errors.Join(events.Err(), errors.New("the stream ended without the event"))
				}
			}
			times = append(times, time.Since(start))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.againstIdleNinja("From a save to its event", figure{time: median(times)}, 10)
}

// serving runs galley serve on the tree, waits until it serves a path, and calls use with its stream of events.
func (t *tree) serving(path string, use func(events *bufio.Scanner) error) error {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := probe.Addr().String()
	probe.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	argv := t.galleyIn(t.project, t.store, "serve", "--addr", address).commands[0]
	server := exec.CommandContext(ctx, argv[0], argv[1:]...)
	server.Dir = t.project
	if err := server.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); cancel(); close(ended) }()
	defer func() { cancel(); <-ended }()
	get := func(path string) (io.ReadCloser, error) {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			if reply, err := http.Get("http://" + address + "/" + path); err == nil && reply.StatusCode == http.StatusOK {
				return reply.Body, nil
			} else if err == nil {
				reply.Body.Close()
			}
		}
		return nil, errors.New("galley serve did not serve " + path)
	}
	model, err := get(path)
	if err != nil {
		return err
	}
	model.Close()
	events, err := get("_galley/events")
	if err != nil {
		return err
	}
	defer events.Close()
	return use(bufio.NewScanner(events))
}
