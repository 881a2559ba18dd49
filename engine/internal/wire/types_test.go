package wire_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// typeSamples are a column's type and two values for it.
var typeSamples = [][3]string{
	{"TINYINT", "-128", "127"}, {"TINYINT UNSIGNED", "0", "255"}, {"SMALLINT", "-32768", "1"}, {"SMALLINT UNSIGNED", "0", "65535"},
	{"MEDIUMINT", "-8388608", "1"}, {"MEDIUMINT UNSIGNED", "0", "16777215"}, {"INT", "-2147483648", "1"}, {"INT UNSIGNED", "0", "4294967295"},
	{"BIGINT", "-9223372036854775808", "1"}, {"BIGINT UNSIGNED", "0", "18446744073709551615"},
	{"FLOAT", "-1.5", "3.14159274"}, {"DOUBLE", "0.1", "-1e300"}, {"DECIMAL(10, 2)", "-0.1", "99999999.99"}, {"DECIMAL(65, 0)", "0", "-1e20"},
	{"BIT(1)", "0", "1"}, {"BIT(13)", "0", "8191"}, {"YEAR", "0", "2155"},
	{"DATE", "'0000-00-00'", "'2024-02-29'"}, {"DATETIME", "'2020-00-15 00:00:00'", "'9999-12-31 23:59:59'"},
	{"DATETIME(3)", "'2024-01-01'", "'2024-01-01 00:00:00.120'"}, {"TIMESTAMP(6) NULL", "0", "'2038-01-19 03:14:07.999999'"},
	{"TIME", "'00:00:00'", "'-838:59:59'"}, {"TIME(2)", "'-00:00:00.01'", "'100:02:03'"},
	{"CHAR(3)", "''", "'é😀'"}, {"VARCHAR(300)", "'a'", "REPEAT('é', 300)"}, {"VARCHAR(5) CHARACTER SET latin1", "''", "'é'"},
	{"TINYTEXT", "''", "'é'"}, {"TEXT", "''", "'é'"}, {"MEDIUMTEXT", "''", "'é'"}, {"LONGTEXT", "''", "'é'"},
	{"BINARY(3)", "''", "0xFF"}, {"VARBINARY(4)", "''", "0x00FF"}, {"BLOB", "''", "0xFF"}, {"LONGBLOB", "''", "0xFF"},
	{"ENUM('a', 'béé')", "'a'", "'béé'"}, {"SET('a', 'bb')", "''", "'a,bb'"},
	{"JSON", "'null'", `'{"a": [1, 2.50, "é"]}'`}, {"GEOMETRY", "POINT(1, 2)", "LINESTRING(POINT(0, 0), POINT(1, 1))"},
}

// description is what a client learns of a column's type. Which collation of
// utf8mb4 is named depends on the connection, and keys and defaults are not ours.
func description(f *mysql.Field) string {
	const typeFlags = mysql.UNSIGNED_FLAG | mysql.BINARY_FLAG | mysql.BLOB_FLAG | mysql.ENUM_FLAG | mysql.SET_FLAG | mysql.ZEROFILL_FLAG
	return fmt.Sprintf("type %d, length %d, decimals %d, flags %#x, binary %v", f.Type, f.ColumnLength, f.Decimal, f.Flag&typeFlags, f.Charset == 63)
}

// typesTable makes d.t, with a column of each type.
func typesTable() []string {
	var definitions, first, second []string
	for i, sample := range typeSamples {
		definitions = append(definitions, fmt.Sprintf("c%d %s", i, sample[0]))
		first, second = append(first, sample[1]), append(second, sample[2])
	}
	return []string{
		"CREATE TABLE d.t (" + strings.Join(definitions, ", ") + ")",
		"INSERT INTO d.t VALUES (" + strings.Join(first, ", ") + "), (" + strings.Join(second, ", ") + ")", "INSERT INTO d.t VALUES ()",
	}
}

func (p pair) testTypes(t *testing.T) {
	theirs, ours := dial(t, p.mysql), dial(t, p.ours)
	for i, sample := range typeSamples {
		// An argument makes the client use a prepared statement, and so the binary format.
		for filter, args := range map[string][]any{"": nil, "WHERE 1 = ?": {1}} {
			want, err := theirs.Execute(fmt.Sprintf("SELECT c%d FROM d.t %s", i, filter), args...)
			if err != nil {
				t.Fatal(err)
			}
			got, err := ours.Execute(fmt.Sprintf("SELECT new_c%d FROM d.t %s", i, filter), args...)
			if err != nil {
				t.Errorf("%s %s: %v", sample[0], filter, err)
				continue
			}
			if got, want := description(got.Fields[0]), description(want.Fields[0]); got != want {
				t.Errorf("%s %s:\ngot  %s\nwant %s", sample[0], filter, got, want)
			}
			if !slices.EqualFunc(got.RowDatas, want.RowDatas, func(a, b mysql.RowData) bool { return bytes.Equal(a, b) }) {
				t.Errorf("%s %s:\ngot  %q\nwant %q", sample[0], filter, got.RowDatas, want.RowDatas)
			}
		}
	}
}
