package main

import (
	"fmt"
	"strings"
	"time"
)

const tableHead = `| Case | Galley | Against | Its time | Times its speed | Target | Peak MB: Galley, other | Notes |
|---|--:|---|--:|--:|---|--:|---|
`

// A row is one comparison. A target of zero is none.
type row struct {
	title      string
	galley     figure
	peerName   string
	peer       figure
	speed      float64 // at least
	megabytes  float64 // under
	size       float64 // of Galley's output over the peer's; 0 if not compared
	sizeAtMost float64
	note       string
}

func showTime(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func showMemory(bytes int64) string {
	if bytes == 0 {
		return "–"
	}
	return fmt.Sprintf("%.0f", float64(bytes)/1e6)
}

func (r row) String() string {
	ratio := r.peer.time.Seconds() / r.galley.time.Seconds()
	var targets, notes []string
	aim := func(format string, target float64, met bool) {
		if target > 0 {
			targets = append(targets, fmt.Sprintf(format, target)+map[bool]string{true: ": met", false: ": **missed**"}[met])
		}
	}
	aim("%.3g×", r.speed, ratio >= r.speed)
	if r.galley.memory > 0 {
		aim("%.0f MB", r.megabytes, float64(r.galley.memory) < r.megabytes*1e6)
	}
	aim("size %.3g×", r.sizeAtMost, r.size <= r.sizeAtMost)
	if r.size > 0 {
		notes = append(notes, fmt.Sprintf("%.2f× the size", r.size))
	}
	if r.note != "" {
		notes = append(notes, r.note)
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %.3g | %s | %s, %s | %s |", r.title, showTime(r.galley.time), r.peerName, showTime(r.peer.time),
		ratio, strings.Join(targets, "; "), showMemory(r.galley.memory), showMemory(r.peer.memory), strings.Join(notes, "; "))
}
