package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

type content uint8

const (
	neither content = iota
	characters
	bytes
)

// kind is how a declared type is logged. size is a Blob's prefix, or a Char's default length.
type kind struct {
	logged  value.Type
	content content
	size    int
}

var kinds = sync.OnceValue(func() map[string]kind {
	return map[string]kind{
		"tinyint": {logged: value.TinyInt}, "smallint": {logged: value.SmallInt}, "mediumint": {logged: value.MediumInt},
		"int": {logged: value.Int}, "bigint": {logged: value.BigInt}, "bit": {logged: value.Bit},
		"float": {logged: value.Float}, "double": {logged: value.Double}, "decimal": {logged: value.Decimal},
		"date": {logged: value.Date}, "time": {logged: value.Time}, "year": {logged: value.Year},
		"datetime": {logged: value.DateTime}, "timestamp": {logged: value.Timestamp},
		"json": {value.JSON, characters, 0}, "geometry": {logged: value.Geometry}, "vector": {value.Vector, bytes, 0},
		"enum": {value.Enum, characters, 0}, "set": {value.Set, characters, 0},
		"char": {value.Char, characters, 1}, "varchar": {value.VarChar, characters, 0},
		"binary": {value.Char, bytes, 1}, "varbinary": {value.VarChar, bytes, 0},
		"uuid": {value.Char, bytes, 16}, "inet6": {value.Char, bytes, 16}, "inet4": {value.Char, bytes, 4},
		"tinytext": {value.Blob, characters, 1}, "text": {value.Blob, characters, 2},
		"mediumtext": {value.Blob, characters, 3}, "longtext": {value.Blob, characters, 4},
		"tinyblob": {value.Blob, bytes, 1}, "blob": {value.Blob, bytes, 2},
		"mediumblob": {value.Blob, bytes, 3}, "longblob": {value.Blob, bytes, 4},
	}
})

// LoggedType tells how a declared type, such as "mediumtext", is logged, and the
// size of a Blob's length prefix. The type is 0 for a name that it does not know.
func LoggedType(declared string) (logged value.Type, prefix int) {
	kind := kinds()[declared]
	if kind.logged != value.Blob {
		return kind.logged, 0
	}
	return value.Blob, kind.size
}

// fits tells whether a logged column can be this one.
func (c *Column) fits(logged *value.Column) bool {
	d := c.Definition
	if d == nil {
		return true
	}
	if !c.keyed && (d.NotNull && logged.Nullable && !d.Generated || d.Null && !logged.Nullable) {
		return false
	}
	if own, other := charset.Of(c.collation), charset.Of(logged.Collation); own != nil && other != nil && own != other && logged.Type.IsString() {
		return false
	}
	kind := kinds()[d.Type]
	if kind.logged != logged.Type {
		return c.standsAs(kind.logged, logged)
	}
	switch logged.Type {
	case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt:
		return logged.Sign == value.SignUnknown || d.Unsigned == (logged.Sign == value.Unsigned)
	case value.Decimal:
		return int(logged.Precision) == cmp.Or(max(d.Length, 0), 10) && int(logged.Scale) == max(d.Scale, 0)
	case value.Bit:
		return logged.Length == max(d.Length, 1)
	case value.Time, value.DateTime, value.Timestamp:
		return logged.ScaleUnknown && d.Length <= 6 || int(logged.Scale) == max(d.Length, 0)
	case value.Enum:
		return d.Labels == nil || (len(d.Labels) > 255) == (logged.Width == 2)
	case value.Set:
		return d.Labels == nil || (len(d.Labels)+7)/8 == int(logged.Width) || len(d.Labels) > 32 && logged.Width == 8
	case value.Blob:
		return int(logged.Width) == kind.size || c.converted || d.Length >= 0
	case value.Char, value.VarChar:
		return c.fitsLength(logged)
	}
	return true
}

// standsAs tells whether a server logs one type as another.
func (c *Column) standsAs(declared value.Type, logged *value.Column) bool {
	switch declared {
	case value.JSON: // MariaDB's
		return logged.Type == value.Blob && logged.Width == 4
	case value.Vector: // MariaDB's
		return logged.Type == value.VarChar
	case value.VarChar: // Too long for its character set.
		return logged.Type == value.Blob && c.Definition.Length > 65535/4
	case value.Blob:
		return logged.Type == value.VarChar && c.converted && logged.Length > 65535/4
	}
	return false
}

func (c *Column) fitsLength(logged *value.Column) bool {
	length, _ := length(c.Definition)
	size := logged.Length
	if logged.Compressed {
		size-- // Its header.
	}
	if set := cmp.Or(charset.Of(c.collation), charset.Of(logged.Collation)); set != nil {
		return size == length*set.MaxBytes
	}
	return size >= length && size <= 5*length && (length == 0 || size%length == 0)
}

// hasRowTimes tells whether MariaDB adds row_start and row_end unasked.
func (s *Shape) hasRowTimes() bool {
	return s.versioned && !slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Definition != nil && c.Definition.RowEnd })
}

