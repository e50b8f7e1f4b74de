package graph

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/galley/galley/internal/stamp"
)

// A sheet is a spreadsheet on disk. Cell i is the file named i, which holds a number and the cells that it adds. A
// cell whose number is odd reads only the parity of the others, and a negative one fails.
type sheet struct {
	t     *testing.T
	root  string
	graph *Graph
	lock  sync.Mutex
	ran   map[string]int
}

const cell = FirstDerived

func newSheet(t *testing.T) *sheet {
	s := &sheet{t: t, root: t.TempDir()}
	s.reopen()
	t.Cleanup(func() { s.graph.Close() })
	return s
}

func (s *sheet) reopen() {
	if s.graph != nil {
		s.graph.Close()
	}
	s.graph = Open(Config{Root: s.root, Folder: s.root, Read: func(path string) ([]byte, stamp.Stamp) {
		data, _ := os.ReadFile(filepath.Join(s.root, path))
		return data, stamp.Unknown
	}})
}

func (s *sheet) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.root, name), []byte(text), 0o666); err != nil {
		s.t.Fatal(err)
	}
}

func add(text string, read func(cells []string, parity bool) ([][]byte, error)) ([]byte, error) {
	fields := strings.Fields(text)
	sum, _ := strconv.Atoi(fields[0])
	if sum < 0 {
		return nil, errors.New("negative")
	}
	values, err := read(fields[1:], sum%2 == 1)
	for _, value := range values {
		n, _ := strconv.Atoi(string(value))
		sum = (sum + n) % 1000
	}
	return fmt.Appendf(nil, "%d%03d", sum%2, sum), err
}

func (s *sheet) naive(name string) ([]byte, error) {
	text, _ := os.ReadFile(filepath.Join(s.root, name))
	return add(string(text), func(cells []string, parity bool) ([][]byte, error) {
		var values [][]byte
		for _, name := range cells {
			value, err := s.naive(name)
			if err != nil {
				return nil, err
			}
			if parity {
				value = value[:1]
			}
			values = append(values, value)
		}
		return values, nil
	})
}

func (s *sheet) compute(t *Task, key Key) (Value, error) {
	s.lock.Lock()
	s.ran[key.Name]++
	s.lock.Unlock()
	runtime.Gosched() // so that other tasks come to wait for this one
	text, err := t.Get(Key{Disk, key.Name})
	if err != nil {
		return Value{}, err
	}
	data, err := add(string(text), func(cells []string, parity bool) ([][]byte, error) {
		var keys []Key
		for _, name := range cells {
			keys = append(keys, Key{cell, name})
		}
		if parity {
			return t.Shapes(keys)
		} else if len(keys) == 1 {
			value, err := t.Get(keys[0])
			return [][]byte{value}, err
		}
		return t.GetAll(keys)
	})
	return Value{data, 1}, err
}

func (s *sheet) get(name string, jobs int) (value []byte, err error) {
	s.ran = map[string]int{}
	s.graph.Sweep()
	err = s.graph.Run(context.Background(), jobs, s.compute, func(t *Task) (err error) {
		value, err = t.Get(Key{cell, name})
		return err
	})
	if errors.Is(err, ErrDamaged) {
		s.graph.Reset()
		return s.get(name, jobs)
	}
	if err := s.graph.Save(); err != nil {
		s.t.Fatal(err)
	}
	return value, err
}

func (s *sheet) damage(random *rand.Rand) {
	s.graph.Close()
	path := filepath.Join(s.root, []string{baseName, journalName}[random.IntN(2)])
	if data, _ := os.ReadFile(path); len(data) > 0 {
		at := random.IntN(len(data))
		if data[at] ^= 1 << random.IntN(8); random.IntN(2) == 0 {
			data = data[:at]
		}
		s.write(filepath.Base(path), string(data))
	}
	s.reopen()
}

