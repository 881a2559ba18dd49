package pushdown

import (
	"encoding/binary"
	"slices"

	"github.com/binlogsql/binlogsql/tables"
	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// cache spares computing a function of some inputs again while they are the
// same, and when they are the same as they once were.
type cache[V any] struct {
	w       *worker
	level   level
	compute func() V
	// last is valid while stamp is that of the level.
	last  V
	stamp int64

	// For a function of streams, byStream has its values by slot.
	byStream []streamValue[V]

	// For any other, memo has them by the identity of its inputs: a number for
	// those that are constant for a stream, then the bytes of the others.
	memo   *memo[V]
	common *cache[uint32]
	others []int
	key    []byte
}

type streamValue[V any] struct {
	// serial is the stream's, plus one.
	serial int
	value  V
}

// newCache takes a function that reads nothing but the inputs. size, which may be
// nil, tells how much memory a value keeps alive.
func newCache[V any](w *worker, inputs []int, compute func() V, size func(V) int64) *cache[V] {
	c := &cache[V]{w: w, level: w.levelOf(inputs), compute: compute}
	if c.level == 0 {
		return c
	}
	var common []int
	named := false
	for _, i := range inputs {
		switch in := w.inputs[i]; {
		case in.level == 0:
			common = append(common, i)
		case in.column != nil && in.column.Identity == nil:
			return c
		default:
			c.others, named = append(c.others, i), named || in.column != nil && in.column.Named
		}
	}
	if len(common) > 0 || named {
		c.common = &cache[uint32]{w: w, compute: w.numberer(common, named)}
	}
	c.memo = newMemo(size)
	return c
}

// numberer numbers the distinct values of inputs that are constant for a stream,
// together with the table's definition if that matters.
func (w *worker) numberer(inputs []int, named bool) func() uint32 {
	numbers := map[string]uint32{}
	var key []byte
	return func() uint32 {
		if key = key[:0]; named {
			key = binary.AppendUvarint(key, uint64(w.reader.Shape()))
		}
		for _, i := range inputs {
			if v := w.load(i); v != nil {
				key = sqltype.AppendText(append(key, 1), w.inputs[i].column.Type, v)
			}
			key = append(key, 0)
		}
		n, known := numbers[string(key)]
		if !known {
			n = uint32(len(numbers))
			numbers[string(key)] = n
		}
		return n
	}
}

func (c *cache[V]) get() V {
	if stamp := c.w.stamps[c.level]; stamp != c.stamp {
		c.stamp, c.last = stamp, c.find()
	}
	return c.last
}

func (c *cache[V]) find() V {
	w := c.w
	if c.level == level(tables.PerStream) {
		if w.slot >= len(c.byStream) {
			c.byStream = slices.Grow(c.byStream, w.slot+1-len(c.byStream))[:w.slot+1]
		}
		known := &c.byStream[w.slot]
		if known.serial != w.serial+1 {
			*known = streamValue[V]{w.serial + 1, c.compute()}
		}
		return known.value
	}
	if c.memo == nil {
		return c.compute()
	}
	key := c.key[:0]
	if c.common != nil {
		key = binary.AppendUvarint(key, uint64(c.common.get()))
	}
	for _, i := range c.others {
		if column := w.inputs[i].column; column != nil {
			key = column.Identity(w.reader, key)
		} else {
			key = w.appendBuiltIdentity(key, i)
		}
	}
	c.key = key
	v, known := c.memo.find(key)
	if !known {
		if v = c.compute(); !c.memo.add(key, v) {
			c.memo = nil
		}
	}
	return v
}

// appendBuiltIdentity is Column.Identity for a column of a join's built side.
func (w *worker) appendBuiltIdentity(dst []byte, i int) []byte {
	const null, text, number, other = 0, 1, 2, 3
	switch v := w.load(i).(type) {
	case nil:
		return append(dst, null)
	case string:
		return append(binary.AppendUvarint(append(dst, text), uint64(len(v))), v...)
	case int64:
		return binary.AppendVarint(append(dst, number), v)
	}
	return binary.AppendUvarint(append(dst, other), uint64(w.joins[w.inputs[i].level-perRow-1].index))
}
