package headless

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
)

// Options say what a Backend starts with.
type Options struct {
	Layers []Layer // the first that holds a path wins
	// Facts are the profile's. The fact "display", as in {"width": 640, "height": 360}, sets the display.
	Facts Facts
	// Record, if set, is played from the first frame. Its display and facts take the place of the profile's.
	Record *Record
}

// A Backend is a Platform with no devices. It starts with a fake clock, counted memory and storage in memory.
type Backend struct {
	// Texts are what the system keyboard answers, one a frame in which it is asked, once any record has played.
	Texts []string
	// Muted makes the sound device refuse sounds, once any record has played.
	Muted bool
	// OnPresent, if set, is called with each frame that is presented.
	OnPresent func(Presented)

	Played    []string  // the sounds that the device took, in order
	Prompts   []string  // what the system keyboard was asked, in order
	Presented int       // how many frames were presented
	Last      Presented // the last of them

	layers  []Layer
	changes []Files // by layer
	changed []string
	display Display
	facts   Facts
	input   []Input
	events  []Event
	storage Storage
	clock   Clock
	memory  Memory

	frames  []Fed // of the record, yet to play
	playing bool  // this frame is the record's
	fed     Fed
}

// NewBackend returns a backend before its first frame.
func NewBackend(options Options) *Backend {
	b := &Backend{layers: options.Layers, changes: make([]Files, len(options.Layers)), display: Display{1280, 720}, facts: Facts{},
		clock: &FakeClock{Step: DefaultFrameTime}, memory: CountedMemory(DefaultScopes())}
	maps.Copy(b.facts, options.Facts)
	var display Display
	if json.Unmarshal(b.facts["display"], &display) == nil && display != (Display{}) {
		b.display = display
	}
	storage := MapStorage{}
	if r := options.Record; r != nil {
		if r.Display != (Display{}) {
			b.display = r.Display
		}
		maps.Copy(b.facts, r.Facts)
		maps.Copy(storage, r.Storage)
		b.frames = r.Frames
	}
	b.storage = storage
	return b
}

// SetStorage replaces the storage, and what the record put in it.
func (b *Backend) SetStorage(storage Storage) { b.storage = storage }

// SetClock replaces the clock. With nil there is none.
func (b *Backend) SetClock(clock Clock) { b.clock = clock }

// SetMemory replaces the count of memory, before anything is loaded. With nil there is none.
func (b *Backend) SetMemory(memory Memory) { b.memory = memory }

// QueueInput adds to what the next poll returns.
func (b *Backend) QueueInput(input ...Input) { b.input = append(b.input, input...) }

// QueueSystem adds to what the next poll returns.
func (b *Backend) QueueSystem(events ...Event) { b.events = append(b.events, events...) }

// Change puts new content at a path of a layer, counted from 0, and then tells the path. Nil content takes the file
// out of that layer. Nothing is written to disk.
func (b *Backend) Change(layer int, path string, data []byte) error {
	if layer < 0 || layer >= len(b.layers) {
		return fmt.Errorf("there is no layer %d; %d are mounted", layer, len(b.layers))
	}
	if b.changes[layer] == nil {
		b.changes[layer] = Files{}
	}
	path = cookedPath(path)
	if b.changes[layer][path] = data; !slices.Contains(b.changed, path) {
		b.changed = append(b.changed, path)
	}
	return nil
}

// ReadFile implements Platform.
func (b *Backend) ReadFile(path string) ([]byte, error) {
	path = cookedPath(path)
	var remover Layer
	for i, layer := range b.layers {
		if remover != nil && !otherChunks(remover, layer) {
			continue
		}
		if data, changed := b.changes[i][path]; data != nil {
			return data, nil
		} else if changed {
			continue
		}
		data, err := layer.ReadFile(path)
		if errors.Is(err, ErrRemoved) {
			remover = layer
		} else if !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return nil, &MissingError{path}
}

// BeginFrame implements Platform.
func (b *Backend) BeginFrame() Fed {
	if b.clock != nil {
		b.clock.Tick()
	}
	if b.memory != nil {
		b.memory.Tick()
	}
	if b.fed, b.playing = (Fed{}), len(b.frames) > 0; b.playing {
		b.fed, b.frames = b.frames[0], b.frames[1:]
		b.QueueInput(b.fed.Input...)
		b.QueueSystem(b.fed.System...)
	}
	return b.fed
}

func drain[T any](queue *[]T) []T {
	all := *queue
	*queue = nil
	return all
}

// PollInput implements Platform.
func (b *Backend) PollInput() []Input {
	var releases, others []Input
	for _, input := range drain(&b.input) {
		if input.Release != "" {
			releases = append(releases, input)
		} else {
			others = append(others, input)
		}
	}
	return append(releases, others...)
}

// PlaySound implements Platform.
func (b *Backend) PlaySound(path string) bool {
	taken := !b.Muted
	if b.playing {
		taken = b.fed.Sound == nil || *b.fed.Sound
	}
	if taken {
		b.Played = append(b.Played, path)
	}
	return taken
}

// AskText implements Platform. Within a frame it always gives the same answer.
func (b *Backend) AskText(prompt string) (string, bool) {
	b.Prompts = append(b.Prompts, prompt)
	if !b.playing && b.fed.Text == nil && len(b.Texts) > 0 {
		b.fed.Text, b.Texts = new(b.Texts[0]), b.Texts[1:]
	}
	if b.fed.Text == nil {
		return "", false
	}
	return *b.fed.Text, true
}

// Present implements Platform.
func (b *Backend) Present(frame Presented) {
	b.Presented++
	if b.Last = frame; b.OnPresent != nil {
		b.OnPresent(frame)
	}
}

func (b *Backend) PollChanged() []string { return drain(&b.changed) }
func (b *Backend) PollSystem() []Event   { return drain(&b.events) }
func (b *Backend) Display() Display      { return b.display }
func (b *Backend) Facts() Facts          { return b.facts }
func (b *Backend) Storage() Storage      { return b.storage }
func (b *Backend) Clock() Clock          { return b.clock }
func (b *Backend) Memory() Memory        { return b.memory }

// MapStorage is Storage in memory.
type MapStorage map[string]string

func (m MapStorage) Get(key string) (string, bool) { value, found := m[key]; return value, found }
func (m MapStorage) Set(key, value string)         { m[key] = value }
func (m MapStorage) Delete(key string)             { delete(m, key) }
func (m MapStorage) All() map[string]string        { return maps.Clone(m) }
