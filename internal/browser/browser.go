// Package browser drives a headless Chromium for tests. The page can reach files and 127.0.0.1, and nothing else.
package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/galley/galley/internal/testenv"
)

// A Page is one page of a headless Chromium, driven over the DevTools pipe.
type Page struct {
	*testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	lastID  int
	loaded  bool
}

type params map[string]any

// Open starts a browser that ends with the test. It draws WebGL in software.
func Open(t *testing.T) *Page {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot hand a child the DevTools pipe on Windows")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	profile, err := os.MkdirTemp("", "chromium")
	commands, to, err1 := os.Pipe()
	from, answers, err2 := os.Pipe()
	cmd := exec.CommandContext(ctx, testenv.Program(t, "chromium"), "--headless", "--no-sandbox", "--use-angle=swiftshader", "--enable-unsafe-swiftshader",
		"--remote-debugging-pipe",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+profile, "--window-size=1400,900")
	cmd.ExtraFiles = []*os.File{commands, answers}
	if err := errors.Join(err, err1, err2, cmd.Start(), commands.Close(), answers.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = to.Close() // which ends the browser
		_ = cmd.Wait()
		cancel()
		_ = errors.Join(from.Close(), os.RemoveAll(profile))
	})
	b := &Page{T: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", params{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", params{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	return b
}

type answer struct {
	TargetID, SessionID string
	Result              struct{ Value json.RawMessage }
	Data                []byte
	ExceptionDetails    json.RawMessage
}

// receive fails the test on whatever the page throws or the browser refuses, such as a request.
func (b *Page) receive() (int, answer) {
	b.Helper()
	text, err := b.from.ReadBytes(0)
	if err != nil {
		b.Fatal(err)
	}
	var message struct {
		ID     int
		Method string
		Result answer
		Error  json.RawMessage
		Params struct{ Entry struct{ Level string } }
	}
	if json.Unmarshal(text[:len(text)-1], &message) != nil || message.Error != nil || message.Result.ExceptionDetails != nil ||
		message.Method == "Runtime.exceptionThrown" || message.Params.Entry.Level == "error" {
		b.Fatalf("%s", text)
	}
	b.loaded = b.loaded || message.Method == "Page.loadEventFired"
	return message.ID, message.Result
}

func (b *Page) call(method string, with params) answer {
	b.Helper()
	b.lastID++
	message := params{"id": b.lastID, "method": method, "params": with}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	text, _ := json.Marshal(message)
	if _, err := b.to.Write(append(text, 0)); err != nil {
		b.Fatal(err)
	}
	for {
		if id, result := b.receive(); id == b.lastID {
			return result
		}
	}
}

// Visit goes to an address and waits for the page to load.
func (b *Page) Visit(url string) {
	b.Helper()
	b.loaded = false
	for b.call("Page.navigate", params{"url": url}); !b.loaded; {
		b.receive()
	}
}

// Screenshot returns what the page shows, as a PNG.
func (b *Page) Screenshot() []byte {
	b.Helper()
	return b.call("Page.captureScreenshot", params{}).Data
}

// Eval returns a script's value as JSON, once the page has been drawn. In it, all(s) is the text of what a selector matches.
func (b *Page) Eval(script string) json.RawMessage {
	b.Helper()
	return b.call("Runtime.evaluate", params{"awaitPromise": true, "returnByValue": true, "expression": `(async () => {
		await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		const all = (s) => [...document.querySelectorAll(s)].map((e) => e.textContent).join("|");
		return ` + script + `})()`}).Result.Value
}

// Expect fails the test unless a script's value, as a string, is want.
func (b *Page) Expect(script, want string) {
	b.Helper()
	var got string
	if err := json.Unmarshal(b.Eval("String("+script+")"), &got); err != nil || got != want {
		b.Fatalf("%s is %q, want %q", script, got, want)
	}
}

// Shows fails the test unless what a selector matches has this text, joined by bars.
func (b *Page) Shows(selector, want string) {
	b.Helper()
	b.Expect("all(`"+selector+"`)", want)
}

// Press presses and releases each key in turn.
func (b *Page) Press(keys ...string) {
	b.Helper()
	for _, key := range keys {
		event := params{"type": "keyDown", "key": key}
		if key == "Enter" {
			event["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", event)
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key})
	}
}

// Type enters text where the focus is.
func (b *Page) Type(text string) {
	b.Helper()
	b.call("Input.insertText", params{"text": text})
}

// Click clicks the first element that a selector matches.
func (b *Page) Click(selector string) {
	b.Helper()
	var box struct{ X, Y float64 }
	if err := json.Unmarshal(b.Eval("document.querySelector(`"+selector+"`).getBoundingClientRect().toJSON()"), &box); err != nil {
		b.Fatal(err)
	}
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": box.X + 8, "y": box.Y + 8, "button": "left", "clickCount": 1})
	}
}
