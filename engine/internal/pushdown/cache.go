package pushdown

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/binlogsql/binlogsql/tables"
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

	// For any other, memo has them by the identity of its inputs: a number for those
	// of the stream, one for those of each join, and the bytes of the rest.
	memo    *memo[V]
	numbers []func() uint32
	columns []*tables.Column
	key     []byte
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
	byLevel, named := make([][]int, c.level+1), false
	for _, i := range inputs {
		switch in := w.inputs[i]; {
		case in.level == 0 || in.column == nil:
			byLevel[in.level] = append(byLevel[in.level], i)
		// Arithmetic on a DOUBLE costs less than looking it up.
		case in.column.Identity == nil || in.conversion != nil:
			return c
		default:
			c.columns, named = append(c.columns, in.column), named || in.column.Named
		}
	}
	for l, numbered := range byLevel {
		if l == 0 && (named || len(numbered) > 0) {
			c.numbers = append(c.numbers, (&cache[uint32]{w: w, compute: w.numberer(numbered, named)}).get)
		} else if len(numbered) > 0 {
			c.numbers = append(c.numbers, w.joins[level(l)-perRow-1].byMatch(w.numberer(numbered, false)))
		}
	}
	c.memo, c.key = newMemo(size), make([]byte, 0, 128)
	return c
}

// numberer numbers, from 1, the distinct values of some inputs, together with the
// table's definition if that matters.
func (w *worker) numberer(inputs []int, named bool) func() uint32 {
	numbers := map[string]uint32{}
	var key []byte
	return func() uint32 {
		if key = key[:0]; named {
			key = binary.AppendUvarint(key, uint64(w.reader.Shape()))
		}
		for _, i := range inputs {
			key = appendIdentity(key, w.load(i))
		}
		n := numbers[string(key)]
		if n == 0 {
			n = uint32(len(numbers) + 1)
			numbers[string(key)] = n
		}
		return n
	}
}

// appendIdentity tells apart even values that print alike in SQL, such as two FLOATs.
func appendIdentity(dst []byte, v any) []byte {
	start := len(dst)
	switch v := v.(type) {
	case string:
		dst = append(append(dst, '"'), v...)
	case int64:
		dst = strconv.AppendInt(dst, v, 10)
	default:
		dst = fmt.Append(dst, v)
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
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
	for _, number := range c.numbers {
		key = binary.AppendUvarint(key, uint64(number()))
	}
	for _, column := range c.columns {
		key = column.Identity(w.reader, key)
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
