package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/galley/galley/cache/remote/remotetest"
)

const (
	burnMode    = "-burn"
	remoteSteps = 5000
)

func burn(rounds int) {
	var sum [sha256.Size]byte
	for range rounds {
		sum = sha256.Sum256(sum[:])
	}
}

// burnAndCopy is a command that takes a set amount of processor time.
func burnAndCopy(rounds, in, out string) error {
	n, err := strconv.Atoi(rounds)
	burn(n)
	data, readErr := os.ReadFile(in)
	return errors.Join(err, readErr, os.WriteFile(out, data, 0o666))
}

func (b *bench) remoteCPU() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	const sample = 10000
	fastest := time.Hour
	for range 100 {
		start := time.Now()
		burn(sample)
		fastest = min(fastest, time.Since(start))
	}
	rounds := int(20 * time.Millisecond * sample / fastest)
	return b.remote("20 ms of CPU each", fmt.Sprintf(`[%q, %q, "%d", "$in", "$out"]`, self, burnMode, rounds), 10)
}

func (b *bench) remoteCopy() error { return b.remote("`cp`", copyCommand, 0) }

// remote compares running steps here with fetching them from a warm cache that is 20 ms away.
func (b *bench) remote(what, cmd string, speed float64) error {
	project, local := b.fresh(), b.fresh()
	if err := writeSources(project, remoteSteps, fmt.Sprintf(folderBuild, cmd)+`cook_rule(name = "ship", assets = steps, rule = ALWAYS_COOK)`); err != nil {
		return err
	}
	here, err := b.once(b.coldCook(project))
	if err = errors.Join(err, os.Rename(filepath.Join(project, cooked), local), os.Rename(project+".store", local+".store")); err != nil {
		return err
	}
	for _, program := range []string{remotetest.BuildBox, remotetest.Nginx} {
		far, err := b.fromCache(program, project, local+".store")
		if err == nil {
			err = sameFiles(filepath.Join(project, cooked), local, nil)
		}
		if err != nil {
			return err
		}
		fmt.Println(row{title: fmt.Sprintf("%d steps, %s, from %s", remoteSteps, what, program), galley: far, peerName: "running them here", peer: here,
			speed: speed, note: "20 ms added each way"})
	}
	return nil
}

// fromCache fills a server from a warm store, and times cold cooks behind it.
func (b *bench) fromCache(program, project, store string) (figure, error) {
	dir := b.fresh()
	if err := errors.Join(os.Mkdir(dir, 0o777), b.discard(filepath.Join(project, ".galley"))); err != nil {
		return figure{}, err
	}
	server, err := remotetest.Start(program, dir)
	if err != nil {
		return figure{}, err
	}
	defer server.Kill()
	proxy, err := server.Proxy(remotetest.Faults{Delay: 20 * time.Millisecond})
	if err != nil {
		return figure{}, err
	}
	defer proxy.Kill()
	if err := b.do(b.galleyIn(project, store, "cook", "--remote-cache", server.URL(), "--remote-upload")); err != nil {
		return figure{}, err
	}
	figures, err := b.race(b.repeats(3), nil, b.coldCook(project, "--remote-cache", proxy.URL(), "--json"))
	if err != nil {
		return figure{}, err
	}
	if log, _ := os.ReadFile(b.path("log")); bytes.Contains(log, []byte(`"step"`)) {
		return figure{}, errors.New("a step ran behind a warm cache")
	}
	return figures[0], nil
}
