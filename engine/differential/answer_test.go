package differential

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// answer is a result as text. Its types leave out lengths and integers' widths.
type answer struct {
	types []string
	rows  [][]string
	err   error
}

const (
	null          = "\\N"
	internalError = "an internal error"
)

// ask runs a statement on MySQL or on binlogsql. One with parameters is prepared.
func ask(conn *client.Conn, statement string) (a answer) {
	prepared, args := parameters(statement)
	result, err := conn.Execute(prepared, args...)
	if err != nil || !result.HasResultset() {
		return answer{err: err}
	}
	defer result.Close()
	for _, field := range result.Fields {
		a.types = append(a.types, wireType(field))
	}
	if len(args) > 0 {
		for _, values := range result.Values {
			a.rows = append(a.rows, binaryRow(values))
		}
		return a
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

func binaryRow(values []mysql.FieldValue) (row []string) {
	for _, v := range values {
		if v.Type == mysql.FieldValueTypeString || v.Type == mysql.FieldValueTypeNull {
			row = append(row, cell(v.AsString(), v.Type == mysql.FieldValueTypeNull))
		} else {
			row = append(row, fmt.Sprint(v.Value()))
		}
	}
	return row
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

// accidents match the messages of failures that nobody meant.
var accidents = regexp.MustCompile(`(?i)internal error|runtime error|panic|\bbug\b|unable to find field|unexpected type|unhandled|invalid type|not resolved|unresolved`)

// deliberate tells a refusal from an internal error or a lost connection.
func deliberate(err error) bool {
	sent, ok := errors.AsType[*mysql.MyError](err)
	return ok && sent.Code != mysql.ER_INTERNAL_ERROR && !accidents.MatchString(sent.Message)
}

// difference is empty if got is MySQL's answer, or if both refused.
func difference(q query, want, got answer) string {
	if got.err != nil && !deliberate(got.err) {
		return fmt.Sprintf("%s: %v", internalError, got.err)
	}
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
