package decoder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// gtidFilter picks transactions by their GTIDs, as mysqlbinlog does. A nil filter admits all.
type gtidFilter struct {
	// include is nil where any transaction will do, with a GTID or without.
	include, exclude event.GTIDSet
}

func parseGTIDFilter(include, exclude string) (f *gtidFilter, err error) {
	if include == "" && exclude == "" {
		return nil, nil
	}
	f = new(gtidFilter)
	if f.include, err = parseGTIDs(include); err != nil {
		return nil, fmt.Errorf("the GTIDs to include: %w", err)
	}
	if include != "" && f.include == nil {
		return nil, fmt.Errorf("the GTIDs to include: %q names none", include)
	}
	if f.exclude, err = parseGTIDs(exclude); err != nil {
		return nil, fmt.Errorf("the GTIDs to exclude: %w", err)
	}
	return f, nil
}

// parseGTIDs reads one of MySQL's sets, or a list of MariaDB's GTIDs. The mysql client writes a set's line breaks as \n.
func parseGTIDs(text string) (set event.GTIDSet, _ error) {
	if strings.Contains(text, ":") || text == "" {
		return event.ParseGTIDText(strings.ReplaceAll(text, `\n`, ""))
	}
	for one := range strings.SplitSeq(text, ",") {
		g, ok := event.ParseGTID(strings.TrimSpace(one))
		if !ok || g.Number == 0 {
			return nil, fmt.Errorf("%.60q is neither a GTID set, such as 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5, nor a GTID of MariaDB, such as 0-1-5", one)
		}
		if r := (event.GTIDRange{Origin: g.Origin, First: g.Number, Last: g.Number}); !set.Covers(r) {
			set = append(set, r)
		}
	}
	return set.Compact(), nil
}

func (f *gtidFilter) included() event.GTIDSet {
	if f == nil {
		return nil
	}
	return f.include
}

// admits takes the zero GTID for an event that has none.
func (f *gtidFilter) admits(g *event.GTID) bool {
	return f == nil || (f.include == nil || f.include.Holds(g)) && !f.exclude.Holds(g)
}

// reach tells whether the filter admits some of a set of GTIDs, and whether it admits all. anonymous adds events without one to the set.
func (f *gtidFilter) reach(set event.GTIDSet, anonymous bool) (some, all bool) {
	if f == nil {
		return true, true
	}
	kept, noneExcluded := set.Minus(f.exclude), !slices.ContainsFunc(set, f.exclude.Meets)
	if f.include == nil {
		return anonymous || len(kept) > 0, noneExcluded
	}
	return slices.ContainsFunc(kept, f.include.Meets), noneExcluded && !anonymous && len(set.Minus(f.include)) == 0
}

// reachChunk is reach for all the events of a chunk.
func (f *gtidFilter) reachChunk(c *Chunk) (some, all bool) {
	if f == nil {
		return true, true
	}
	if c.mayHaveEndless() {
		return true, false
	}
	some, all = f.reach(c.GTIDs, c.Anonymous || !c.Loose.Empty())
	if c.Resume != nil {
		resumed := f.admits(&c.Resume.Transaction.GTID)
		return some || resumed, all && resumed
	}
	return some, all
}