// hidden returns the columns that the server logs after the declared ones, when it logs count of them.
func (s *Shape) hidden(count int) []Column {
	var columns []Column
	add := func(name, typ string, length int) {
		columns = append(columns, Column{Name: name, Definition: &ddl.Column{Type: typ, Length: length, Unsigned: true, Generated: true}})
	}
	if s.hasRowTimes() {
		add("row_start", "timestamp", 6)
		add("row_end", "timestamp", 6)
	}
	if count == len(columns) {
		return columns
	}
	// Only early releases of MySQL 8.0 log the columns behind functional indexes.
	expressions, hashes := 0, s.mostHashes()
	for _, k := range s.keys.list {
		expressions += k.expressions
	}
	if expressions > 0 {
		return make([]Column, expressions)
	}
	for n := 1; n <= hashes && len(columns) < count; n++ {
		add("DB_ROW_HASH_"+strconv.Itoa(n), "bigint", -1)
	}
	return columns
}

func (s *Shape) logged(count int) []Column {
	if hidden := s.hidden(count - len(s.Columns)); len(hidden) > 0 {
		return slices.Concat(s.Columns, hidden)
	}
	return s.Columns
}

// Fit tells why a table map cannot be of a table with this shape, or returns nil.
func (s *Shape) Fit(table *row.Table) error {
	if !s.Placed() {
		return s.fitAround(table.Columns)
	}
	columns := s.logged(len(table.Columns))
	if len(columns) != len(table.Columns) {
		err := fmt.Errorf("it has %d columns where the logged rows have %d", len(s.Columns), len(table.Columns))
		if s.lacksRowID(table.Columns) {
			return fmt.Errorf("%w, %w", err, ErrRowIDHidden)
		}
		return err
	}
	for i := range columns {
		c, logged := &columns[i], &table.Columns[i]
		if !c.fits(logged) {
			return fmt.Errorf("its column %s has another type than the logged one", c.Name)
		}
		if table.Named && i < len(s.Columns) && !strings.EqualFold(c.Name, logged.Name) {
			return fmt.Errorf("it has column %s where the logged rows have %s", c.Name, logged.Name)
		}
	}
	return nil
}

// fitAround fits the ordered columns, with the loose ones anywhere among them.
func (s *Shape) fitAround(logged []value.Column) error {
	next := 0
	for i := range logged {
		if next < len(s.Columns) && s.Columns[next].fits(&logged[i]) {
			next++
		}
	}
	if next < len(s.Columns) || len(logged) < len(s.Columns)+len(s.loose) {
		return fmt.Errorf("its columns do not match the %d logged ones", len(logged))
	}
	return nil
}

// Merge adds what a Placed shape that fits knows to the logged columns, in place.
// What the table map says stays.
func (s *Shape) Merge(logged []value.Column, named bool) {
	inherited := s.inherited(logged)
	for i, c := range s.logged(len(logged)) {
		to, d := &logged[i], c.Definition
		if !named {
			to.Name = c.Name
		}
		to.Hidden = i >= len(s.Columns)
		to.Generated, to.OnUpdate = to.Hidden, c.OnUpdate && (d.OnUpdate || !to.Nullable)
		to.OnUpdateUnknown = (d == nil || c.mayUpdate) && (to.Type == value.Timestamp || to.Type == value.DateTime)
		if c.inherits != nil && inherited != 0 {
			c = c.inherits.column(c.Name, d, inherited)
		}
		if to.Labels == nil && to.Type.IsLabelled() {
			to.Labels = c.labels
		}
		if d == nil {
			continue
		}
		to.Generated = d.Generated
		switch to.Type {
		case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt, value.Decimal, value.Float, value.Double:
			if to.Sign = value.Signed; d.Unsigned {
				to.Sign = value.Unsigned
			}
			if (to.Type == value.Float || to.Type == value.Double) && d.Scale >= 0 {
				to.Precision, to.Scale = uint8(d.Length), uint8(d.Scale)
			}
		case value.Char, value.VarChar, value.Blob, value.Enum, value.Set:
			to.Collation = cmp.Or(to.Collation, c.collation)
		case value.Time, value.DateTime, value.Timestamp:
			if to.ScaleUnknown {
				to.Scale, to.ScaleUnknown = uint8(max(d.Length, 0)), false
			}
		}
	}
}

// inherited is the table's default collation, if a logged column that took it shows it, or else 0.
func (s *Shape) inherited(logged []value.Column) uint16 {
	for i, c := range s.Columns {
		if c.inherits != nil && !c.Definition.BinaryCollation && logged[i].Collation != 0 {
			return logged[i].Collation
		}
	}
	return 0
}

// RowEnd is the place of the column that MariaDB adds to a versioned table's keys, or -1.
func (s *Shape) RowEnd() int {
	if s.hasRowTimes() {
		return len(s.Columns) + 1
	}
	return slices.IndexFunc(s.Columns, func(c Column) bool { return s.versioned && c.Definition != nil && c.Definition.RowEnd })
}
