//go:build !linux

package watch

import "errors"

// Only inotify keeps one queue for a whole tree, so that reading it dry proves that no write was missed.
type events struct{}

func listen(*Watcher) (*events, error) { return nil, errors.New("file events are used on Linux only") }

func (*events) catchUp() error   { return nil }
func (*events) doubt() error     { return nil }
func (*events) unseen() []string { return nil }
func (*events) close()           {}
