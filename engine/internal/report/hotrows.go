package report

import (
	"fmt"
	"time"
)

const (
	// listed is the length of the lists of rows and of transactions.
	listed = 10
	// mostCounted is how many updates are simply grouped by key.
	mostCounted = 50_000
	// buckets and candidates shape the sieve: it holds a group for each bucket, then for 1 key in 256.
	buckets, candidates = 16384, 64
)

// hotRows lists the rows that were updated most often.
type hotRows struct {
	figure
	Rows []hotRow
	// Floor is a number of updates that no row exceeds unless it is listed, or the list is full.
	Floor int64
}

type hotRow struct {
	Table       table
	Key         string
	Updates     int64
	First, Last time.Time
}

// A group for each key would take memory in step with the logs, so many updates go through a sieve. Its
// first pass counts by a hash of the key, and its second counts the keys of the fullest buckets only. No other
// key can have more updates than the last of those buckets: that is the floor, and the list is exact down to it.
const (
	updatedKeys = "type = 'UPDATE' AND primary_key IS NOT NULL"
	keyCounts   = "SELECT schema_name, table_name, primary_key, COUNT(*) AS updates, MIN(commit_time), MAX(commit_time)"
	keyOrder    = "GROUP BY schema_name, table_name, primary_key\nORDER BY updates DESC, schema_name, table_name, primary_key"
)

func hotRowsQuery(updates int64) string {
	if updates <= mostCounted {
		return fmt.Sprintf("%s, 1 AS floor\nFROM changes\nWHERE %s\n%s\nLIMIT %d", keyCounts, updatedKeys, keyOrder, listed)
	}
	return fmt.Sprintf(`-- To spare memory, count by a hash of the key, then count only the keys of the fullest buckets.
-- No key in another bucket can have more updates than floor.
WITH fullest AS (
  SELECT %[1]s AS bucket, COUNT(*) AS n
  FROM changes
  WHERE %[2]s
  GROUP BY bucket ORDER BY n DESC, bucket LIMIT %[3]d
), sieve AS (
  SELECT bucket, IF(COUNT(*) OVER () < %[3]d, 1, MIN(n) OVER ()) AS floor FROM fullest
)
%[4]s, MAX(floor) AS floor
FROM changes JOIN sieve ON bucket = %[1]s
WHERE %[2]s
%[5]s
LIMIT %[6]d`, fmt.Sprintf("CRC32(CONCAT(table_name, primary_key)) %% %d", buckets), updatedKeys, candidates, keyCounts, keyOrder, listed)
}

func (r *reader) hotRows(updates int64) (h hotRows) {
	var row hotRow
	r.each(&h.figure, hotRowsQuery(updates), func() {
		if row.Updates > h.Floor {
			h.Rows = append(h.Rows, row)
		}
	}, &row.Table.Schema, &row.Table.Name, &row.Key, &row.Updates, &row.First, &row.Last, &h.Floor)
	return h
}

// Short tells whether the list ends at the floor, rather than for lack of room.
func (h hotRows) Short() bool { return len(h.Rows) < listed }
