package sqltype

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones must work where the system has no zone files.
)

var zonesByName sync.Map // string -> *time.Location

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
	// "Local" and "localtime" would name the zone of the machine.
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

// Instant returns the moment at which a zone's clocks show a real date, in microseconds since 1970. As in MySQL, a time
// that occurs twice means its first occurrence, and a time that the clocks skip means the moment of the skip.
func (d Date) Instant(zone *time.Location) int64 {
	wall := d.In(time.UTC)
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
