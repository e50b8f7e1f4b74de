// Package headless is what a game needs of its host, a backend for it that has no devices, and a frame loop that plays
// recorded or scripted runs against cooked content. A Go game or tool can use it to test what it ships.
//
// It promises that a run follows from its layers, its record and its systems alone, so that replaying a run's record
// gives the same trace. A Backend and a Loop belong to one goroutine.
package headless

import "github.com/go-json-experiment/json/jsontext"

// A Platform is a game's host.
type Platform interface {
	// ReadFile returns the content at a cooked path, which must not be changed. For a path that no layer holds the
	// error is a *MissingError.
	ReadFile(path string) ([]byte, error)
	// PollChanged returns the paths whose content has changed since the last call, each once.
	PollChanged() []string

	Display() Display
	// Facts are constant for a run, and must not be changed.
	Facts() Facts

	// BeginFrame starts a frame, and returns what a record feeds into it, if one is playing.
	BeginFrame() Fed
	// PollInput empties the queue of input: the releases, then all else, each in order.
	PollInput() []Input
	// PollSystem empties the queue of system events.
	PollSystem() []Event

	Storage() Storage
	// PlaySound starts the sound at a cooked path, and reports whether the device took it.
	PlaySound(path string) bool
	// AskText shows the system keyboard, and returns what was entered in this frame, if anything was.
	AskText(prompt string) (text string, entered bool)
	Present(Presented)

	// Clock returns nil on a platform that has none.
	Clock() Clock
	// Memory returns nil on a platform that does not count it.
	Memory() Memory
}

// A Display is the size of the screen, in pixels.
type Display struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Facts are what a game may ask about its platform, such as whether it has a keyboard.
type Facts map[string]jsontext.Value

// An Input is one event of a player's. Exactly one of Press, Release and Axis is set.
type Input struct {
	Press   string  `json:"press,omitempty"`
	Release string  `json:"release,omitempty"`
	Axis    string  `json:"axis,omitempty"`
	Value   float64 `json:"value,omitzero"` // where Axis now stands
}

// An Event is something that the system tells a game. The loop acts on those below and passes on any other.
type Event string

// The events that the loop knows.
const (
	Suspend Event = "suspend"
	Resume  Event = "resume"
	Quit    Event = "quit"
)

// A Presented is one frame as it is shown.
type Presented struct {
	Number       int
	Cap          int           // the most frames a second that the game wants; 0 for no limit
	ReloadErrors []ReloadError // sorted by path
}

// A ReloadError is a file that changed and did not load. The game still has its old value.
type ReloadError struct {
	Path string
	Err  error
}

// Storage is a game's saved data.
type Storage interface {
	Get(key string) (value string, found bool)
	Set(key, value string)
	Delete(key string)
	// All returns a copy of everything.
	All() map[string]string
}
