package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// A FLOAT(M,D) is compared at the decimals of the other operand, so each member of a list may need its own conversion.
func TestINIsEqualityWithEachMember(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, "CREATE DATABASE d", "USE d", "CREATE TABLE t (new_id INT PRIMARY KEY, new_price FLOAT(7,2))",
		"CREATE TABLE logged (id INT PRIMARY KEY, price FLOAT(7,2))",
		"INSERT INTO t VALUES (1, 12345.67), (2, 1), (3, 54321.09), (4, NULL)", "INSERT INTO logged TABLE t")
	logs := enginetest.Logs(t, server.LogDir)
	for subject, lists := range map[string][][]string{
		"new_price":           {{"1.0000", "12345.67"}, {"1.00", "12345.6699"}, {"2.00", "54321.0900", "12345.67"}},
		"(new_id, new_price)": {{"(2, 1.0000)", "(1, 12345.67)"}, {"(2, 1.00)", "(1, 12345.6699)"}},
	} {
		for _, list := range lists {
			in := subject + " IN (" + strings.Join(list, ", ") + ")"
			equalities := subject + " = " + strings.Join(list, " OR "+subject+" = ")
			got := enginetest.Query(t, logs, "SELECT "+in+" FROM d.logged ORDER BY new_id").Rows
			if want := server.Rows(t, "SELECT "+equalities+" FROM t ORDER BY new_id"); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s: got %v, want %v", in, got, want)
			}
		}
	}
}
