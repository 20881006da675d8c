package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// tab is a page of headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, giveUp := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	ctx, leave := chromedp.NewContext(ctx)
	t.Cleanup(func() { leave(); stop(); giveUp() })
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func send[P, R any](b tab, command cdp.Command[P, R], params P) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, command, params)
	must(b.t, err)
}

func value[T any](b tab, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return result
}

func (b tab) await(what string, holds func() bool) {
	b.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			b.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// serve gives a report's address, on a server that expects no other request.
func serve(t *testing.T, report built) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			t.Errorf("the page asked for %s", r.URL)
		}
		_, _ = fmt.Fprint(w, report.page)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func TestInABrowser(t *testing.T) {
	browserTab := newTab(t)
	teacher, _ := taught(t, "method=freeform", "test_samples=4", "test_every=1")
	search, _ := taught(t, "method=reflect")
	hostileReport := build(t, hostileRuns(t)...)
	addresses := []string{serve(t, build(t, teacher)), serve(t, build(t, teacher, search)), serve(t, hostileReport)}
	step := func(name string, check func(b tab, t *testing.T)) {
		t.Run(name, func(t *testing.T) { check(tab{t, browserTab.ctx}, t) })
	}

	step("nothing is injected or fetched", func(b tab, t *testing.T) {
		var lock sync.Mutex
		var requests []string
		events := chromedp.Events(b.ctx, network.RequestWillBeSent)
		go func() {
			for event, err := range events {
				if err == nil && !strings.HasPrefix(event.Request.URL, "data:") {
					lock.Lock()
					requests = append(requests, event.Request.URL)
					lock.Unlock()
				}
			}
		}()
		send(b, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true}) // the escaping must hold by itself
		defer send(b, page.SetBypassCSP, page.SetBypassCSPParams{})
		for _, address := range addresses {
			b.do(chromedp.Navigate(address))
			same(t, value[string](b, `[typeof injected, document.scripts.length, document.images.length].join()`), "undefined,1,0")
		}
		same(t, strings.Contains(value[string](b, `document.body.innerText`), markup), true)
		seen := func() string {
			lock.Lock()
			defer lock.Unlock()
			return fmt.Sprint(requests)
		}
		b.await("the last page's request", func() bool { return strings.Contains(seen(), addresses[2]) })
		same(t, seen(), fmt.Sprint(addresses))
	})

	step("nothing overflows", func(b tab, t *testing.T) {
		for _, address := range addresses {
			b.do(chromedp.Navigate(address))
			value[int](b, `[...document.querySelectorAll("details")].map(d => d.open = true).length`)
			for _, width := range []int64{320, 390, 768, 880, 1280} {
				b.do(chromedp.EmulateViewport(width, 800))
				if over := value[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
					t.Errorf("at %d px, %s is %d px too wide", width, value[string](b, `document.title`), over)
				}
			}
		}
	})

	step("the prompt is copied exactly", func(b tab, t *testing.T) {
		send(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		_, err := chromedp.CallBrowser(b.ctx, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted})
		must(t, err)
		request := hostileReport.parts[1].Sections[2].Request.Text
		for _, prepare := range []string{`0`, `navigator.clipboard.writeText = undefined, 0`} {
			b.do(chromedp.Navigate(addresses[2]))
			value[int](b, prepare)
			for name, want := range map[string]string{"Instruction": "\n" + hostile, "User 1": markup, "request.json": request} {
				button := fmt.Sprintf(`#run-1-prompt button[aria-label^="Copy: %s"]`, name)
				b.do(chromedp.Click(chromedp.CSS(button)))
				b.await("the copy", func() bool { return value[string](b, "document.querySelector(`"+button+"`).textContent") == "Copied" })
				same(t, value[string](b, `navigator.clipboard.readText()`), want)
			}
		}
	})

	step("dark on a screen and light in print", func(b tab, t *testing.T) {
		for media, ink := range map[string]string{"screen": "rgb(229, 233, 240)", "print": "rgb(28, 35, 48)"} {
			send(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
			same(t, value[string](b, `getComputedStyle(document.body).color + getComputedStyle(document.querySelector("svg .ink")).fill`), ink+ink)
		}
		send(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{})
	})

	step("from a file and with no script, it reads and exports", func(b tab, t *testing.T) {
		folder := t.TempDir()
		must(t, hostileReport.Save(filepath.Join(folder, File)))
		_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
		must(t, err)
		send(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		b.do(chromedp.Navigate("file://" + filepath.Join(folder, File)))
		same(t, value[int](b, `[...document.querySelectorAll("button")].filter(b => b.checkVisibility()).length`), 0)
		same(t, value[int](b, `document.querySelectorAll("figure > svg").length`), len(hostileReport.Figures()))
		same(t, strings.Contains(value[string](b, `document.body.innerText`), "is better than the base prompt"), true)
		f := hostileReport.Figures()[0]
		for name, want := range map[string][]byte{f.Name + ".svg": f.SVG, f.Name + ".csv": f.CSV} {
			b.do(chromedp.Click(chromedp.CSS(`a[download="` + name + `"]`)))
			b.await(name, func() bool {
				got, _ := os.ReadFile(filepath.Join(folder, name))
				return string(got) == string(want)
			})
		}
	})
}
