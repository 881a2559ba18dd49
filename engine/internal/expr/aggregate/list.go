package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// list is what GROUP_CONCAT, JSON_ARRAYAGG or JSON_OBJECTAGG keeps of one group: an item for each row, in the order of
// arrival. Each item has the key and the rank by which the result is sorted, so two lists are merged by concatenating
// them in either order. An item is encoded as:
//
//	length of key(uvarint) key  rank(varint)  length of text(uvarint) text
type list struct {
	items []byte
	count int32
	// text is the total length of the items' texts.
	text uint32
	// pruned is the length that items had after the last pruning.
	pruned uint32
	// cutoff is 1 plus the offset of the last item that can appear in the result, or 0 if there is no such limit yet.
	// Items that sort after that one are not added.
	cutoff uint32
}

type item struct {
	key  []byte
	rank int64
	text []byte
}

func (it item) compare(other item) int {
	if order := bytes.Compare(it.key, other.key); order != 0 {
		return order
	}
	return cmp.Compare(it.rank, other.rank)
}

// readItem decodes the first of some items.
func readItem(items []byte) (it item, rest []byte) {
	it.key, rest = readBytes(items)
	rank, width := binary.Varint(rest)
	it.rank = rank
	it.text, rest = readBytes(rest[width:])
	return it, rest
}

func readBytes(encoded []byte) (content, rest []byte) {
	length, width := binary.Uvarint(encoded)
	return encoded[width:][:length], encoded[width:][length:]
}

func (l *list) append(it item) {
	// Growth by doubling, where append would add only a quarter.
	if room := len(it.key) + len(it.text) + 16; cap(l.items)-len(l.items) < room {
		l.items = slices.Grow(l.items, max(room, len(l.items)))
	}
	l.items = append(binary.AppendUvarint(l.items, uint64(len(it.key))), it.key...)
	l.items = append(binary.AppendUvarint(binary.AppendVarint(l.items, it.rank), uint64(len(it.text))), it.text...)
	l.count++
	l.text += uint32(len(it.text))
}

// size returns the list's memory, including the references that sorting it will need.
func (l *list) size() int64 {
	return int64(cap(l.items)) + int64(l.count)*int64(unsafe.Sizeof(itemRef{}))
}

// itemRef stands for an item while a list is sorted.
type itemRef struct {
	// head is the first eight bytes of the key or, if there is no key, the rank. It decides most comparisons without
	// decoding the item.
	head   uint64
	offset uint32
}

func (l *list) at(ref itemRef) item {
	it, _ := readItem(l.items[ref.offset:])
	return it
}

// lists implements the common methods of the States that keep a list for each group.
type lists struct {
	check  interrupt.Check
	groups []list
	// held is the sum of the lists' sizes.
	held   int64
	refs   []itemRef
	output vector.Vector

	// prune, if it is set, copies from all to kept the items that may still appear in the result. refs has all the
	// items, sorted.
	prune func(kept, all *list, refs []itemRef)
	// slack is how much a list may grow, beyond doubling, before it is pruned again.
	slack int
}

// mostHeld limits the total size of the lists, so that offsets into a vector of all of them fit 32 bits.
const mostHeld = 3 << 30

var errLongLists = errors.New("GROUP_CONCAT or a JSON aggregate holds more than 3 GiB of rows: aggregate fewer, or lower group_concat_max_len")

func (s *lists) Resize(groups int) {
	for i := groups; i < len(s.groups); i++ {
		s.replace(&s.groups[i], list{})
	}
	s.groups = resized(s.groups, groups)
}

func (s *lists) replace(l *list, by list) {
	s.held += by.size() - l.size()
	*l = by
}

func (s *lists) Size() int64 { return s.held + int64(len(s.groups))*int64(unsafe.Sizeof(list{})) }

// wants tells whether an item could appear in the result. It does not read the item's text.
func (l *list) wants(it item) bool {
	return l.cutoff == 0 || it.compare(l.at(itemRef{offset: l.cutoff - 1})) < 0
}

func (s *lists) add(l *list, it item) error {
	before := l.size()
	l.append(it)
	if s.held += l.size() - before; s.held > mostHeld {
		return errLongLists
	}
	if s.check.Stopped(1) {
		return s.check.Err()
	}
	if s.prune == nil || len(l.items) <= 2*int(l.pruned)+s.slack {
		return nil
	}
	refs, err := s.sort(l)
	if err != nil {
		return err
	}
	var kept list
	s.prune(&kept, l, refs)
	kept.pruned = uint32(len(kept.items))
	s.replace(l, kept)
	return nil
}

// sort returns references to a list's items, ordered by key, then rank, then arrival. They are valid until the next
// call.
func (s *lists) sort(l *list) ([]itemRef, error) {
	s.refs = slices.Grow(s.refs[:0], int(l.count))
	for rest := l.items; len(rest) > 0; {
		it, after := readItem(rest)
		ref := itemRef{head: uint64(it.rank) ^ 1<<63, offset: uint32(len(l.items) - len(rest))}
		if len(it.key) > 0 {
			ref.head = vector.Head(it.key)
		}
		s.refs, rest = append(s.refs, ref), after
	}
	slices.SortFunc(s.refs, func(a, b itemRef) int {
		switch {
		case s.check.Stopped(1):
			return 0 // Calling everything equal makes the sort end quickly.
		case a.head != b.head:
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Or(l.at(a).compare(l.at(b)), cmp.Compare(a.offset, b.offset))
	})
	return s.refs, s.check.Err()
}

func (s *lists) Export() []*vector.Vector {
	s.output.Reset(len(s.groups), true)
	for group := range s.groups {
		s.output.SetAppended(int32(group), append(s.output.Data, s.groups[group].items...))
	}
	return []*vector.Vector{&s.output}
}

func (s *lists) Merge(rows Rows) error {
	for i, row := range rows.Rows {
		l := &s.groups[rows.Groups[i]]
		for rest := rows.Inputs[0].Bytes(rows.Inputs[0].Words[row]); len(rest) > 0; {
			var it item
			if it, rest = readItem(rest); !l.wants(it) {
				continue
			}
			if err := s.add(l, it); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *lists) Forget(group int32, before int64) {
	l := &s.groups[group]
	kept := list{items: l.items[:0]}
	for rest := l.items; len(rest) > 0; {
		it, after := readItem(rest)
		if it.rank >= before {
			kept.items = append(kept.items, rest[:len(rest)-len(after)]...)
			kept.count++
			kept.text += uint32(len(it.text))
		}
		rest = after
	}
	kept.pruned = min(l.pruned, uint32(len(kept.items)))
	s.replace(l, kept)
}

// results returns a result for each of the groups. That is NULL for an empty list. For any other, write sets it in
// s.output.
func (s *lists) results(groups []int32, write func(at int32, l *list, refs []itemRef) error) (*vector.Vector, error) {
	s.output.Reset(len(groups), true)
	for i, group := range groups {
		l := &s.groups[group]
		if l.count == 0 {
			s.output.SetNull(int32(i))
			continue
		}
		refs, err := s.sort(l)
		if err == nil {
			err = write(int32(i), l, refs)
		}
		if err != nil {
			return nil, err
		}
		if len(s.output.Data) > mostHeld {
			return nil, errLongLists
		}
	}
	return &s.output, nil
}

// listCall starts the Call of a function that keeps lists.
func listCall(t sqltype.Type, arguments int) *Call {
	return &Call{Type: t, Nullable: true, Ordered: true, Partials: []sqltype.Type{sqltype.LongBlob}, arguments: arguments}
}
