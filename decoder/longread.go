package decoder

import (
	"fmt"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/internal/digits"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// longReadTime makes a first pass long, however few bytes it has before it.
const longReadTime = 3 * time.Second

// firstReads adds up the first passes of one listing.
type firstReads struct {
	mu    sync.Mutex
	logs  int
	bytes int64
	// explained has the reasons that Options.LongRead has been given.
	explained map[string]bool
}

// explainIfLong tells Options.LongRead, once for each reason, if a first pass makes the listing's reading long.
// Call done when the pass ends.
func (v *inventory) explainIfLong(logs []*Log, reason string) (done func()) {
	reads := &v.firstReads
	reads.mu.Lock()
	reads.logs, reads.bytes = reads.logs+len(logs), reads.bytes+storedSize(logs)
	message := fmt.Sprintf("this takes a first read of at least %d of the %d logs (%s), because %s", reads.logs, len(v.all), digits.Size(reads.bytes), reason)
	isLong := reads.bytes >= logfile.Long
	reads.mu.Unlock()
	if v.owner.longRead == nil || reason == "" {
		return func() {}
	}
	explain := func() {
		reads.mu.Lock()
		defer reads.mu.Unlock()
		if reads.explained == nil {
			reads.explained = map[string]bool{}
		}
		if !reads.explained[reason] {
			reads.explained[reason] = true
			v.owner.longRead(message)
		}
	}
	if isLong {
		explain()
		return func() {}
	}
	explained := make(chan struct{})
	timer := time.AfterFunc(longReadTime, func() {
		defer close(explained)
		explain()
	})
	return func() {
		if !timer.Stop() {
			<-explained
		}
	}
}
