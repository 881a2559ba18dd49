package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// The tables are only inserted into, so their changes are their rows.
func TestPartitionClauseSelectsTheRowsThatTheServersDoes(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	const fill = "INSERT INTO t WITH RECURSIVE n (i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i FROM n"
	server.Exec(t, "CREATE DATABASE d", "USE d",
		`CREATE TABLE t (id INT) PARTITION BY RANGE (id) SUBPARTITION BY HASH (id) SUBPARTITIONS 2
			(PARTITION gone VALUES LESS THAN (0), PARTITION Low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))`,
		fmt.Sprintf(fill, 1, 12),
		// The ids shift.
		"ALTER TABLE t DROP PARTITION gone", "ALTER TABLE t ADD PARTITION (PARTITION unused VALUES LESS THAN (30))",
		fmt.Sprintf(fill, 8, 19))
	e := enginetest.Logs(t, server.LogDir)
	for _, list := range []string{"low", "HIGH", "lowsp1", "low, highsp0", "low, lowsp0", "unused"} {
		want := server.Rows(t, "SELECT id FROM t PARTITION ("+list+") ORDER BY id")
		enginetest.Expect(t, e, "SELECT new_id FROM d.t PARTITION ("+list+") ORDER BY new_id", enginetest.Text(want))
	}
}

func TestPartitionClauseIsRefusedWhereItCannotBeHonoured(t *testing.T) {
	shop := enginetest.Logs(t, "../examples/shop")
	for query, message := range map[string]string{
		"SELECT 1 FROM shop.orders PARTITION (p0303, nosuch)":                 "Unknown partition 'nosuch'",
		"SELECT 1 FROM changes PARTITION (p0303)":                             "test partition_name in WHERE",
		"WITH o AS (SELECT * FROM shop.orders) SELECT 1 FROM o PARTITION (p)": "is for a logged table",
	} {
		if _, err := enginetest.Try(t.Context(), shop, query); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: %v", query, err)
		}
	}
	old := enginetest.Logs(t, "internal/report/testdata/mysql57")
	table := enginetest.Query(t, old, "SELECT CONCAT(schema_name, '.', table_name) FROM changes LIMIT 1").Rows[0][0]
	if _, err := enginetest.Try(t.Context(), old, "SELECT 1 FROM "+table+" PARTITION (p0)"); err == nil || !strings.Contains(err.Error(), "needs partition ids") {
		t.Errorf("on MySQL 5.7: %v", err)
	}
}
