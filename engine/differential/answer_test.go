package differential

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/engine/enginetest"
	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// answer is a result as text. Its types leave out lengths and integers' widths.
type answer struct {
	types []string
	rows  [][]string
	err   error
}

const null = "\\N"

func askMySQL(conn *client.Conn, statement string) (a answer) {
	result, err := conn.Execute(statement)
	if err != nil || !result.HasResultset() {
		return answer{err: err}
	}
	defer result.Close()
	for _, field := range result.Fields {
		a.types = append(a.types, wireType(field))
	}
	for _, data := range result.RowDatas {
		var row []string
		for len(data) > 0 {
			value, isNull, size, err := mysql.LengthEncodedString(data)
			if err != nil {
				return answer{err: err}
			}
			row, data = append(row, cell(value, isNull)), data[size:]
		}
		a.rows = append(a.rows, row)
	}
	return a
}

func cell(value []byte, isNull bool) string {
	if isNull {
		return null
	}
	return string(value)
}

func wireType(field *mysql.Field) string {
	switch field.Type {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_YEAR, mysql.MYSQL_TYPE_BIT:
		return "integer"
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return fmt.Sprintf("decimal(%d)", field.Decimal)
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		return "double"
	case mysql.MYSQL_TYPE_DATE:
		return "date"
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		return fmt.Sprintf("datetime(%d)", field.Decimal)
	case mysql.MYSQL_TYPE_TIME:
		return fmt.Sprintf("time(%d)", field.Decimal)
	case mysql.MYSQL_TYPE_JSON:
		return "json"
	}
	if field.Charset == 63 {
		return "bytes"
	}
	return "text"
}

func askEngine(session enginetest.Querier, statement string) (a answer) {
	rows, err := session.Query(context.Background(), statement)
	if err != nil {
		return answer{err: err}
	}
	defer rows.Close()
	for _, c := range rows.Columns() {
		a.types = append(a.types, engineType(c))
	}
	for rows.Next() {
		row := make([]string, len(a.types))
		for i := range row {
			row[i] = cell(rows.AppendText(nil, i))
		}
		a.rows = append(a.rows, row)
	}
	a.err = rows.Err()
	return a
}

func engineType(c engine.Column) string {
	t := c.Definition.Type
	switch sqltype.ClassOf(t) {
	case sqltype.Signed, sqltype.Unsigned:
		return "integer"
	case sqltype.Decimal:
		return fmt.Sprintf("decimal(%d)", sqltype.Fraction(t))
	case sqltype.Double:
		return "double"
	case sqltype.Datetime:
		if types.IsDateType(t) {
			return "date"
		}
		return fmt.Sprintf("datetime(%d)", sqltype.Fraction(t))
	case sqltype.Time:
		return fmt.Sprintf("time(%d)", sqltype.Fraction(t))
	case sqltype.Document:
		return "json"
	case sqltype.Bytes, sqltype.Null:
		return "bytes"
	}
	return "text"
}

// lines has a line for each row, with what the query leaves open made uniform.
func (a answer) lines(q query) (lines []string) {
	fold := strings.NewReplacer("ä", "a", "ß", "ss", "é", "e")
	// MySQL prints the chosen branch with its own decimals in some plans.
	unpadded := strings.Contains(q.sql, "IF(") || strings.Contains(q.sql, "CASE ")
	for _, row := range a.rows {
		row = slices.Clone(row)
		for i, value := range row {
			f, err := strconv.ParseFloat(value, 64)
			switch {
			case strings.HasPrefix(a.types[i], "decimal") && strings.Contains(value, ".") && unpadded:
				row[i] = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
			case !q.grouped || value == null:
			case a.types[i] == "double" && err == nil:
				row[i] = strings.Replace(strconv.FormatFloat(f, 'e', 11, 64), "-0.0", "0.0", 1)
			case a.types[i] == "integer" && value == "0000":
				row[i] = "0" // MySQL pads a YEAR in some plans and not in others.
			case a.types[i] == "text":
				row[i] = strings.TrimRight(fold.Replace(strings.ToLower(value)), " ")
			}
		}
		lines = append(lines, fmt.Sprintf("%q", row))
	}
	if !q.ordered {
		slices.Sort(lines)
	}
	return lines
}

// difference is empty if got is MySQL's answer, or if both failed.
func difference(q query, want, got answer) string {
	if want.err != nil || got.err != nil {
		if want.err != nil && got.err != nil {
			return ""
		}
		return fmt.Sprintf("MySQL's error: %v; ours: %v", want.err, got.err)
	}
	wanted, found := want.lines(q), got.lines(q)
	allNull := func(i int) bool {
		return !slices.ContainsFunc(want.rows, func(row []string) bool { return row[i] != null })
	}
	for i := range want.types {
		if want.types[i] != got.types[i] && !allNull(i) {
			return fmt.Sprintf("MySQL's types: %v; ours: %v", want.types, got.types)
		}
	}
	if slices.Equal(wanted, found) {
		return ""
	}
	only := func(these, those []string) []string {
		these = slices.Compact(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(those, line) }))
		return these[:min(len(these), 2)]
	}
	return fmt.Sprintf("of %d rows only MySQL has %.200s; of %d only we have %.200s", len(wanted), only(wanted, found), len(found), only(found, wanted))
}
