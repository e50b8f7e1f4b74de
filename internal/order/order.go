// Package order is the one ordering of Galley: of a pipeline's phases and steps, of plugins, and of a playtest's phases
// and systems.
//
// It promises that the first item registered takes the earliest place that the constraints allow, then the second, and
// so on, and that nothing else decides.
package order

import (
	"container/heap"
	"fmt"
	"slices"
	"strings"
)

// An Item is something to order. An item with no name cannot be mentioned by another.
type Item struct {
	Name          string
	Owner         string // who registered it, for messages
	After, Before []string
	Phase         string // for Phased alone
}

// Sort returns the positions of items in the order that they run. What says what an item is, for messages: "phase". A
// constraint that names no item is ignored.
func Sort(what string, items []Item) ([]int, error) {
	index, err := indexOf(what, items)
	if err != nil {
		return nil, err
	}
	earlier := make([][]int, len(items)) // what must come before each item
	waiting := make([]int, len(items))   // how many unplaced items must come after it
	constraints(items, index, func(first, second int) {
		earlier[second] = append(earlier[second], first)
		waiting[first]++
	})
	var free highest
	for i := range items {
		if waiting[i] == 0 {
			heap.Push(&free, i)
		}
	}
	sorted := make([]int, len(items))
	for place := len(items) - 1; place >= 0; place-- {
		if len(free) == 0 {
			return nil, cycle(what, items, earlier)
		}
		sorted[place] = heap.Pop(&free).(int)
		for _, first := range earlier[sorted[place]] {
			if waiting[first]--; waiting[first] == 0 {
				heap.Push(&free, first)
			}
		}
	}
	return sorted, nil
}

func indexOf(what string, items []Item) (map[string]int, error) {
	index := make(map[string]int, len(items))
	for i, item := range items {
		if first, twice := index[item.Name]; twice {
			return nil, fmt.Errorf("the %s %q is registered twice: by %s and by %s", what, item.Name, items[first].Owner, item.Owner)
		}
		if item.Name != "" {
			index[item.Name] = i
		}
	}
	return index, nil
}

func constraints(items []Item, index map[string]int, visit func(first, second int)) {
	for i, item := range items {
		for _, name := range item.After {
			if other, ok := index[name]; ok {
				visit(other, i)
			}
		}
		for _, name := range item.Before {
			if other, ok := index[name]; ok {
				visit(i, other)
			}
		}
	}
}

// cycle names the items that must come before themselves.
func cycle(what string, items []Item, earlier [][]int) error {
	var members []string
	for i, item := range items {
		seen := make([]bool, len(items))
		for stack := slices.Clone(earlier[i]); len(stack) > 0; {
			next := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; !seen[next] {
				seen[next] = true
				stack = append(stack, earlier[next]...)
			}
		}
		if seen[i] {
			members = append(members, item.describe())
		}
	}
	return fmt.Errorf(`these %ss must each come before themselves, by their "after" and "before": %s`, what, strings.Join(members, ", "))
}

func (item Item) describe() string {
	if item.Name == "" {
		return "one of " + item.Owner + " with no name"
	}
	return fmt.Sprintf("%q", item.Name)
}

type highest []int

func (h highest) Len() int           { return len(h) }
func (h highest) Less(i, j int) bool { return h[i] > h[j] }
func (h highest) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *highest) Push(x any)        { *h = append(*h, x.(int)) }
func (h *highest) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
