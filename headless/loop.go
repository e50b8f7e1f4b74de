package headless

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// A Config says what a Loop runs.
type Config struct {
	Name      string // of the run, for messages
	World     string // the cooked path of the model that is loaded before the first frame, if any
	MaxMemory int64  // the most live bytes; 0 for no limit
	Phases    []Phase
	Systems   []System
	Plugins   []Plugin // in the order installed
}

// A Loop runs frames on a platform, and is what its systems work through.
type Loop struct {
	// Frame is what has happened in the frame that is running, or that ran last.
	Frame Frame
	// Cap is handed to the platform with each frame: the most frames a second that the game wants.
	Cap int

	name      string
	platform  Platform
	maxMemory int64

	registered []*registration
	stages     []stage // of the next frame
	phase      string

	slots         map[string]*slot
	failedReloads map[string]error
	scene         *Scene

	record   Record
	recorded *Fed            // this frame of the record
	used     map[string]bool // the paths that the record has as used
	trace    []string
}

// A Frame is the state of the input in one frame.
type Frame struct {
	Number            int      // from 1; 0 while the world loads
	Pressed, Released []string // in this frame, in order
	Held              []string // sorted
	Axes              map[string]float64
	Events            []Event // of this frame, in order
	Suspended         bool
	Quit              bool // no frame follows this one
}

// A Failure is why a run stopped.
type Failure struct {
	Frame  int
	System string // empty when it was not a system that failed
	Err    error
}

func (f *Failure) Error() string {
	if f.System != "" {
		return fmt.Sprintf("frame %d, system %q: %v", f.Frame, f.System, f.Err)
	}
	return fmt.Sprintf("frame %d: %v", f.Frame, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// setupPhase tags the memory that is taken outside any frame.
const setupPhase = "setup"

// NewLoop orders the systems and loads the world. When the world does not load, the error is a *Failure.
func NewLoop(platform Platform, config Config) (*Loop, error) {
	l := &Loop{name: cmp.Or(config.Name, "the playtest"), platform: platform, maxMemory: config.MaxMemory, phase: setupPhase,
		slots: map[string]*slot{}, failedReloads: map[string]error{}, used: map[string]bool{}, recorded: &Fed{}}
	l.Frame.Axes = map[string]float64{}
	l.record.Header = Header{RecordVersion, platform.Display(), platform.Facts(), platform.Storage().All()}
	registered := []*registration{{Plugin{Name: l.name, Phases: config.Phases, Systems: config.Systems}, true}}
	for _, plugin := range config.Plugins {
		registered = append(registered, &registration{Plugin: plugin})
	}
	if err := l.arrange(registered); err != nil {
		return nil, err
	}
	if config.World != "" {
		l.scene = &Scene{path: cookedPath(config.World)}
		_, err := l.hold(l.scene.path)
		if err := l.checked("", err); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Platform returns what the loop runs on. Sound and text go through Play and AskText, which record the answers.
func (l *Loop) Platform() Platform { return l.platform }

// Scene returns the world, or nil when the loop has none.
func (l *Loop) Scene() *Scene { return l.scene }

// Trace returns all that has happened, an event a line. With a fake clock and counted memory it repeats exactly.
func (l *Loop) Trace() []string { return slices.Clip(l.trace) }

// Record returns the run so far. Played with the same systems and content, it gives the same trace.
func (l *Loop) Record() *Record { return &Record{l.record.Header, slices.Clone(l.record.Frames)} }

// Note adds a system's own line to the trace.
func (l *Loop) Note(text string) { l.tracef("note %q", text) }

func (l *Loop) tracef(format string, args ...any) {
	l.trace = append(l.trace, fmt.Sprintf("%d: ", l.Frame.Number)+fmt.Sprintf(format, args...))
}

// Run runs some more frames, or fewer if the game is told to quit.
func (l *Loop) Run(ctx context.Context, frames int) error {
	for ; frames > 0 && !l.Frame.Quit; frames-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.Step(); err != nil {
			return err
		}
	}
	return nil
}

// Step runs one frame. Its error is a *Failure.
func (l *Loop) Step() error {
	fed := l.platform.BeginFrame()
	fed.Input, fed.System = l.platform.PollInput(), l.platform.PollSystem()
	l.record.Frames = append(l.record.Frames, fed)
	l.recorded = &l.record.Frames[len(l.record.Frames)-1]
	l.recorded.Used = nil
	l.Frame.Number++
	defer func() { l.phase = setupPhase }()
	for _, stage := range l.stages {
		switch l.phase = stage.name; stage.name {
		case InputPhase:
			l.takeInput(fed)
		case LoadPhase:
			if err := l.checked("", l.takeLoads(fed)); err != nil {
				return err
			}
		}
		for _, system := range stage.systems {
			var err error
			if system.Run != nil {
				err = system.Run(l)
			} else {
				err = system.Assimilate(l, fed)
			}
			if err := l.checked(system.Name, err); err != nil {
				return err
			}
		}
		if stage.name == PresentPhase && !l.Frame.Suspended {
			l.platform.Present(Presented{l.Frame.Number, l.Cap, l.reloadErrors()})
		}
	}
	return l.checked("", l.checkUsed(fed.Used))
}

// checked returns the failure of a system, or of the loop itself: its error, or else too much memory.
func (l *Loop) checked(system string, err error) error {
	if memory := l.platform.Memory(); err == nil && memory != nil && l.maxMemory > 0 {
		if stats := memory.Stats(); stats.Peak > l.maxMemory {
			err = &MemoryError{stats.Peak, l.maxMemory, l.largest()}
		}
	}
	if err != nil {
		return &Failure{l.Frame.Number, system, err}
	}
	return nil
}

// A MemoryError reports more live memory than a run allows.
type MemoryError struct {
	Live, Limit int64
	Largest     []Allocation // a few of what is loaded, largest first
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%d bytes are live, and the limit is %d", e.Live, e.Limit)
}

func (l *Loop) largest() []Allocation {
	var list []Allocation
	for _, s := range l.slots {
		if s.asset != nil {
			list = append(list, s.allocation)
		}
	}
	slices.SortFunc(list, func(a, b Allocation) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path)) })
	return list[:min(len(list), 5)]
}

