package decoder

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Window is a half-open range of whole transactions.
type Window struct {
	from, to bound
	gtids    *gtidFilter
	// continues: its reader has come to a checkpoint, so the purge of its start loses nothing.
	continues bool
}

// bound is a commit time, the start of a transaction by its place or its GTID, or (zero) an open end.
type bound struct {
	time time.Time
	// isRelative: the time was given as an age, or with isNow as now.
	isRelative, isNow bool
	place             Place
	gtid              event.GTID
}

// ParseWindow reads two bounds. Each is empty, a commit time, "now", an age such as -20m, FILE:POSITION,
// or a GTID, which stands for the start of its transaction. A time without an offset is in zone, or in
// UTC if that is nil. "now" and ages count from this call.
func ParseWindow(from, to string, zone *time.Location) (w Window, err error) {
	if zone == nil {
		zone = time.UTC
	}
	now := time.Now().In(zone)
	if w.from, err = parseBound(from, now); err != nil {
		return w, err
	}
	if w.to, err = parseBound(to, now); err != nil {
		return w, err
	}
	if !w.to.time.IsZero() && w.to.time.Before(w.from.time) {
		return w, reversedError(from, to)
	}
	return w, nil
}

func reversedError[T any](from, to T) error {
	return fmt.Errorf("the window ends at %v, before it starts at %v", to, from)
}

// parseBound reads a time without an offset in the zone of now.
func parseBound(text string, now time.Time) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	if age, ok := parseAge(text); ok {
		return bound{time: now.Add(-age), isRelative: true, isNow: age == 0}, nil
	}
	layouts := []string{time.DateOnly}
	for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04"} {
		layouts = append(layouts, time.DateOnly+clock, time.DateOnly+clock+"Z07:00")
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return bound{time: t}, nil
		}
	}
	if g, ok := event.ParseGTID(strings.ToLower(text)); ok && g.Number != 0 {
		return bound{gtid: g}, nil
	}
	_, startsAsDate := fmt.Sscanf(text, "%4d-%2d-%2d %d:", new(int), new(int), new(int), new(int))
	if place, ok := ParsePlace(text); ok && startsAsDate != nil {
		return bound{place: place}, nil
	}
	return bound{}, fmt.Errorf("%q is neither a time, such as '2026-01-31 12:00:00', now or -20m, nor FILE:POSITION, such as binlog.000042:157, nor one GTID", text)
}

var agePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,7})m)?(?:(\d{1,9})s)?$`)
})

// parseAge reads "now", or days, hours, minutes and seconds after a minus sign, as in -1h30m.
func parseAge(text string) (age time.Duration, ok bool) {
	if len(text) < 2 || text[0] != '-' {
		return 0, strings.EqualFold(text, "now")
	}
	parts := agePattern().FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, _ := strconv.Atoi(parts[i+1]) // It is 0 for a unit that is left out.
		age += time.Duration(count) * unit
	}
	return age, true
}
