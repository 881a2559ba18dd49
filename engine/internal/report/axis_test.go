package report

import (
	"testing"
	"time"
)

func TestAnySpanGetsAReadableAxis(t *testing.T) {
	first := time.Date(1970, 3, 2, 9, 41, 17, 0, time.FixedZone("", 5*hour+45*minute))
	for span := int64(0); span < 1<<32; span += 1 + span/7 {
		last := time.Unix(first.Unix()+span, 0)
		a := newAxis(first, last)
		if a.start(0).After(first) || !a.start(a.Slots).After(last) || a.Slots > mostSlots || len(a.Ticks) < 1 || len(a.Ticks) > mostTicks {
			t.Fatalf("%d s: %+v", span, a)
		}
	}
}
