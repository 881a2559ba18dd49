package schema_test

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func (g *generator) partitioning() string {
	if g.Version == mysqltest.MySQL96 { // It can crash on an instant ADD COLUMN to a partitioned table.
		return ""
	}
	ranges := fmt.Sprintf("(PARTITION %s VALUES LESS THAN (100), PARTITION %s VALUES LESS THAN (200), PARTITION %s VALUES LESS THAN (400))", g.fresh("r"), g.fresh("r"), g.fresh("r"))
	lists := fmt.Sprintf("(PARTITION %s VALUES IN (4, 5), PARTITION %s VALUES IN (0, 1), PARTITION %s VALUES IN (2, 3))", g.fresh("l"), g.fresh("l"), g.fresh("l"))
	return pick(g, "",
		"PARTITION BY RANGE (k) "+ranges,
		"PARTITION BY RANGE COLUMNS (k) "+ranges,
		"PARTITION BY RANGE (k) SUBPARTITION BY HASH (k) SUBPARTITIONS 2 "+ranges,
		"PARTITION BY LIST (k) "+lists,
		"PARTITION BY LIST COLUMNS (k) "+lists,
		"PARTITION BY "+pick(g, "HASH", "LINEAR HASH", "KEY")+" (k) PARTITIONS 3",
	)
}

func (g *generator) partitionChange(table string) string {
	parts := g.Rows(g.t, "SELECT DISTINCT partition_name, partition_method, partition_description, partition_ordinal_position FROM information_schema.partitions"+
		" WHERE table_schema = DATABASE() AND table_name = '"+table+"' ORDER BY partition_ordinal_position")
	if parts[0][0] == "NULL" || g.IntN(12) == 0 {
		return pick(g, "REMOVE PARTITIONING", g.partitioning(), g.partitioning(), "ADD "+g.column(g.fresh("c"))+" "+g.partitioning())
	}
	at := g.IntN(len(parts))
	one, next, final := parts[at], parts[min(at+1, len(parts)-1)], parts[len(parts)-1]
	switch method := one[1]; {
	case strings.HasPrefix(method, "RANGE"):
		return pick(g,
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES LESS THAN (%s + 100))", g.fresh("r"), final[2]),
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES LESS THAN (%s + 50), PARTITION %s VALUES LESS THAN (%[2]s + 100))", g.fresh("r"), final[2], g.fresh("r")),
			"DROP PARTITION "+one[0], "DROP PARTITION "+parts[0][0], "TRUNCATE PARTITION "+one[0],
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES LESS THAN (%s - 20), PARTITION %[1]s VALUES LESS THAN (%[3]s))", one[0], g.fresh("r"), one[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s, %s INTO (PARTITION %s VALUES LESS THAN (%s))", next[0], one[0], g.fresh("r"), next[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES LESS THAN (%s + 200))", final[0], g.fresh("r"), final[2]),
		)
	case strings.HasPrefix(method, "LIST"):
		return pick(g,
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES IN (%d))", g.fresh("l"), g.IntN(12)),
			"DROP PARTITION "+one[0],
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES IN (%d), PARTITION %s VALUES IN (%s))", one[0], g.fresh("l"), g.IntN(12), g.fresh("l"), one[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s, %s INTO (PARTITION %s VALUES IN (%s, %s))", one[0], next[0], g.fresh("l"), one[2], next[2]),
		)
	}
	rebuild := "REBUILD"
	if g.Version == mysqltest.MariaDB { // After an instant ALTER, its REBUILD can leave the table unreadable.
		rebuild = "TRUNCATE"
	}
	return pick(g, "ADD PARTITION PARTITIONS 2", "COALESCE PARTITION 1", "COALESCE PARTITION 2", "ADD PARTITION (PARTITION "+g.fresh("h")+")", rebuild+" PARTITION "+one[0])
}
