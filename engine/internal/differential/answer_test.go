package differential

import (
	"fmt"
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

const null = "\\N"

// ask runs a statement on MySQL or on binlogsql. One with a ? is prepared.
func ask(conn *client.Conn, statement string) (a answer) {
	prepared := strings.Contains(statement, "?")
	result, err := execute(conn, unmarked(statement), prepared)
	if err != nil || !result.HasResultset() {
		return answer{err: err}
	}
	defer result.Close()
	for _, field := range result.Fields {
		a.types = append(a.types, wireType(field))
	}
	if prepared {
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

func execute(conn *client.Conn, statement string, prepare bool) (*mysql.Result, error) {
	if !prepare {
		return conn.Execute(statement)
	}
	text, args := parameters(statement)
	prepared, err := conn.Prepare(text)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	return prepared.Execute(args...)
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
