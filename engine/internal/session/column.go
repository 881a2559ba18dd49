package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Kind is the family of a column's type: what an output format needs to know.
type Kind int

// The kinds. Binary covers BIT and geometry, whose text is their bytes; Time
// covers dates, times of day and both.
const (
	Text Kind = iota
	Number
	Binary
	JSON
	Time
)

// Column describes one column of a result.
type Column struct {
	Name string
	// Type is the SQL type, such as "decimal(10,2)".
	Type     string
	Kind     Kind
	Nullable bool
	// Definition is the column as go-mysql-server has it.
	Definition *sql.Column
}

func columnsOf(schema sql.Schema) []Column {
	var columns []Column
	for _, c := range schema {
		name := sqltype.Name(c.Type)
		if strings.HasPrefix(name, "system_") {
			name = strings.ToLower(c.Type.Type().String())
		}
		columns = append(columns, Column{Name: c.Name, Type: name, Kind: kindOf(c.Type), Nullable: c.Nullable, Definition: c})
	}
	return columns
}

func kindOf(typ sql.Type) Kind {
	switch t := typ.Type(); t {
	case sqltypes.TypeJSON:
		return JSON
	case sqltypes.Date, sqltypes.Datetime, sqltypes.Timestamp, sqltypes.Time:
		return Time
	case sqltypes.Bit, sqltypes.Geometry, sqltypes.Vector, sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob:
		return Binary
	default:
		if t == sqltypes.Decimal || sqltypes.IsIntegral(t) || sqltypes.IsFloat(t) {
			return Number
		}
		return Text
	}
}
