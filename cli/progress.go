package cli

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/galley/galley/rules"
)

// progressPeriod is how often progress is written. A cook that is done sooner writes once.
const progressPeriod = 100 * time.Millisecond

// A progress shows a cook as a bar on a terminal, and as a line a step elsewhere. What a program printed is kept
// together under the line of its step.
type progress struct {
	app      *app
	terminal bool

	lock        sync.Mutex
	pending     bytes.Buffer
	timer       *time.Timer
	done, total int
	last        string
	barShown    bool
	finished    bool
}

func (a *app) newProgress() *progress {
	return &progress{app: a, terminal: !a.quiet && a.columns() > 0 && os.Getenv("TERM") != "dumb"}
}

func stderrColumns() int {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil {
		return 0
	}
	return max(width, 1)
}

func (p *progress) Waiting(holder string) {
	fmt.Fprintf(p.app.stderr, "waiting for %s, which is using this checkout\n", plain(holder))
}

func (p *progress) Progress(done, total int) {
	if !p.terminal {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.done, p.total = done, max(done, total)
	p.schedule()
}

func (p *progress) Ran(ran rules.Ran) {
	if p.app.quiet {
		return
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.last = plain(ran.Step + " " + ran.Asset)
	log := strings.TrimRight(plain(string(ran.Log)), "\n")
	if log != "" || !p.terminal && !p.app.json || p.app.verbose {
		p.pending.WriteString(p.last + "\n")
	}
	if log != "" {
		p.pending.WriteString("  " + strings.ReplaceAll(log, "\n", "\n  ") + "\n")
	}
	p.schedule()
}

func (p *progress) schedule() {
	if p.timer == nil {
		p.timer = time.AfterFunc(progressPeriod, func() {
			p.lock.Lock()
			defer p.lock.Unlock()
			p.timer = nil
			p.flush()
		})
	}
}

func (p *progress) flush() {
	var text string
	if p.barShown {
		text = "\r\x1b[K"
	}
	text += p.pending.String()
	p.pending.Reset()
	if p.barShown = p.terminal && !p.finished; p.barShown {
		text += p.bar()
	}
	if text != "" {
		fmt.Fprint(p.app.stderr, text)
	}
}

func (p *progress) bar() string {
	const cells = 24
	full := cells * p.done / max(p.total, 1)
	line := []rune(fmt.Sprintf("%s%s %d/%d %s", strings.Repeat("█", full), strings.Repeat("░", cells-full), p.done, p.total,
		strings.ReplaceAll(p.last, "\n", " ")))
	return string(line[:min(len(line), max(p.app.columns()-1, cells+16))])
}

// finish writes what is pending, and takes the bar away.
func (p *progress) finish() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.finished = true
	p.flush()
}
