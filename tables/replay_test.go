package tables_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var partitionings = map[string]string{
	"by_range": "RANGE (k) (PARTITION low VALUES LESS THAN (100), PARTITION mid VALUES LESS THAN (600), PARTITION high VALUES LESS THAN MAXVALUE)",
	"by_list":  "LIST (k MOD 5) (PARTITION odd VALUES IN (1, 3), PARTITION even VALUES IN (0, 2), PARTITION four VALUES IN (4))",
	"by_hash":  "HASH (k) PARTITIONS 300",
	"by_key":   "LINEAR KEY (k) PARTITIONS 7",
	"by_both":  "RANGE (k) SUBPARTITION BY HASH (id) SUBPARTITIONS 3 (PARTITION a VALUES LESS THAN (500), PARTITION b VALUES LESS THAN MAXVALUE)",
}

func randomStatement(random *rand.Rand, table string, nextID *int) string {
	where := fmt.Sprintf(" WHERE id MOD 7 = %d AND k > %d", random.IntN(7), random.IntN(900))
	switch random.IntN(8) {
	case 0:
		return "DELETE FROM " + table + where
	case 1, 2:
		return fmt.Sprintf("UPDATE %s SET k = (k + %d) MOD 1000", table, random.IntN(1000)) + where
	case 3:
		return fmt.Sprintf("UPDATE %s SET note = 'u%d'", table, random.Int()) + where
	case 4:
		return fmt.Sprintf("REPLACE INTO %s SELECT id, k, NULL FROM (SELECT * FROM %s%s) AS old", table, table, where)
	}
	rows := make([]string, 1+random.IntN(30))
	for i := range rows {
		*nextID++
		rows[i] = fmt.Sprintf("(%d, %d, 'n%d')", *nextID, random.IntN(1000), random.IntN(99))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}

func TestReplayingChangesRebuildsEachPartition(t *testing.T) {
	for seed, version := range []mysqltest.Version{mysqltest.MySQL80, mysqltest.MySQL84, mysqltest.MySQL96} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			s := mysqltest.Start(t, version, "--max-binlog-size=65536", "--innodb-file-per-table=ON")
			s.Exec(t, "CREATE DATABASE d", "USE d")
			names := slices.Sorted(maps.Keys(partitionings))
			for _, name := range names {
				s.Exec(t, "CREATE TABLE "+name+" (id INT, k INT, note VARCHAR(30), PRIMARY KEY (id, k)) PARTITION BY "+partitionings[name])
			}
			// The engine is open from the start, and so sees the logs grow and rotate.
			e := enginetest.Logs(t, s.LogDir)
			random, nextID := rand.New(rand.NewPCG(uint64(seed), 1)), 0
			for round := range 200 {
				s.Exec(t, fmt.Sprintf("SET binlog_transaction_compression = %d", random.IntN(2)), "BEGIN")
				for range 1 + random.IntN(4) {
					s.Exec(t, randomStatement(random, names[random.IntN(len(names))], &nextID))
				}
				s.Exec(t, []string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[random.IntN(4)])
				if round%100 == 99 {
					for _, name := range names {
						checkPartitions(t, s, e, name)
					}
				}
			}
			enginetest.Expect(t, e, "SELECT MAX(partition_id) > 255, COUNT(*) = COUNT(DISTINCT file, position, row_index) FROM changes", "1 | 1")
		})
	}
}

func checkPartitions(t *testing.T, s *mysqltest.Server, e *engine.Engine, table string) {
	t.Helper()
	held := map[string]map[string]bool{}
	for _, c := range enginetest.Query(t, e, `SELECT COALESCE(source_partition, partition_id), partition_id, row_before, row_after
		FROM changes WHERE table_name = '`+table+"'").Rows {
		from, to, before, after := c[0], c[1], c[2], c[3]
		if before != "NULL" && !held[from][before] {
			t.Fatalf("%s: %s leaves partition %s, where it never was", table, before, from)
		}
		if delete(held[from], before); held[to] == nil {
			held[to] = map[string]bool{}
		}
		if after != "NULL" {
			held[to][after] = true
		}
	}
	var stats []string
	for id, p := range s.Rows(t, `SELECT COALESCE(subpartition_name, partition_name) FROM information_schema.partitions
		WHERE table_schema = 'd' AND table_name = '`+table+"' ORDER BY partition_ordinal_position, subpartition_ordinal_position") {
		var want []string
		for _, row := range s.Rows(t, fmt.Sprintf(`SELECT CONCAT('{"id": ', id, ', "k": ', k, ', "note": ', COALESCE(JSON_QUOTE(note), 'null'), '}')
			FROM %s PARTITION (%s)`, table, p[0])) {
			want = append(want, row[0])
		}
		if slices.Sort(want); !slices.Equal(slices.Sorted(maps.Keys(held[fmt.Sprint(id)])), want) {
			t.Errorf("%s, partition %d (%s): replay gives %v, the server has %v", table, id, p[0], held[fmt.Sprint(id)], want)
		}
		stats = append(stats, fmt.Sprintf("%s | %d", p[0], len(want)))
	}
	enginetest.Expect(t, e, "SELECT COALESCE(subpartition_name, partition_name), net_rows FROM partition_stats WHERE table_name = '"+table+"'",
		strings.Join(stats, "\n"))
	enginetest.Expect(t, e, `SELECT MIN(COALESCE(subpartition_name, partition_name)), SUM(CASE WHEN type IN ('insert', 'move_in') THEN 1 WHEN type = 'update' THEN 0 ELSE -1 END) AS net
		FROM partition_changes WHERE table_name = '`+table+"' GROUP BY partition_id HAVING net > 0 ORDER BY partition_id",
		strings.Join(slices.DeleteFunc(stats, func(line string) bool { return strings.HasSuffix(line, " 0") }), "\n"))
}
