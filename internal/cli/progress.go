package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	barSteps      = 1000
	barWidth      = 24
	firstLineWait = 2 * time.Second // quick stages stay out of logs
	lineInterval  = 15 * time.Second
)

// display is standard error: notes, and the progress of one stage of work at a time. A terminal
// gets a bar, and anything else an occasional line. Its methods may be called from any goroutine.
type display struct {
	to       io.Writer
	terminal bool
	now      func() time.Time

	mu    sync.Mutex
	stage stage
	bar   *bar // nil while none is drawn
}

// stage is a stretch of work whose pace predicts its end.
type stage struct {
	name     string
	began    time.Time
	from     float64 // the fraction that was done when it began
	nextLine time.Time
}

func newDisplay(to io.Writer) *display {
	return &display{to: to, terminal: fitsBar(to), now: time.Now}
}

// fitsBar is false also for the terminals of no size that CI systems and containers hand out.
func fitsBar(to io.Writer) bool {
	file, ok := to.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return err == nil && width > barWidth
}

// logf prints a line that stays.
func (d *display) logf(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.eraseBar()
	d.println(fmt.Sprintf(format, args...))
}

// progress shows that a fraction of the named stage is done.
func (d *display) progress(name string, fraction float64, detail string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	fraction = min(max(fraction, 0), 1)
	if name != d.stage.name {
		d.eraseBar()
		d.stage = stage{name: name, began: now, from: fraction, nextLine: now.Add(firstLineWait)}
	}
	status := d.stage.status(now, fraction, detail)
	switch {
	case d.terminal:
		if d.bar == nil {
			d.bar = newBar(d.to, printable(name))
		}
		d.bar.set(fraction, printable(status))
	case !now.Before(d.stage.nextLine):
		d.println(name + ": " + status)
		d.stage.nextLine = now.Add(lineInterval)
	}
}

// count is progress through a known number of things.
func (d *display) count(name string, done, total int) {
	d.progress(name, float64(done)/float64(max(total, 1)), fmt.Sprintf("%d of %d", done, total))
}

// transfer is progress through a download or a conversion, in bytes.
func (d *display) transfer(name string, done, total int64) {
	if done == 0 && total == 0 { // a wait of unknown length
		d.logf("%s", name)
		return
	}
	if total <= 0 {
		d.progress(name, 0, byteSize(done))
		return
	}
	d.progress(name, float64(done)/float64(total), byteSize(done)+" of "+byteSize(total))
}

// clear ends the stage. It must come before a result, which may share the terminal with the bar.
func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.eraseBar()
	d.stage = stage{}
}

func (d *display) eraseBar() {
	if d.bar != nil {
		d.bar.erase()
		d.bar = nil
	}
}

func (d *display) println(line string) {
	_, _ = fmt.Fprintln(d.to, printable(line)) // there is nowhere left to report a failure
}

func (s stage) status(now time.Time, fraction float64, detail string) string {
	parts := []string{fmt.Sprintf("%d%%", int(100*fraction))}
	if fraction > s.from && fraction < 1 {
		left := time.Duration(float64(now.Sub(s.began)) * (1 - fraction) / (fraction - s.from))
		parts = append(parts, left.Round(time.Second).String()+" left")
	}
	if detail != "" {
		parts = append(parts, detail)
	}
	return list(parts)
}

// bar is one line of a terminal, redrawn in the background.
type bar struct {
	screen *mpb.Progress
	line   *mpb.Bar
	status atomic.Pointer[string]
}

func newBar(terminal io.Writer, name string) *bar {
	b := &bar{screen: mpb.New(mpb.WithOutput(terminal))}
	b.status.Store(new(string))
	// With a step to spare it never completes, so erase always has a live bar to drop.
	b.line = b.screen.AddBar(barSteps+1,
		mpb.BarWidth(barWidth),
		mpb.BarFillerTrim(), // the spaces are ours, so they stay when a narrow terminal drops the bar
		mpb.PrependDecorators(decor.Name(name+" ")),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return " " + *b.status.Load() })))
	return b
}

func (b *bar) set(fraction float64, status string) {
	status = strings.Join(strings.Fields(status), " ")
	b.status.Store(&status)
	b.line.SetCurrent(int64(fraction * barSteps))
}

func (b *bar) erase() {
	b.line.Abort(true)
	b.screen.Wait()
}
