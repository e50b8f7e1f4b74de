package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/builtin"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
)

func TestEveryPassIsDeclaredWhole(t *testing.T) {
	r := builtin.Registry()
	for _, name := range r.Names() {
		p, _ := r.Find(name)
		if p.Version == "" || p.Doc == "" {
			t.Errorf("%s lacks a version or a doc", name)
		}
		for _, option := range p.Options {
			if option.Doc == "" {
				t.Errorf("the option %s of %s has no doc", option.Name, name)
			}
		}
	}
}

// cook takes one model from its file to a GLB, with a store if it is to be saved around each step.
func cook(b *testing.B, host *passtest.Host, name string, steps []*passes.Step, store passtest.Store) {
	w, err := host.Model(name)
	for i := 0; i <= len(steps) && err == nil; i++ {
		if store != nil {
			_, _, err = w.Save(store)
		}
		if i < len(steps) && err == nil {
			_, err = passtest.Run(b, w, host, steps[i])
		}
	}
	if err == nil {
		gltf.Survey(w)
		_, err = passtest.Write(w, "out.glb")
	}
	if err != nil {
		b.Fatal(err)
	}
}

func steps(b *testing.B, text string) []*passes.Step {
	list, err := builtin.Registry().Steps(text)
	if err != nil {
		b.Fatal(err)
	}
	return list
}

func BenchmarkKit(b *testing.B) {
	host := passtest.CorpusHost(b)
	pipeline := steps(b, "prune")
	for _, saved := range []bool{false, true} {
		list := passtest.ModelNames(b)
		b.Run(fmt.Sprint("saved=", saved), func(b *testing.B) {
			for b.Loop() {
				for _, name := range list {
					var store passtest.Store
					if saved {
						store = passtest.Store{}
					}
					if strings.HasPrefix(name, "k") {
						cook(b, host, name, pipeline, store)
					}
				}
			}
		})
	}
}

func BenchmarkNodes(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			text := []byte(`{"asset":{"version":"2.0"},"extras":{"galley":{"axes":{"key":"time","values":["day","night"],"default":"day"}}},` +
				`"meshes":[{"primitives":[{}]}],"scenes":[{"nodes":[0`)
			for i := 1; i < n; i++ {
				text = fmt.Appendf(text, ",%d", i)
			}
			text = append(text, `]}],"nodes":[{}`...)
			for i := 1; i < n; i++ {
				text = fmt.Appendf(text, `,{"name":"node%d","mesh":0,"translation":[%d.25,0,%d.5],"extras":{"hp":%d,"galley":{"when":{"time":"%s"}}}}`,
					i, i%1000, i/1000, i%7, []string{"day", "day", "night"}[i%3])
			}
			host := &passtest.Host{Files: map[string][]byte{"a.gltf": append(text, "]}"...)}}
			pipeline := steps(b, "resolve-state, prune")
			b.ReportAllocs()
			for b.Loop() {
				cook(b, host, "a.gltf", pipeline, passtest.Store{})
			}
		})
	}
}
