package decoder

import (
	"fmt"
	"time"

	"github.com/binlogsql/binlogsql/internal/digits"
)

// A first pass is long if it has so many bytes before it, or has taken so long.
const (
	longReadBytes = 2 << 30
	longReadTime  = 3 * time.Second
)

// explainIfLong tells Options.LongRead of a first pass that is long, once for each reason. Call done when the pass ends.
func (v *inventory) explainIfLong(logs []*Log, reason string) (done func()) {
	if v.owner.longRead == nil || reason == "" || len(v.all) == 1 {
		return func() {}
	}
	size := storedSize(logs)
	explain := func() {
		if _, repeated := v.explained.LoadOrStore(reason, true); !repeated {
			v.owner.longRead(fmt.Sprintf("reading %d of the %d logs (%s) for the first time, because %s", len(logs), len(v.all), digits.Size(size), reason))
		}
	}
	if size >= longReadBytes {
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