func TestRandomEditsMatchNaiveEvaluation(t *testing.T) {
	const cells = 150
	for seed := range uint64(6) {
		random, s := rand.New(rand.NewPCG(seed, 1)), newSheet(t)
		edit := func(i int) {
			text := strconv.Itoa(random.IntN(200) - 1)
			for reads := random.IntN(4); reads > 0 && i > 0; reads-- {
				text += " " + strconv.Itoa(random.IntN(i))
			}
			s.write(strconv.Itoa(i), text)
		}
		for i := range cells {
			edit(i)
		}
		for step := range 400 {
			for range random.IntN(4) {
				edit(random.IntN(cells))
			}
			switch random.IntN(20) {
			case 0:
				s.damage(random)
			case 1:
				if err := s.graph.compact(); err != nil {
					t.Fatal(err)
				}
			case 2, 3, 4, 5, 6, 7:
				s.reopen()
			}
			name := strconv.Itoa(cells - 1 - random.IntN(30))
			got, err := s.get(name, 1+random.IntN(4))
			want, wantErr := s.naive(name)
			if (err == nil) != (wantErr == nil) || string(got) != string(want) && err == nil {
				t.Fatalf("seed %d step %d: got %q, %v; want %q, %v", seed, step, got, err, want, wantErr)
			}
			for name, times := range s.ran {
				if times > 1 {
					t.Fatalf("seed %d step %d: cell %s was computed %d times", seed, step, name, times)
				}
			}
			if _, err := s.get(name, 2); err == nil && len(s.ran) > 0 {
				t.Fatalf("seed %d step %d: a second run computed %v", seed, step, s.ran)
			}
		}
	}
}

func TestUnchangedShapeStopsTheRerun(t *testing.T) {
	s := newSheet(t)
	s.write("leaf", "2")
	s.write("parity", "1 leaf")
	s.write("top", "0 parity")
	_, _ = s.get("top", 2)
	s.reopen()
	s.write("leaf", "4")
	if _, err := s.get("top", 2); err != nil || len(s.ran) != 1 || s.ran["leaf"] != 1 {
		t.Fatalf("computed %v, %v; want the leaf alone", s.ran, err)
	}
}

func TestWaitersGetTheNewValue(t *testing.T) {
	s := newSheet(t)
	top := "0"
	for i := range 20 {
		s.write(strconv.Itoa(i), "0 shared")
		top += " " + strconv.Itoa(i)
	}
	s.write("top", top)
	for round := range 200 {
		s.graph.Reset() // a node that is only checked is not waited for in this way
		s.write("shared", strconv.Itoa(2*round))
		got, err := s.get("top", 8)
		if want, _ := s.naive("top"); string(got) != string(want) {
			t.Fatalf("round %d: got %q, %v; want %q", round, got, err, want)
		}
	}
}

func TestCycleGivesItsChain(t *testing.T) {
	for jobs := 1; jobs < 5; jobs++ {
		s := newSheet(t)
		s.write("top", "0 a b c")
		s.write("a", "0 b")
		s.write("b", "0 c")
		s.write("c", "0 a")
		_, err := s.get("top", jobs)
		if cycle, ok := errors.AsType[*CycleError](err); !ok || len(cycle.Chain) != 3 {
			t.Fatalf("got %v, want a cycle of three", err)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add(uint16(40), []byte{1}, false)
	f.Add(uint16(9), []byte{0xff, 0xff, 0xff}, true)
	f.Fuzz(func(t *testing.T, at uint16, junk []byte, inJournal bool) {
		s := newSheet(t)
		s.write("a", "2")
		s.write("top", "0 a a")
		_, _ = s.get("top", 1)
		s.write("a", "4")
		_, _ = s.get("top", 1)
		s.graph.Close()
		name := map[bool]string{false: baseName, true: journalName}[inJournal]
		data, _ := os.ReadFile(filepath.Join(s.root, name))
		copy(data[int(at)%len(data):], junk)
		s.write(name, string(data))
		s.reopen()
		if got, err := s.get("top", 1); string(got) != "0008" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
