package report

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// none is the index of no asset, and the size of no file.
const none = -1

// columns is Data as the page reads it: an array a field, with assets and repeated text as indices. At 100,000 assets
// that is several times smaller, and quicker to parse, than an object for each.
type columns struct {
	Project    string   `json:"project"`
	Profile    string   `json:"profile"`
	Level      string   `json:"level"`
	Error      string   `json:"error"`
	OtherLevel string   `json:"otherLevel"`
	OtherError string   `json:"otherError"`
	Budget     int64    `json:"budget"`
	Chunks     []Chunk  `json:"chunks"`
	Texts      []string `json:"texts"`

	Name      []string `json:"name"`
	Status    []int    `json:"status"`
	Size      []int64  `json:"size"`
	OtherSize []int64  `json:"otherSize"`
	Rule      []int    `json:"rule"`
	InChunks  []int    `json:"inChunks"` // a text with a chunk on each line

	// Few assets have these, so they are by index.
	Path       map[int]string    `json:"path"` // where it is not the name
	Differs    []int             `json:"differs"`
	From       map[int][3]int    `json:"from"` // asset, kind, via
	Refs       map[int][][3]int  `json:"refs"`
	Passes     map[int][]Pass    `json:"passes"`
	Thumbnails map[int]thumbnail `json:"thumbnails"`

	Steps    [][5]int64 `json:"steps"` // the texts of asset and step, start and duration in microseconds, lane
	Critical []int      `json:"critical"`

	textIndex map[string]int
}

func (c *columns) text(s string) int {
	i, ok := c.textIndex[s]
	if !ok {
		i = len(c.Texts)
		c.textIndex[s], c.Texts = i, append(c.Texts, s)
	}
	return i
}

func newColumns(d *Data) *columns {
	assets := make([]*Asset, len(d.Assets))
	for i := range assets {
		assets[i] = &d.Assets[i]
	}
	slices.SortFunc(assets, func(a, b *Asset) int { return strings.Compare(a.Name, b.Name) })
	n := len(assets)
	c := &columns{
		Project: d.Project, Profile: d.Profile, Level: d.Level, Error: d.Error,
		OtherLevel: d.OtherLevel, OtherError: d.OtherError, Budget: d.Budget,
		Chunks: append([]Chunk{}, d.Chunks...), Name: make([]string, n), Status: make([]int, n), Size: make([]int64, n),
		OtherSize: make([]int64, n), Rule: make([]int, n), InChunks: make([]int, n), Path: map[int]string{}, Differs: []int{},
		From: map[int][3]int{}, Refs: map[int][][3]int{}, Passes: map[int][]Pass{}, textIndex: map[string]int{},
		Thumbnails: thumbnails(assets, d.Read),
	}
	c.text("")
	for i, a := range assets {
		c.Name[i] = a.Name
	}
	link := func(r Ref) ([3]int, bool) {
		target, found := slices.BinarySearch(c.Name, r.Asset)
		return [3]int{target, int(r.Kind), c.text(r.Via)}, found
	}
	for i, a := range assets {
		c.Status[i], c.Size[i], c.OtherSize[i] = int(a.Status), a.Size, none
		c.Rule[i], c.InChunks[i] = c.text(a.Rule), c.text(strings.Join(a.Chunks, "\n"))
		if a.Path != "" && a.Path != a.Name {
			c.Path[i] = a.Path
		}
		if a.Other != nil {
			c.OtherSize[i] = a.Other.Size
		}
		if d.OtherLevel != "" && d.OtherError == "" && (a.Other == nil && a.Status == Ships || a.Other != nil && !a.Other.Same) {
			c.Differs = append(c.Differs, i)
		}
		if from, ok := link(a.From); ok {
			c.From[i] = from
		}
		for _, r := range a.Refs {
			if ref, ok := link(r); ok {
				c.Refs[i] = append(c.Refs[i], ref)
			}
		}
		if len(a.Passes) > 0 {
			c.Passes[i] = a.Passes
		}
	}
	steps := slices.Clone(d.Steps)
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Start, b.Start) })
	c.Steps = make([][5]int64, len(steps))
	var lanes []time.Duration // when each is next free
	for i, s := range steps {
		lane := slices.IndexFunc(lanes, func(free time.Duration) bool { return free <= s.Start })
		if lane < 0 {
			lane, lanes = len(lanes), append(lanes, 0)
		}
		lanes[lane] = s.Start + s.Duration
		c.Steps[i] = [5]int64{int64(c.text(s.Asset)), int64(c.text(s.Name)), s.Start.Microseconds(), s.Duration.Microseconds(), int64(lane)}
	}
	c.Critical = criticalPath(steps)
	return c
}

// criticalPath returns the slowest chain of steps that had to wait for each other, which no number of jobs would
// shorten. Steps are sorted by start.
func criticalPath(steps []Step) []int {
	cost, previous := make([]time.Duration, len(steps)), make([]int, len(steps))
	byAsset := map[string][]int{}
	last := none
	for i, s := range steps {
		previous[i] = none
		waitFor := func(asset string) {
			for _, j := range slices.Backward(byAsset[asset]) {
				if steps[j].Start+steps[j].Duration <= s.Start {
					if cost[j] > cost[i] {
						cost[i], previous[i] = cost[j], j
					}
					return
				}
			}
		}
		waitFor(s.Asset)
		for _, asset := range s.After {
			waitFor(asset)
		}
		byAsset[s.Asset] = append(byAsset[s.Asset], i)
		if cost[i] += s.Duration; last == none || cost[i] > cost[last] {
			last = i
		}
	}
	path := []int{}
	for i := last; i != none; i = previous[i] {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}
