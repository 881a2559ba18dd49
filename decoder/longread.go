package decoder

import (
	"fmt"
	"time"

	"github.com/binlogsql/binlogsql/internal/digits"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// longReadTime makes a first pass long, however few bytes it has before it.
const longReadTime = 3 * time.Second

// explainIfLong tells Options.LongRead of a first pass that is long, once for each reason. Call done when the pass ends.
func (v *inventory) explainIfLong(logs []*Log, reason string) (done func()) {
	if v.owner.longRead == nil || reason == "" {
		return func() {}
	}
	size := storedSize(logs)
	explain := func() {
		if _, repeated := v.explained.LoadOrStore(reason, true); !repeated {
			v.owner.longRead(fmt.Sprintf("reading %d of the %d logs (%s) for the first time, because %s", len(logs), len(v.all), digits.Size(size), reason))
		}
	}
	if size >= logfile.Long {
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
