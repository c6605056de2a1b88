package view

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/tokenlag/tokenlag/internal/testkit"
)

// A browser is a tab of headless Chromium that notes what a page should never do.
type browser struct {
	*testing.T
	ctx context.Context

	mutex                sync.Mutex
	requests, complaints []string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	// The defaults already turn off background networking and sync.
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2 * time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &browser{T: t, ctx: ctx}
	testkit.Must(b, chromedp.Listen(ctx, b.note))
	return b
}

func (b *browser) note(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(event.Request.URL, "data:") {
			b.requests = append(b.requests, event.Request.URL)
		}
	case *log.EventEntryAdded:
		if event.Entry.Level == "error" {
			b.complaints = append(b.complaints, event.Entry.Text)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, event.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprint("console.", event.Type))
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	testkit.Must(b, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	testkit.Must(b, err)
	return value
}

func expect[T any](b *browser, expression string, want T) {
	b.Helper()
	if diff := cmp.Diff(want, evaluate[T](b, expression)); diff != "" {
		b.Errorf("%s:\n%s", expression, diff)
	}
}

const (
	shownPanel  = `section:not([hidden])`
	shownProbes = `[...document.querySelectorAll("section")].filter(s => s.checkVisibility()).map(s => s.querySelector("h3").textContent)`
	// overlappingLabels lists the labels that run into another or off the screen.
	overlappingLabels = `(() => {
		const labels = [...document.querySelectorAll("section:not([hidden]) text")].filter(l => l.textContent);
		const box = l => l.getBoundingClientRect();
		const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
		return labels.filter(l => box(l).left < 0 || box(l).right > innerWidth || labels.some(m => m !== l && overlap(box(l), box(m)))).map(l => l.textContent);
	})()`
	// watchReplay notes each state of the replay: whether the spinner turns, and how much each side shows.
	watchReplay = `{
		const replay = document.querySelector("section:not([hidden]) .replay");
		const shown = s => !s.firstChild.textContent ? "nothing" : s.lastChild.textContent.trim() ? "some" : "all";
		const [spinner, streamed] = replay.querySelectorAll(".screen");
		window.states = new Set();
		new MutationObserver(() => states.add([spinner.matches(".waiting") ? "spinner" : shown(spinner), shown(streamed)].join(" beside ")))
			.observe(replay, {childList: true, subtree: true});
		true
	}`
)

func TestThePageWorksInChromium(t *testing.T) {
	b := startBrowser(t)
	page := renderHTML(t, drawnCheck("steady", "slowed"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	defer server.Close()
	b.do(chromedp.EmulateViewport(375, 800), chromedp.Navigate(server.URL))

	expect(b, `document.documentElement.scrollWidth <= innerWidth`, true)
	expect(b, overlappingLabels, []string{})
	expect(b, `document.querySelector("h1 code").textContent`, markupName)
	expect(b, `document.querySelector(".legend .mark").parentNode.textContent`, "model changed to "+markupName)
	expect(b, `document.querySelectorAll("img").length`, 0)

	expect(b, shownProbes, []string{"slowed"})
	b.do(chromedp.Click(chromedp.CSS(".switch button:nth-child(2)")))
	expect(b, shownProbes, []string{"steady"})

	place := evaluate[[]float64](b, `{
		const phase = document.querySelector('`+shownPanel+` [data-tip^="prefill"]');
		phase.scrollIntoView({block: "center"});
		const box = phase.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2]
	}`)
	// Scrolling hides the tip, so the pointer moves only once the page has come to rest.
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[float64](`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`, chromedp.EvalAwaitPromise))
	testkit.Must(b, err)
	b.do(chromedp.MouseEvent(chromedp.MouseMoved, place[0], place[1]), chromedp.WaitVisible(chromedp.CSS(".tip")))
	if tip := evaluate[string](b, `document.querySelector(".tip").textContent`); !strings.HasPrefix(tip, "prefill: 100 ms, ") {
		t.Errorf("the tip reads %q", tip)
	}

	// The page's clock advances 50 ms a look, so that a busy machine skips no state.
	expect(b, `{ let now = 0; performance.now = () => now += 50; true }`, true)
	expect(b, watchReplay, true)
	b.do(chromedp.Click(chromedp.CSS(shownPanel+" .replay button")),
		chromedp.Poll[chromedp.Void](`states.has("all beside all")`, chromedp.WithPollingTimeout(2*time.Minute)))
	expect(b, `[...states]`, []string{"spinner beside nothing", "spinner beside some", "all beside all"})

	_, err = chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	testkit.Must(b, err)
	b.do(chromedp.Reload())
	expect(b, shownProbes, []string{"slowed", "steady"})

	b.mutex.Lock()
	defer b.mutex.Unlock()
	if diff := cmp.Diff([]string{server.URL + "/", server.URL + "/"}, b.requests); diff != "" {
		t.Errorf("requests besides the page and its reload:\n%s", diff)
	}
	if len(b.complaints) > 0 {
		t.Errorf("the console holds %q", b.complaints)
	}
}

func TestTheHistoryPageWorksInChromium(t *testing.T) {
	b := startBrowser(t)
	page := written(t, historyOf(eventful), "html")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	defer server.Close()
	b.do(chromedp.EmulateViewport(375, 800), chromedp.Navigate(server.URL))

	expect(b, `document.documentElement.scrollWidth <= innerWidth`, true)
	expect(b, overlappingLabels, []string{})
	expect(b, shownProbes, []string{"chat"})
	expect(b, `document.querySelectorAll(".overview li").length`, 4)
	b.do(chromedp.Click(chromedp.CSS(".overview li:nth-child(2) button")))
	expect(b, shownProbes, []string{markupName})
	expect(b, `document.querySelector("`+shownPanel+` .legend .mark").parentNode.textContent`, "model changed to "+markupName)
	expect(b, `document.querySelectorAll("img").length`, 0)

	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.requests) != 1 || len(b.complaints) > 0 {
		t.Errorf("the page asked for %q, and the console holds %q", b.requests, b.complaints)
	}
}
