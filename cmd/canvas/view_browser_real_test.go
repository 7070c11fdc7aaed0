//go:build real

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// startView runs canvas view until the test ends, and returns its link.
func startView(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.Command("canvas", append([]string{"view", "--json"}, args...)...)
	cmd.Stderr = os.Stderr
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Process.Signal(os.Interrupt); cmd.Wait() != nil {
			t.Error("canvas view ended with", cmd.ProcessState)
		}
	})
	var ready struct{ URL string }
	if err := json.NewDecoder(stdout).Decode(&ready); err != nil {
		t.Fatal(err)
	}
	return ready.URL
}

// browser is a tab of Chromium. A script's error, or anything that the page's policy blocks, fails the test.
type browser struct {
	testing.TB
	ctx context.Context
}

func newBrowser(t testing.TB) browser {
	t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1440, 900))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal("Chromium is needed: ", err)
	}
	messages, heard := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err == nil && !strings.Contains(message.Text, "status of 422") { // a damaged folder's
				t.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-heard })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b browser, script string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...)))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// await waits until an expression is true.
func (b browser) await(expression string, args ...any) {
	b.Helper()
	for start := time.Now(); !evaluate[bool](b, "Boolean("+expression+")", args...); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			b.Fatalf("never true: %s\nThe page says:\n%s", fmt.Sprintf(expression, args...), evaluate[string](b, "document.body.innerText"))
		}
	}
}

// see waits for an element that holds a text.
func (b browser) see(selector, text string) {
	b.Helper()
	b.await("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text)
}

func (b browser) count(selector string, n int) {
	b.Helper()
	b.await("document.querySelectorAll(%q).length === %d", selector, n)
}

func (b browser) press(keys string) { b.Helper(); b.do(chromedp.KeyEvent(keys)) }

// tabTo presses Tab until an element that holds a text has the focus.
func (b browser) tabTo(selector, text string) {
	b.Helper()
	b.see(selector, text)
	for range 200 {
		if evaluate[bool](b, "document.activeElement.matches(%q) && document.activeElement.textContent.includes(%q)", selector, text) {
			return
		}
		b.press(kb.Tab)
	}
	b.Fatalf("Tab never reaches %s with %q", selector, text)
}

// activate reaches an element by keyboard, and presses Enter.
func (b browser) activate(selector, text string) {
	b.Helper()
	b.tabTo(selector, text)
	b.press(kb.Enter)
}

// holdMessageOf keeps back the websocket message that act causes, until the page calls release().
func (b browser) holdMessageOf(act func()) {
	b.Helper()
	evaluate[bool](b, `((socket, send = socket.send) => {
		socket.send = function (message) { socket.send = send; window.release = () => send.call(this, message); };
		return delete window.release;
	})(WebSocket.prototype)`)
	act()
	b.await("window.release")
}

// seeInk waits until a chart has drawn in a series' colour.
func (b browser) seeInk(series int) {
	b.Helper()
	b.await(`((chart, colour) => {
		if (!chart?.width) return false;
		const copy = new OffscreenCanvas(chart.width, chart.height).getContext("2d"); // Chromium warns if one canvas is read often
		copy.drawImage(chart, 0, 0);
		const pixels = new Uint32Array(copy.getImageData(0, 0, chart.width, chart.height).data.buffer);
		return pixels.includes(parseInt("ff" + colour.match(/\w\w/g).reverse().join(""), 16));
	})(document.querySelector(".chart canvas"), getComputedStyle(document.body).getPropertyValue("--series-%d"))`, series)
}

// checkPage fails if text became elements, or if the page is wider than a phone.
func (b browser) checkPage() {
	b.Helper()
	b.count("main img, main b, main script", 0)
	b.do(chromedp.EmulateViewport(390, 800))
	b.await("document.documentElement.scrollWidth <= 390")
	b.do(chromedp.ResetViewport())
}
