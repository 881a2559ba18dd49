package sqltype

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones must work where the system has no zone files.

	"github.com/dolthub/go-mysql-server/sql"
)

var (
	zonesByName   sync.Map // string -> *time.Location
	marksByOffset sync.Map // int -> *time.Location
)

// Zone is the session's time_zone.
func Zone(ctx *sql.Context) (*time.Location, error) {
	setting, err := ctx.GetSessionVariable(ctx, "time_zone")
	if err != nil {
		return nil, err
	}
	name, _ := setting.(string)
	return ParseZone(name)
}

// ParseZone reads a time_zone setting: an offset such as +05:30, or a name
// such as Europe/Paris. SYSTEM is UTC, so that answers do not depend on the
// machine.
func ParseZone(name string) (*time.Location, error) {
	if name == "+00:00" || strings.EqualFold(name, "UTC") || strings.EqualFold(name, "SYSTEM") {
		return time.UTC, nil
	}
	if zone, ok := zonesByName.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone := loadZone(name)
	if zone == nil {
		return nil, fmt.Errorf("Unknown or incorrect time zone: '%s': use an offset such as '+02:00' or a name such as 'Europe/Paris'", name)
	}
	zonesByName.Store(name, zone)
	return zone, nil
}

func loadZone(name string) *time.Location {
	// The last two would be the process's zone.
	if name == "" || len(name) > 64 || strings.ContainsAny(name, ".") || strings.Contains(name, "//") || name == "Local" || strings.EqualFold(name, "localtime") {
		return nil
	}
	if name[0] != '+' && name[0] != '-' {
		zone, _ := time.LoadLocation(name)
		return zone
	}
	hourText, minuteText, _ := strings.Cut(name[1:], ":")
	hours, hourErr := strconv.ParseUint(hourText, 10, 8)
	minutes, minuteErr := strconv.ParseUint(minuteText, 10, 8)
	offset := int(hours*60 + minutes)
	if name[0] == '-' {
		offset = -offset
	}
	if hourErr != nil || minuteErr != nil || len(name) > 6 || minutes > 59 || offset <= -14*60 || offset > 14*60 {
		return nil
	}
	return time.FixedZone(name, offset*60)
}

// Timestamp is the engine value of an instant: what the zone's clocks show, as
// a time.Time with no offset, because SQL's functions and literals are all in
// wall-clock time. The name of its location keeps the true offset, which tells
// apart the two passes through the hour when clocks go back.
func Timestamp(micros int64, zone *time.Location) any {
	instant := time.UnixMicro(micros)
	if zone == time.UTC || zone == nil {
		return instant.UTC()
	}
	_, offset := instant.In(zone).Zone()
	mark, ok := marksByOffset.Load(offset)
	if !ok {
		mark, _ = marksByOffset.LoadOrStore(offset, time.FixedZone(strconv.Itoa(offset), 0))
	}
	return instant.Add(time.Duration(offset) * time.Second).In(mark.(*time.Location))
}

// Instant is the reverse of Timestamp, in microseconds since 1970. For any
// other wall-clock time it does as MySQL does: one that occurs twice is the
// first, and one that clocks skip is the moment of the skip.
func Instant(wall time.Time, zone *time.Location) int64 {
	if offset, ok := markedOffset(wall); ok {
		return wall.UnixMicro() - offset*1e6
	}
	if zone == time.UTC {
		return wall.UnixMicro()
	}
	early := wall.Add(-24 * time.Hour).In(zone)
	_, before := early.Zone()
	_, change := early.ZoneBounds()
	instant := wall.Add(-time.Duration(before) * time.Second)
	if change.IsZero() || instant.Before(change) {
		return instant.UnixMicro()
	}
	_, after := change.Zone()
	return max(change.UnixMicro()+int64(wall.Nanosecond()/1000), wall.UnixMicro()-int64(after)*1e6)
}

func markedOffset(wall time.Time) (int64, bool) {
	if wall.Location() == time.UTC {
		return 0, false
	}
	offset, err := strconv.ParseInt(wall.Location().String(), 10, 32)
	return offset, err == nil
}
