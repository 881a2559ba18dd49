package past

import (
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// blow is a change to a parent row that a foreign key passes on to the rows that refer to it.
type blow struct {
	// at is the logged change that set it off, in the transaction that starts at an offset, and at a step.
	at          Moment
	transaction decoder.Offset
	chunk       *decoder.Chunk
	position    int64
	// depth counts the rows that lie between that change and the parent row.
	depth int
	// link is an index in member.links, and key the parent's values as link.appendKey gives them.
	link int
	key  string
	// deletes tells that the rows are deleted. Otherwise they get values, or NULLs if that is nil.
	deletes bool
	values  []sqltype.Value
	// serial is its index in member.blows.
	serial int
}

// memory is about the number of bytes that a blow takes, with its share of the map that finds it.
func (b *blow) memory() int64 {
	size := 200 + len(b.key)
	for _, v := range b.values {
		size += 32 + len(v.Text)
	}
	return int64(size)
}

// unloggedCascade is the refusal to go back over a blow.
func unloggedCascade(b *blow) error {
	return refusef("the change to a parent at %s may have gone on through a foreign key, which this server does not log; %s",
		decoder.Place{File: b.chunk.File.Name, Position: b.position}, earlierBase)
}

// link is the columns of one of a table's foreign keys.
type link struct {
	slots     []int
	appenders []sqltype.KeyAppender
	// blows has those for each key, in order. last is the latest of all.
	blows map[string][]*blow
	last  Moment
	// updates tells that some of them are no deletes.
	updates bool
}

// appendKey is false for values that refer to no row.
func (l *link) appendKey(dst []byte, value func(i int) sqltype.Value) (_ []byte, refers bool, err error) {
	for i, appendKey := range l.appenders {
		v := value(i)
		if isUnknown(v) {
			return dst, false, refusef("a column of a foreign key is not known for some rows, so its cascades cannot be followed; %s", earlierBase)
		}
		if v.IsNull() {
			return dst, false, nil
		}
		if dst, err = appendKey(dst, v); err != nil {
			return dst, false, err
		}
	}
	return dst, true, nil
}

// follower carries rows through the cascades that come after them. Each goroutine has its own.
type follower struct {
	*member
	key []byte
	// struck tells, for each link, that it has had its turn at the current moment.
	struck []bool
}

func (m *member) newFollower() *follower {
	return &follower{member: m, struck: make([]bool, len(m.links))}
}

// first finds the first blow that a link passes on to a row from a moment on or, unless inclusive, after it.
func (f *follower) first(l *link, row []sqltype.Value, since Moment, inclusive bool) (_ *blow, err error) {
	isLate := func(at Moment) bool {
		order := at.compare(since)
		return order > 0 || order == 0 && inclusive
	}
	if len(l.blows) == 0 || !isLate(l.last) {
		return nil, nil
	}
	var refers bool
	if f.key, refers, err = l.appendKey(f.key[:0], func(i int) sqltype.Value { return row[l.slots[i]] }); !refers {
		return nil, err
	}
	blows := l.blows[string(f.key)]
	if i := sort.Search(len(blows), func(i int) bool { return isLate(blows[i].at) }); i < len(blows) {
		return blows[i], nil
	}
	return nil, nil
}

// follow changes an image as the cascades after it would, had no logged change come first. Before each it calls
// strike, which may be nil. A before image is struck by its own change's cascades, as its arrival is.
func (f *follower) follow(m *image, strike func(*blow) error) (deleted bool, _ error) {
	since, inclusive := m.at, m.flags&departs != 0
	for clear(f.struck); ; {
		var next *blow
		for i, l := range f.links {
			b, err := f.first(l, m.values, since, inclusive && !f.struck[i])
			if err != nil {
				return false, err
			}
			if b != nil && (next == nil || b.at.compare(next.at) < 0 || b.at == next.at && b.deletes && !next.deletes) {
				next = b
			}
		}
		if next == nil {
			return false, nil
		}
		if strike != nil {
			if err := strike(next); err != nil {
				return false, err
			}
		}
		if next.deletes {
			return true, nil
		}
		if f.apply(next, m.values); next.at != since {
			clear(f.struck)
		}
		since, inclusive, f.struck[next.link] = next.at, true, true
	}
}

// apply takes a blow that is no delete.
func (m *member) apply(b *blow, row []sqltype.Value) {
	for i, n := range m.links[b.link].slots {
		if row[n] = sqltype.NullValue; b.values != nil {
			row[n] = b.values[i]
		}
	}
	for n, own := range m.slots {
		if own.virtual {
			row[n] = unknown
		}
	}
}

// deepest is past the servers' limit on cascades. Only rows that refer to each other in a circle reach it.
const deepest = 32

// depthOf is one more than that of the deepest parent which the row loses at the moment of a blow.
func (f *follower) depthOf(row []sqltype.Value, b *blow) (depth int, _ error) {
	for _, l := range f.links {
		other, err := f.first(l, row, b.at, true)
		if err != nil {
			return 0, err
		}
		if other != nil && other.at == b.at {
			depth = max(depth, other.depth)
		}
	}
	return min(depth+1, deepest), nil
}

// updates tells whether a cascade may change one of some slots.
func (m *member) updates(slots []int) bool {
	return slices.ContainsFunc(m.links, func(l *link) bool {
		return l.updates && slices.ContainsFunc(l.slots, func(n int) bool { return slices.Contains(slots, n) })
	})
}
