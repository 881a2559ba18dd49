package report

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// mostSlots lets a week be drawn by the hour.
	mostSlots = 180
	// fewestSlots keeps one second's writes from being drawn as wide as the page.
	fewestSlots = 20
	mostTicks   = 8
	// narrowLabel is the share, in percent, of a narrow axis that a label may take to the right of its tick.
	narrowLabel = 28
	week        = 7 * day
)

// roundSteps are the lengths, in seconds, that a slot or the gap between two ticks may have.
var roundSteps = [...]int64{
	1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour,
	day, 2 * day, week, 2 * week, 4 * week, 8 * week, 24 * week, 48 * week, 192 * week, 384 * week, 1152 * week,
}

// axis cuts time into equal slots, which all figures share. It keeps the zone
// offset of its start, so that a change of the clocks does not bend it.
type axis struct {
	origin, Step int64
	Slots        int
	// zone has that offset, and clocks is the session's own zone.
	zone, clocks *time.Location
	Ticks        []tick
}

type tick struct {
	X, Label string
	// Minor tells that a narrow page has no room for the label.
	Minor bool
}

func newAxis(first, last time.Time) axis {
	_, offset := first.Zone()
	a := axis{zone: time.FixedZone("", offset), clocks: first.Location()}
	pastRound := func(at, step int64) int64 { return ((at+int64(offset))%step + step) % step }
	for _, a.Step = range roundSteps {
		a.origin = first.Unix() - pastRound(first.Unix(), a.Step)
		if a.Slots = max(int((last.Unix()-a.origin)/a.Step)+1, fewestSlots); a.Slots <= mostSlots {
			break
		}
	}
	var gap int64
	for _, gap = range roundSteps {
		if gap%a.Step == 0 && int64(a.Slots)*a.Step <= mostTicks*gap {
			break
		}
	}
	labelled := -a.Slots
	for slot := range a.Slots {
		if at := a.start(slot); pastRound(at.Unix(), gap) == 0 {
			minor := 100*min(slot-labelled, a.Slots-slot) < narrowLabel*a.Slots
			if !minor {
				labelled = slot
			}
			a.Ticks = append(a.Ticks, tick{a.x(float64(slot)), at.Format(tickLayout(at, gap)), minor})
		}
	}
	return a
}

func tickLayout(at time.Time, gap int64) string {
	switch {
	case gap >= 4*week:
		return time.DateOnly
	case at.Hour()+at.Minute()+at.Second() == 0:
		return "Mon 2 Jan"
	case gap >= minute:
		return "15:04"
	}
	return time.TimeOnly
}

func (a axis) start(slot int) time.Time { return time.Unix(a.origin+int64(slot)*a.Step, 0).In(a.zone) }

// x is a place on the axis as an SVG length.
func (a axis) x(slot float64) string { return fmt.Sprintf("%.2f%%", 100*slot/float64(a.Slots)) }

// Unit is the length of a slot, to follow "per".
func (a axis) Unit() string {
	return cmp.Or(map[int64]string{1: "second", minute: "minute", hour: "hour", day: "day"}[a.Step], duration(a.Step))
}

// Offset names the zone of the axis.
func (a axis) Offset() string { return a.start(0).Format("UTC-07:00") }

// slot is the SQL for a row's slot. It goes by commit time, as --from and --to do.
func (a axis) slot() string {
	return fmt.Sprintf("(UNIX_TIMESTAMP(commit_time) - %d) DIV %d AS slot", a.origin, a.Step)
}

// within is the SQL for the rows of one slot. Times let a scan skip the rest of the logs, but
// they compare as the clocks show them, which is ambiguous around a change of the clocks.
func (a axis) within(slot int) string {
	from, to := a.start(slot).In(a.clocks), a.start(slot+1).In(a.clocks)
	if _, change := from.Add(-day * time.Second).ZoneBounds(); !change.IsZero() && change.Unix() < to.Unix()+day {
		return fmt.Sprintf("UNIX_TIMESTAMP(commit_time) >= %d AND UNIX_TIMESTAMP(commit_time) < %d", from.Unix(), to.Unix())
	}
	return fmt.Sprintf("commit_time >= '%s' AND commit_time < '%s'", clock(from), clock(to))
}

// comment opens a query that uses slot.
func (a axis) comment() string {
	return fmt.Sprintf("-- A slot is %s. Slot 0 starts at %s %s.\n", duration(a.Step), clock(a.start(0)), a.Offset())
}

// slotted is each for a query whose first column is a slot.
func (r *reader) slotted(f *figure, a axis, sql string, row func(slot int), targets ...any) {
	var slot int
	r.each(f, a.comment()+sql, func() {
		if slot < 0 || slot >= a.Slots {
			r.err = fmt.Errorf("internal error: a change at %s lies outside the report's times", a.start(slot))
			return
		}
		row(slot)
	}, append([]any{&slot}, targets...)...)
}
