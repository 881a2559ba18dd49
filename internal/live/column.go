package live

import (
	"cmp"
	"context"
	dbsql "database/sql"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// column is a remote column, described as a logged one so that both get the same type.
type column struct {
	value.Column
	typ sqltype.Type
	// parse relies on the connection's zone, which is UTC.
	parse sqltype.Parser
	// comparable is set if the server compares this column's values as we do.
	comparable bool
	// secret marks credentials, which the server is asked to mask, and statements those that may quote some.
	secret, statements bool
}

// definition is a row of information_schema.COLUMNS.
type definition struct {
	name, dataType, columnType, comment string
	nullable                            bool
	collation                           dbsql.NullString
	bytes, precision, scale             dbsql.NullInt64
}

// describe gives nil if there is no such table.
func (d *Database) describe(ctx context.Context, name string) (*Table, error) {
	t := &Table{database: d, collation: sqltype.DefaultCollation}
	var collation dbsql.NullString
	const where = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"
	args := []any{d.login.Database, name}
	err := d.each(ctx, "SELECT TABLE_NAME, TABLE_TYPE LIKE '%VIEW', TABLE_COLLATION FROM information_schema.TABLES"+where,
		args, []any{&t.name, &t.view, &collation}, func() {})
	if t.name == "" || err != nil {
		return nil, err
	}
	var def definition
	err = d.each(ctx, `SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COLUMN_COMMENT, IS_NULLABLE = 'YES', COLLATION_NAME,
		CHARACTER_OCTET_LENGTH, NUMERIC_PRECISION, COALESCE(NUMERIC_SCALE, DATETIME_PRECISION) + 0
		FROM information_schema.COLUMNS`+where+" ORDER BY ORDINAL_POSITION", args,
		[]any{&def.name, &def.dataType, &def.columnType, &def.comment, &def.nullable, &def.collation, &def.bytes, &def.precision, &def.scale}, func() {
			c := def.column()
			c.protect(d.login.Database, t.name, len(t.columns))
			t.columns = append(t.columns, c)
			t.described = append(t.described, scan.Column{Name: c.Name, Type: c.typ, Nullable: def.nullable, Comment: def.comment})
		})
	if err != nil {
		return nil, err
	}
	if t.columns == nil {
		// A view whose tables are gone has no columns. Let the server say so.
		return nil, d.each(ctx, "SELECT 1 FROM "+token.QuoteName(t.name)+" LIMIT 0", nil, nil, nil)
	}
	if id := charset.CollationID(collation.String); id != 0 {
		t.collation = sqltype.CollationByID(id)
	}
	return t, nil
}

func (def definition) column() column {
	logged, prefix := typeNamed(def.dataType)
	c := value.Column{Name: def.name, Type: logged, Width: uint8(prefix), Sign: value.Signed, Length: int(def.bytes.Int64), Collation: charset.Binary, Scale: uint8(def.scale.Int64)}
	if def.collation.Valid {
		// An unknown name gets an unknown id, which cannot be compared. 0 would be guessed at.
		c.Collation = cmp.Or(charset.CollationID(def.collation.String), math.MaxUint16)
	}
	if strings.Contains(def.columnType, " unsigned") {
		c.Sign = value.Unsigned
	}
	known := true
	switch c.Type {
	case value.Decimal:
		c.Precision = uint8(def.precision.Int64)
	case value.Float, value.Double:
		if def.scale.Valid {
			c.Precision = uint8(def.precision.Int64)
		}
	case value.Bit:
		c.Length = int(def.precision.Int64)
	case value.Vector:
		c.Length /= 4
	case value.Enum, value.Set:
		// information_schema shows ? for a character past U+FFFF.
		if known = !strings.Contains(def.columnType, "?"); known {
			c.Labels = labels(def.columnType)
		}
	case 0:
		known, c.Collation = false, sqltype.DefaultCollation.ID
	}
	if !known {
		c.Type, c.Width = value.Blob, 2
	}
	typ := sqltype.Of(&c)
	return column{Column: c, typ: typ, parse: typ.Parser(), comparable: known && comparesAlike(&c, typ)}
}

// statementColumns are those of the database mysql that hold SQL as a client wrote it.
var statementColumns = []string{"general_log.argument", "slow_log.sql_text", "proc.body", "proc.body_utf8", "event.body", "event.body_utf8"}

// protect masks column i if it holds credentials. No comparison with it is then sent, as the rows
// that came back would tell of what is under the mask.
func (c *column) protect(database, table string, i int) {
	c.secret = row.IsSecret(database, table, i, &c.Column)
	c.statements = strings.EqualFold(database, "mysql") && slices.Contains(statementColumns, strings.ToLower(table+"."+c.Name))
	c.comparable = c.comparable && !c.secret && !c.statements
}

// comparesAlike leaves out FLOAT and DOUBLE(M,D), which the server compares with a
// tolerance, and whatever we hold in another kind of type.
func comparesAlike(c *value.Column, typ sqltype.Type) bool {
	switch typ.Class() {
	case sqltype.Signed, sqltype.Unsigned:
		return c.Type.IsInteger()
	case sqltype.Decimal, sqltype.Datetime:
		return true
	case sqltype.Enum:
		// An invalid value reads as '' too, and an index would find only the label.
		return !slices.Contains(c.Labels, "")
	case sqltype.Double:
		return c.Type == value.Double && c.Precision == 0
	case sqltype.Bytes, sqltype.Chars:
		return c.Type.IsString() && typ.Collation().Err() == nil
	}
	return false
}

// typeNamed gives 0 for a type that the server sends as text of its own making.
func typeNamed(name string) (_ value.Type, prefix int) {
	switch name {
	case "uuid", "inet4", "inet6":
		return 0, 0
	case "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection":
		return value.Geometry, 0
	}
	return columns.LoggedType(name)
}

// labels reads the members of a COLUMN_TYPE, in which a quote is doubled and a
// backslash escapes itself, NUL and line ends.
func labels(columnType string) (members []string) {
	unescape := strings.NewReplacer("''", "'", `\\`, `\`, `\0`, "\x00", `\n`, "\n", `\r`, "\r")
	start := -1
	for i := 0; i < len(columnType); i++ {
		switch {
		case columnType[i] != '\'':
		case start < 0:
			start = i + 1
		case strings.HasPrefix(columnType[i:], "''"):
			i++
		default:
			members, start = append(members, unescape.Replace(columnType[start:i])), -1
		}
	}
	return members
}
