package replay

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// unit is the changes to one partition of a logged table, or with the partition -1 to all of it. They keep their order.
type unit struct {
	table     schema.Name
	partition int32
}

// unitsOf gives the unit that a stream's rows leave and the one that they enter. Those differ only for a move.
func unitsOf(stream *decoder.Stream) (from, to unit) {
	to = unit{stream.Name(), stream.Partition}
	if stream.Kind == row.Update && stream.Moves() {
		return unit{to.table, stream.Source}, to
	}
	return to, to
}

// part names the unit's mark.
func (u unit) part() string {
	return stepPrefix + sqltext.Quote(u.table) + " " + strconv.Itoa(int(u.partition))
}

// seat is a unit's place in a plan. Units with one group are in one lane, and keep their order among each other.
type seat struct{ lane, group int }

// plan shares out a segment's units.
type plan struct {
	seats map[unit]seat
	// lanes is how many have any.
	lanes int
	ties  *apply.Ties
}

// load is what the summaries tell of a segment's changes to one table.
type load struct {
	bytes map[int32]int64
	moves bool
}

// bundle is units that must be in one lane.
type bundle struct {
	units []unit
	bytes int64
	group int
}

func (s *step) makePlan(chunks []*decoder.Chunk, lanes int) (p *plan, err error) {
	loads := s.weigh(chunks)
	if p = (&plan{seats: map[unit]seat{}}); len(loads) == 0 {
		return p, nil
	}
	if p.ties, err = s.target.Ties(); err != nil {
		return nil, err
	}
	groups, bundles := map[schema.Name]int{}, map[unit]*bundle{}
	for _, table := range slices.SortedFunc(maps.Keys(loads), func(a, b schema.Name) int { return cmp.Compare(a.String(), b.String()) }) {
		family, isTied := p.ties.Family(s.rewritten(table))
		if _, found := groups[family]; !found {
			groups[family] = len(groups)
		}
		splits := lanes > 1 && !isTied && s.canSplit(table, loads[table])
		for partition, bytes := range loads[table].bytes {
			key := unit{family, -1}
			if splits {
				key.partition = partition
			}
			b := cmp.Or(bundles[key], &bundle{group: groups[family]})
			b.units, b.bytes, bundles[key] = append(b.units, unit{table, partition}), b.bytes+bytes, b
		}
	}
	// The heaviest that is left goes to the lane with the least.
	laneBytes := make([]int64, lanes)
	for _, b := range slices.SortedFunc(maps.Values(bundles), func(a, b *bundle) int { return cmp.Compare(b.bytes, a.bytes) }) {
		lane := slices.Index(laneBytes, slices.Min(laneBytes))
		laneBytes[lane], p.lanes = laneBytes[lane]+b.bytes, max(p.lanes, lane+1)
		for _, u := range b.units {
			p.seats[u] = seat{lane, b.group}
		}
	}
	return p, nil
}

func (s *step) weigh(chunks []*decoder.Chunk) map[schema.Name]*load {
	// rowBytes is what a row costs the server whatever its size, in bytes that would cost as much.
	const rowBytes = 400
	loads, cursor := map[schema.Name]*load{}, s.Snapshot.NewCursor(decoder.Needs{})
	defer cursor.Close()
	for _, c := range chunks {
		cursor.Reset(c)
		cursor.AnyStream(func() bool {
			from, to := unitsOf(cursor.Stream)
			l := cmp.Or(loads[to.table], &load{bytes: map[int32]int64{}})
			loads[to.table], l.moves = l, l.moves || from != to
			tally := cursor.Tally()
			l.bytes[from.partition] += 1 + tally.Bytes + rowBytes*tally.Rows
			l.bytes[to.partition] += 1 + tally.Bytes + rowBytes*tally.Rows
			return false
		})
	}
	return loads
}

// canSplit tells whether a table's partitions can go in different lanes. The target may be partitioned otherwise than
// the source, and then only a primary key keeps lanes apart: without one a search locks every row, and a
// second unique key would see the changes in another order.
func (s *step) canSplit(table schema.Name, l *load) bool {
	if _, lacksIDs := l.bytes[-1]; lacksIDs || len(l.bytes) < 2 || l.moves && s.movesStayWhole {
		return false
	}
	// If the table is missing, that is an error only once a change to it is selected.
	described, err := s.target.Table(s.rewritten(table))
	return err == nil && described.HasOnlyPrimaryKey()
}
