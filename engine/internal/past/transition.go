package past

import (
	"cmp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// What one statement does to the values in a table's columns.

// transition has, for each column after a statement, its index before or -1, and whether its values stay as they were.
type transition struct {
	origins []int
	kept    []bool
}

func indexOf(columns []value.Column, name string) int {
	return slices.IndexFunc(columns, func(c value.Column) bool { return strings.EqualFold(c.Name, name) })
}

// originsOf gives each column's index in the stage before, or -1, and tells which the statement may have retyped.
func originsOf(before, after *schema.Stage) (origins []int, redefined []bool) {
	edits := map[string]ddl.ColumnEdit{}
	for _, e := range before.Shape.Edits(after.Change) {
		edits[strings.ToLower(e.New)] = e
	}
	for i := range after.Columns {
		c := &after.Columns[i]
		e, edited := edits[strings.ToLower(c.Name)]
		switch {
		case edited:
			origins = append(origins, indexOf(before.Columns, e.Old))
		case i < len(before.Columns) && before.Columns[i].Name == c.Name:
			origins = append(origins, i)
		default:
			origins = append(origins, indexOf(before.Columns, c.Name))
		}
		converted := after.Change.Convert != ddl.Charset{} && (c.Type == 0 || c.Type.IsString() || c.Type.IsLabelled())
		redefined = append(redefined, e.Definition != nil || converted)
	}
	return origins, redefined
}

// shareTypes passes what is known of a column in one stage on to its neighbours, as far as no statement redefines it.
// A stage without logged rows has only what its definition says.
func shareTypes(life *schema.Life) {
	share := func(i int, forwards bool) {
		before, after := life.Stages[i-1], life.Stages[i]
		if before.Shape == nil || after.Shape == nil {
			return
		}
		origins, redefined := originsOf(before, after)
		for n, origin := range origins {
			switch {
			case origin < 0 || redefined[n]:
			case forwards:
				fillIn(&after.Columns[n], &before.Columns[origin])
			default:
				fillIn(&before.Columns[origin], &after.Columns[n])
			}
		}
	}
	for i := 1; i < len(life.Stages); i++ {
		share(i, true)
	}
	for i := len(life.Stages) - 1; i > 0; i-- {
		share(i, false)
	}
}

func fillIn(c, known *value.Column) {
	if c.Type == 0 {
		name := c.Name
		*c = *known
		c.Name = name
	}
	if c.Collation == 0 && known.Collation != 0 {
		c.Collation, c.Length = known.Collation, known.Length
	}
	if c.Sign = cmp.Or(c.Sign, known.Sign); c.Labels == nil {
		c.Labels = known.Labels
	}
}

// transitionTo takes two stages whose columns are known. fromDump tells that FLOATs have only the digits that are printed.
func transitionTo(before, after *schema.Stage, fromDump bool) (t transition) {
	var redefined []bool
	t.origins, redefined = originsOf(before, after)
	strict, allKept := after.Statement.IsStrict(), true
	for i, origin := range t.origins {
		kept := origin >= 0
		if kept {
			was, is := &before.Columns[origin], &after.Columns[i]
			// Even a strict ALTER turns a NULL into the time, or into the next number.
			kept = !was.Nullable || is.Nullable || strict && is.Type != value.Timestamp
			if redefined[i] {
				kept = kept && keepsValues(was, is, strict) && !is.Generated && (!fromDump || was.Type != value.Float || is.Type == value.Float) &&
					keepsRules(before.Shape.Columns[origin].Definition, after.Shape.Columns[i].Definition)
			}
			allKept = allKept && kept
		}
		t.kept = append(t.kept, kept)
	}
	for i := range t.kept {
		t.kept[i] = t.kept[i] && (allKept || !after.Columns[i].Generated)
	}
	return t
}

// keepsRules is false if a column may have become AUTO_INCREMENT, which numbers its zeros, or one of MariaDB's types for
// addresses and UUIDs. Either definition may be nil.
func keepsRules(was, is *ddl.Column) bool {
	if is != nil && is.AutoIncrement && (was == nil || !was.AutoIncrement) {
		return false
	}
	return addressType(was) == addressType(is)
}

// keepsValues tells whether every value of a column is the same in a new type. A strict ALTER fails on an integer that does not fit.
func keepsValues(was, is *value.Column, strict bool) bool {
	a, b := sqltype.Of(was), sqltype.Of(is)
	switch {
	case a.Equal(b):
		return true
	case a.IsInteger() && b.IsInteger():
		return strict || a.Unsigned == b.Unsigned && a.Kind <= b.Kind || a.Unsigned && a.Kind < b.Kind
	case (a.IsInteger() || a.Kind == sqltype.KindDecimal) && b.Kind == sqltype.KindDecimal:
		return a.Scale <= b.Scale && (strict || a.Digits() <= b.Digits() && is.Sign != value.Unsigned)
	case a.Class() == sqltype.Double:
		return b.Equal(sqltype.Float64) && (strict || is.Sign != value.Unsigned)
	case a.IsString() && b.IsString():
		return keepsText(was, is, a, b)
	case a.Kind == b.Kind && a.Class().Labelled():
		// The server matches labels by their collation, and two that it takes for equal would become the first.
		return a.Collation().Is(b.Collation()) && !slices.ContainsFunc(was.Labels, func(label string) bool { return !slices.Contains(is.Labels, label) }) ||
			slices.Equal(was.Labels, is.Labels)
	case a.Kind == b.Kind && a.Kind == sqltype.KindBit:
		return a.Precision <= b.Precision
	case a.Kind == b.Kind, a.Kind == sqltype.KindDate && b.Kind == sqltype.KindDatetime:
		return a.Scale <= b.Scale && a.Length == b.Length
	}
	return false
}

// keepsText is false where a value may lose spaces or characters, or gain padding.
func keepsText(was, is *value.Column, a, b sqltype.Type) bool {
	from, to := charset.Of(was.Collation), charset.Of(is.Collation)
	growth := int64(1)
	switch {
	case (was.Collation == charset.Binary) != (is.Collation == charset.Binary):
		return false
	case from == to:
	case from == nil || to == nil || !to.IsUTF8() || !from.IsUTF8() && from.Name != "latin1" && from.Name != "ascii" || from.HasAllPlanes():
		return false
	case !from.IsUTF8():
		growth = 3
	}
	if is.Type == value.Char && (was.Type != value.Char || is.Collation == charset.Binary) {
		return false
	}
	if is.Type != value.Blob {
		return a.Length <= b.Length
	}
	if was.Type != value.Blob {
		return int64(was.Length)*growth <= b.Length
	}
	return a.Length*growth <= b.Length
}

// addedValue is what the rows that were there got in a column that a stage's statement added.
func addedValue(s *schema.Stage, i int) sqltype.Value {
	c, d, t := &s.Columns[i], s.Shape.Columns[i].Definition, sqltype.Of(&s.Columns[i])
	adjusted := slices.ContainsFunc(s.Change.Adjustments, func(a ddl.Adjustment) bool { return strings.EqualFold(a.Column, c.Name) })
	switch {
	case d == nil || d.Generated || d.AutoIncrement || adjusted || addressType(d) != "" && d.HasDefault:
		return unknown
	case d.HasDefault:
		return defaultValue(c, d.Spelling().Default)
	case c.Nullable:
		return sqltype.NullValue
	case t.Kind == sqltype.KindTimestamp || t.Kind >= sqltype.KindJSON || d.Type == "json":
		return unknown
	case t.Kind == sqltype.KindEnum:
		return sqltype.WordValue(1)
	case t.IsString():
		return padded(c, "")
	}
	return sqltype.WordValue(0)
}

// defaultValue knows only the literals that are stored as they are written.
func defaultValue(c *value.Column, text string) sqltype.Value {
	t := sqltype.Of(c)
	if number, isBoolean := map[string]string{"TRUE": "1", "FALSE": "0"}[strings.ToUpper(text)]; isBoolean {
		text = number
	}
	rows := dump.RowsOf("(" + text + ")")
	if more, _ := rows.Next(); !more || len(rows.Row) != 1 {
		return unknown
	}
	literal := rows.Row[0]
	isText := literal.Kind == dump.Text
	switch class := t.Class(); {
	case c.Type == value.Blob && len(literal.Bytes) == 0: // MySQL passes over it, outside strict mode.
		return unknown
	case t.Kind == sqltype.KindBit && literal.Kind == dump.Number:
		t = sqltype.Uint64
	case t.IsString() && (class == sqltype.Bytes && literal.Kind == dump.Binary || isText && (charset.IsASCII(literal.Bytes) || class == sqltype.Chars && c.Collation != 0)):
		return padded(c, string(literal.Bytes))
	case t.Textual(), t.FixedScale, t.Kind == sqltype.KindTimestamp, t.Kind == sqltype.KindYear && len(literal.Bytes) != len("2026"),
		(t.Kind == sqltype.KindBit) != (literal.Kind == dump.Binary), !isText && !class.Numeric():
		return unknown
	}
	if v, ok := t.Parser()(literal.Bytes); ok {
		return v
	}
	return unknown
}

// padded is a string as a column gives it back.
func padded(c *value.Column, text string) sqltype.Value {
	switch {
	case c.Type != value.Char:
	case c.Collation == charset.Binary:
		text += strings.Repeat("\x00", max(c.Length-len(text), 0))
	default:
		text = strings.TrimRight(text, " ")
	}
	return sqltype.TextValue(text)
}
