package console

import (
	"fmt"
	"strings"
	"time"
)

const (
	barDelay   = time.Second
	barRefresh = 100 * time.Millisecond
	barCells   = 30
)

type bar struct {
	timer       *time.Timer // nil when no work is being shown
	began       time.Time
	done, total int64
	drawn       int // columns now on the screen
}

// Working shows a progress bar, on a terminal only, from a second after now
// until end is called or results start to appear.
func (c *Console) Working() (end func()) {
	if !IsTerminal(c.err) {
		return func() {}
	}
	c.endBar()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.bar = bar{began: time.Now(), timer: time.AfterFunc(barDelay, c.drawBar)}
	return c.endBar
}

// Progress records how much of the work is done.
func (c *Console) Progress(done, total int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.bar.done, c.bar.total = done, total
}

func (c *Console) drawBar() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	elapsed := time.Since(c.bar.began)
	if c.bar.timer == nil || elapsed < barDelay { // The timer was of work that has ended.
		return
	}
	line := barLine(c.bar.done, c.bar.total, elapsed)
	// A line that wrapped could not be erased.
	line = line[:min(len(line), max(width(c.err)-1, 0))]
	fmt.Fprintf(c.err, "\r%-*s", c.bar.drawn, line)
	c.bar.drawn = len(line)
	c.bar.timer.Reset(barRefresh)
}

// barLine shows only the time while there is no reading to measure, as in a sort.
func barLine(done, total int64, elapsed time.Duration) string {
	if done >= total {
		return fmt.Sprintf("working, %.1f s", elapsed.Seconds())
	}
	share := max(float64(done)/float64(total), 0)
	return fmt.Sprintf("[%-*s] %2d%%, %.1f s",
		barCells, strings.Repeat("=", int(share*barCells))+">", int(share*100), elapsed.Seconds())
}

func (c *Console) endBar() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar.timer != nil {
		c.bar.timer.Stop()
		c.bar.timer = nil
		c.eraseBar()
	}
}

// eraseBar uses spaces, not an escape sequence, which older Windows consoles lack.
func (c *Console) eraseBar() {
	if c.bar.drawn > 0 {
		fmt.Fprintf(c.err, "\r%*s\r", c.bar.drawn, "")
		c.bar.drawn = 0
	}
}
