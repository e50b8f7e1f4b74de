package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

//go:embed transform.cjs
var transformScript []byte

// A shelf is a project of models, and a folder where a peer writes each as a GLB.
type shelf struct {
	*bench
	project, out string
	models       []string
}

func glbName(model string) string { return strings.TrimSuffix(model, filepath.Ext(model)) + ".glb" }

// shelve makes a project of a folder that holds models.
func (b *bench) shelve(project, pipeline string) (*shelf, error) {
	names, _, err := filesIn(project)
	models := slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) != ".gltf" && filepath.Ext(name) != ".glb" })
	return &shelf{b, project, b.fresh(), models}, errors.Join(err, declare(project, through(`"**/*.gltf", "**/*.glb"`, pipeline)))
}

func (b *bench) kitShelf(pipeline string) (*shelf, error) {
	project := b.fresh()
	for _, kit := range []string{"kaykit-city", "kaykit-dungeon", "kaykit-hexagon", "kenney-city", "kenney-fps", "kenney-platformer"} {
		from, err := corpus(kit)
		if err == nil {
			err = os.CopyFS(filepath.Join(project, kit), os.DirFS(from))
		}
		if err != nil {
			return nil, err
		}
	}
	return b.shelve(project, pipeline)
}

func (s *shelf) clear() error {
	err := s.discard(s.out)
	for _, model := range s.models {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(s.out, model)), 0o777))
	}
	return errors.Join(err, write(s.path("transform.cjs"), transformScript), settle())
}

func (s *shelf) transform(passes string) contender {
	return contender{before: s.clear, dir: s.project, commands: [][]string{append([]string{"node", s.path("transform.cjs"), passes, s.out}, s.models...)}}
}

func (s *shelf) gltfpack(flags ...string) contender {
	c := contender{before: s.clear, dir: s.project}
	for _, model := range s.models {
		c.commands = append(c.commands, append([]string{"gltfpack", "-noq", "-i", model, "-o", filepath.Join(s.out, glbName(model))}, flags...))
	}
	return c
}

// triangles counts what the nodes of a GLB draw.
func triangles(path string) (count int, err error) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < 20 || int(binary.LittleEndian.Uint32(data[12:])) > len(data)-20 {
		return 0, errors.Join(err, fmt.Errorf("%s is no GLB", path))
	}
	var model struct {
		Accessors []struct{ Count int }
		Nodes     []struct{ Mesh *int }
		Meshes    []struct {
			Primitives []struct {
				Attributes map[string]int
				Indices    *int
			}
		}
	}
	if err := json.Unmarshal(data[20:][:binary.LittleEndian.Uint32(data[12:])], &model, json.MatchCaseInsensitiveNames(true)); err != nil {
		return 0, err
	}
	for _, node := range model.Nodes {
		if node.Mesh == nil {
			continue
		}
		for _, primitive := range model.Meshes[*node.Mesh].Primitives {
			corners := primitive.Attributes["POSITION"]
			if primitive.Indices != nil {
				corners = *primitive.Indices
			}
			count += model.Accessors[corners].Count / 3
		}
	}
	return count, nil
}

// versus races a cold cook and a peer, and checks that both kept the triangles of each model.
func (s *shelf) versus(r row, peer contender) error {
	figures, err := s.race(s.repeats(3), nil, s.coldCook(s.project), peer)
	if err != nil {
		return err
	}
	var ours, theirs float64
	for _, model := range s.models {
		a, err := triangles(filepath.Join(s.project, cooked, glbName(model)))
		b, theirErr := triangles(filepath.Join(s.out, glbName(model)))
		if err := errors.Join(err, theirErr); err != nil {
			return err
		}
		ours, theirs = ours+float64(a), theirs+float64(b)
	}
	const degenerate = 0.01 // the share of triangles that a tool may drop for having no area
	if ours == 0 || math.Abs(ours-theirs) > degenerate*theirs {
		return fmt.Errorf("the outputs draw %.0f triangles, and those of %s %.0f", ours, r.peerName, theirs)
	}
	r.galley, r.peer, r.note = figures[0], figures[1], fmt.Sprintf("%.0f and %.0f triangles%s", ours, theirs, r.note)
	if r.size, err = sizeRatio(filepath.Join(s.project, cooked), s.out); err == nil {
		fmt.Println(r)
	}
	return err
}

func (b *bench) onKits(pipeline, peerName string, speed float64, peer func(*shelf) contender) error {
	s, err := b.kitShelf(pipeline)
	if err != nil {
		return err
	}
	return s.versus(row{title: fmt.Sprintf("%d kit models: `%s`", len(s.models), pipeline), peerName: peerName, speed: speed,
		note: "; the peer embeds a shared image in each model"}, peer(s))
}

const cleanUp = "prune, dedup, weld"

func (b *bench) kits() error {
	return b.onKits(cleanUp, "glTF-Transform", 20, func(s *shelf) contender { return s.transform("prune,dedup,weld") })
}

func (b *bench) reorder() error {
	return b.onKits(cleanUp+", reorder", "gltfpack", 2, func(s *shelf) contender { return s.gltfpack() })
}

func (b *bench) resize() error {
	return b.onKits(cleanUp+", resize-textures{max=256}", "glTF-Transform with sharp", 20, func(s *shelf) contender { return s.transform("prune,dedup,weld,resize") })
}

func (b *bench) caching() error {
	s, err := b.kitShelf(cleanUp)
	if err != nil {
		return err
	}
	out := b.fresh()
	uncached := b.coldCook(s.project, "--no-cache", "--out", out)
	uncached.before = func() error { return errors.Join(b.discard(out), settle()) }
	figures, err := b.race(b.repeats(9), nil, b.coldCook(s.project), uncached)
	if err == nil {
		err = sameFiles(filepath.Join(s.project, cooked), out, nil)
	}
	if err == nil {
		fmt.Println(row{title: "Kit models, cold, caching every pass", galley: figures[0], peerName: "`--no-cache`", peer: figures[1], speed: 1 / 1.15})
	}
	return err
}
