package engine_test

import (
	"fmt"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestAWindowsRangeGoesByTheDecimalsOfAFloat(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84)
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT, m FLOAT(7,2), p DECIMAL(7,2))", "INSERT INTO d.t VALUES (1, 1.1, 0), (2, 0.1, 1), (3, 0, 1.1), (4, 2, 0)")
	for _, function := range []string{"RANK()", "DENSE_RANK()", "PERCENT_RANK()", "CUME_DIST()", "COUNT(*)"} {
		const query = "SELECT %[2]sid, %[1]s OVER (ORDER BY %[2]sm + %[2]sp) FROM d.t ORDER BY 1"
		enginetest.Expect(t, enginetest.Logs(t, db.LogDir), fmt.Sprintf(query, function, "new_"), enginetest.Text(db.Rows(t, fmt.Sprintf(query, function, ""))))
	}
}
