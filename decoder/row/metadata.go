package row

import (
	"github.com/binlogsql/binlogsql/decoder/value"
)

// A table map's optional metadata is a series of tag(1) length(packed) content. Most
// list something for each column of certain types only, in order.
const (
	tagSignedness            = 1
	tagDefaultCollation      = 2
	tagCollations            = 3
	tagNames                 = 4
	tagSetLabels             = 5
	tagEnumLabels            = 6
	tagPrimaryKey            = 8
	tagPrefixedPrimaryKey    = 9
	tagDefaultLabelCollation = 10
	tagLabelCollations       = 11
	tagDimensions            = 13
)

// readMetadata reports whether the optional metadata is sound.
func (t *Table) readMetadata(r *reader, dialect Dialect) bool {
	var fields [tagDimensions + 1]reader
	for r.more() {
		if tag, content := r.byte(), r.counted(); int(tag) < len(fields) {
			fields[tag].rest = content
		}
	}
	readSigns(&fields[tagSignedness], t.columnsOf(func(t value.Type) bool {
		return t.IsInteger() || t == value.Decimal || t == value.Float || t == value.Double || t == value.Year && dialect != EarlyMySQL
	}))
	readCollations(&fields[tagDefaultCollation], &fields[tagCollations], t.columnsOf(func(t value.Type) bool {
		return t.IsString() || t == value.Vector || dialect == MariaDB && t == value.Geometry
	}))
	readCollations(&fields[tagDefaultLabelCollation], &fields[tagLabelCollations], t.columnsOf(func(t value.Type) bool {
		return t == value.Enum || t == value.Set
	}))

	t.Named = fields[tagNames].more()
	hasSets, hasEnums, hasDimensions := fields[tagSetLabels].more(), fields[tagEnumLabels].more(), fields[tagDimensions].more()
	for i := range t.Columns {
		c := &t.Columns[i]
		if t.Named {
			c.Name = toUTF8(0, fields[tagNames].counted())
		}
		switch {
		case c.Type == value.Set && hasSets:
			readLabels(&fields[tagSetLabels], c)
		case c.Type == value.Enum && hasEnums:
			readLabels(&fields[tagEnumLabels], c)
		case c.Type == value.Vector && hasDimensions:
			c.Length = fields[tagDimensions].below(1 << 30)
		}
	}

	for key := &fields[tagPrimaryKey]; key.more(); {
		t.PrimaryKey = append(t.PrimaryKey, key.below(len(t.Columns)))
	}
	for key := &fields[tagPrefixedPrimaryKey]; key.more(); {
		if i, prefix := key.below(len(t.Columns)), key.below(1<<16); !key.failed {
			t.PrimaryKey, t.Columns[i].KeyPrefix = append(t.PrimaryKey, i), prefix
		}
	}
	for i := range fields {
		r.failed = r.failed || fields[i].failed
	}
	return !r.failed && len(t.PrimaryKey) <= len(t.Columns)
}

func (t *Table) columnsOf(wanted func(value.Type) bool) []*value.Column {
	var columns []*value.Column
	for i := range t.Columns {
		if wanted(t.Columns[i].Type) {
			columns = append(columns, &t.Columns[i])
		}
	}
	return columns
}

// readSigns reads a bitmap which, unlike the others, starts at each byte's top bit.
func readSigns(r *reader, columns []*value.Column) {
	if !r.more() {
		return
	}
	unsigned := r.take(bitmapSize(len(columns)))
	if r.failed {
		return
	}
	for i, c := range columns {
		c.Sign = value.Signed
		if unsigned[i/8]&(0x80>>(i%8)) != 0 {
			c.Sign = value.Unsigned
		}
	}
}

// readCollations reads whichever the server found shorter: the commonest collation and
// then pairs of an index and an exception, or else each column's.
func readCollations(common, each *reader, columns []*value.Column) {
	if each.more() {
		for _, c := range columns {
			c.Collation = uint16(each.below(1 << 16))
		}
	}
	if !common.more() {
		return
	}
	collation := uint16(common.below(1 << 16))
	for _, c := range columns {
		c.Collation = collation
	}
	for common.more() {
		if i, collation := common.below(len(columns)), common.below(1<<16); !common.failed {
			columns[i].Collation = uint16(collation)
		}
	}
}

func readLabels(r *reader, c *value.Column) {
	c.Labels = make([]string, r.below(min(len(r.rest), 1<<16)))
	for i := range c.Labels {
		c.Labels[i] = toUTF8(c.Collation, r.counted())
	}
}
