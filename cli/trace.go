package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/galley/galley/rules"
)

// A traceEvent is a complete event of Chrome's Trace Event Format. Times are in microseconds.
type traceEvent struct {
	Name     string  `json:"name"`
	Category string  `json:"cat"`
	Phase    string  `json:"ph"`
	Start    float64 `json:"ts"`
	Duration float64 `json:"dur"`
	Process  int     `json:"pid"`
	Lane     int     `json:"tid"`
}

// writeTrace puts each step in the first lane that is free when it starts.
func writeTrace(path string, steps []rules.Ran) error {
	var events []traceEvent
	var lanes []time.Duration
	for _, step := range slices.SortedFunc(slices.Values(steps), func(a, b rules.Ran) int { return cmp.Compare(a.Start, b.Start) }) {
		lane := slices.IndexFunc(lanes, func(end time.Duration) bool { return end <= step.Start })
		if lane < 0 {
			lane, lanes = len(lanes), append(lanes, 0)
		}
		lanes[lane] = step.Start + step.Duration
		events = append(events, traceEvent{step.Step + " " + step.Asset, step.Step, "X", float64(step.Start) / 1e3, float64(step.Duration) / 1e3, 1, lane + 1})
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(printJSON(file, map[string][]traceEvent{"traceEvents": events}), file.Close())
}
