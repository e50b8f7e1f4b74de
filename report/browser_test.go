package report

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/galley/galley/internal/testenv"
)

// A browser is one page of a headless Chromium, driven over the DevTools pipe.
type browser struct {
	*testing.T
	to      *os.File
	from    *bufio.Reader
	session string
	lastID  int
	loaded  bool
}

type params map[string]any

func newBrowser(t *testing.T) *browser {
	if runtime.GOOS == "windows" {
		t.Skip("Go cannot hand a child the DevTools pipe on Windows")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	profile, err := os.MkdirTemp("", "chromium")
	commands, to, err1 := os.Pipe()
	from, answers, err2 := os.Pipe()
	cmd := exec.CommandContext(ctx, testenv.Program(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+profile, "--window-size=1400,900")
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
	b := &browser{T: t, to: to, from: bufio.NewReader(from)}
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
	ExceptionDetails    json.RawMessage
}

// receive fails the test on whatever the page throws or the browser refuses, such as a request.
func (b *browser) receive() (int, answer) {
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

func (b *browser) call(method string, with params) answer {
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

func (b *browser) open(data *Data) {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "report.html"))
	if err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(Write(file, data), file.Close()); err != nil {
		b.Fatal(err)
	}
	b.loaded = false
	for b.call("Page.navigate", params{"url": "file://" + file.Name()}); !b.loaded; {
		b.receive()
	}
}

// eval returns a script's value as JSON, once the page has been drawn. In it, all(s) is the text of what a selector matches.
func (b *browser) eval(script string) json.RawMessage {
	b.Helper()
	return b.call("Runtime.evaluate", params{"awaitPromise": true, "returnByValue": true, "expression": `(async () => {
		await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
		const all = (s) => [...document.querySelectorAll(s)].map((e) => e.textContent).join("|");
		return ` + script + `})()`}).Result.Value
}

func (b *browser) expect(script, want string) {
	b.Helper()
	var got string
	if err := json.Unmarshal(b.eval("String("+script+")"), &got); err != nil || got != want {
		b.Fatalf("%s is %q, want %q", script, got, want)
	}
}

func (b *browser) shows(selector, want string) {
	b.Helper()
	b.expect("all(`"+selector+"`)", want)
}

func (b *browser) press(keys ...string) {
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

func (b *browser) search(text string) {
	b.Helper()
	b.press("/")
	b.call("Input.insertText", params{"text": text})
}

func (b *browser) click(selector string) {
	b.Helper()
	var box struct{ X, Y float64 }
	if err := json.Unmarshal(b.eval("document.querySelector(`"+selector+"`).getBoundingClientRect().toJSON()"), &box); err != nil {
		b.Fatal(err)
	}
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": box.X + 8, "y": box.Y + 8, "button": "left", "clickCount": 1})
	}
}