func (l *Loop) takeInput(fed Fed) {
	f := &l.Frame
	f.Pressed, f.Released, f.Events, f.Held = nil, nil, fed.System, slices.Clone(f.Held)
	for _, event := range fed.System {
		l.tracef("system %s", event)
		f.Suspended = event == Suspend || f.Suspended && event != Resume
		f.Quit = f.Quit || event == Quit
	}
	for _, input := range fed.Input {
		switch at, held := slices.BinarySearch(f.Held, input.Press+input.Release); {
		case input.Press != "":
			l.tracef("press %s", input.Press)
			if f.Pressed = append(f.Pressed, input.Press); !held {
				f.Held = slices.Insert(f.Held, at, input.Press)
			}
		case input.Release != "":
			l.tracef("release %s", input.Release)
			if f.Released = append(f.Released, input.Release); held {
				f.Held = slices.Delete(f.Held, at, at+1)
			}
		default:
			l.tracef("axis %s %v", input.Axis, input.Value)
			f.Axes[input.Axis] = input.Value
		}
	}
}

// takeLoads reloads what changed and does as the record says. A path that a frame both loads and unloads is unloaded
// first if it was loaded, and otherwise last.
func (l *Loop) takeLoads(fed Fed) error {
	l.reload(l.platform.PollChanged())
	var passing []string
	for _, path := range fed.Unload {
		if l.Loaded(path) == nil {
			passing = append(passing, path)
		}
		l.Unload(path)
	}
	for _, path := range fed.Load {
		if _, err := l.hold(cookedPath(path)); err != nil {
			return err
		}
	}
	for _, path := range passing {
		l.Unload(path)
	}
	for _, key := range slices.Sorted(maps.Keys(fed.State)) {
		if err := l.Switch(key, fed.State[key]); err != nil {
			return err
		}
	}
	return nil
}

// checkUsed looks for what the recorded run's systems asked for, so that a record tests that even without them.
func (l *Loop) checkUsed(paths []string) error {
	for _, path := range paths {
		if !l.used[path] {
			if _, err := l.platform.ReadFile(path); err != nil {
				return err
			}
			l.use(path)
		}
	}
	return nil
}

// Play loads the sound at a cooked path and plays it. It reports whether the device took it.
func (l *Loop) Play(path string) (bool, error) {
	asset, err := l.Load(path)
	if err != nil {
		return false, err
	}
	taken := l.platform.PlaySound(asset.Path)
	if taken {
		l.tracef("play %s", asset.Path)
	} else {
		l.tracef("the sound device refused %s", asset.Path)
		l.recorded.Sound = &taken
	}
	return taken, nil
}

// AskText asks the system keyboard, and returns what was entered in this frame, if anything was.
func (l *Loop) AskText(prompt string) (string, bool) {
	text, entered := l.platform.AskText(prompt)
	if entered {
		l.tracef("text %q", text)
		l.recorded.Text = &text
	}
	return text, entered
}
