package report

import (
	"database/sql"
	"fmt"
	"time"
)

// overview is the head of the page.
type overview struct {
	figure
	counts
	Tables, Keyless, Partitions, Moves int64
	First, Last                        sql.Null[time.Time]

	Files, Size                   int64
	FirstFile, LastFile, Versions sql.Null[string]
}

func (r *reader) overview() (o overview) {
	r.each(&o.figure, `SELECT COUNT(*) AS files, COALESCE(SUM(size), 0) AS size, MIN(file), MAX(file),
       GROUP_CONCAT(DISTINCT server_version SEPARATOR ', ') AS versions
FROM files`, nil, &o.Files, &o.Size, &o.FirstFile, &o.LastFile, &o.Versions)
	r.each(&o.figure, `SELECT COUNT(*) AS tables_written, COALESCE(SUM(has_primary_key IS NOT TRUE), 0) AS without_known_key,
       COALESCE(SUM(inserts), 0) AS inserts, COALESCE(SUM(updates), 0) AS updates, COALESCE(SUM(deletes), 0) AS deletes
FROM table_stats`, nil, &o.Tables, &o.Keyless, &o.Inserts, &o.Updates, &o.Deletes)
	r.each(&o.figure, `SELECT COUNT(partition_id) AS partitions_written, COALESCE(SUM(moves_in), 0) AS moves
FROM partition_stats
WHERE first_time IS NOT NULL`, nil, &o.Partitions, &o.Moves)
	// Unlike MIN and MAX, these read only the ends of the logs.
	r.each(&o.figure, "SELECT commit_time FROM changes ORDER BY commit_time LIMIT 1", nil, &o.First)
	r.each(&o.figure, "SELECT commit_time FROM changes ORDER BY commit_time DESC LIMIT 1", nil, &o.Last)
	return o
}

// Seconds is the time from the first change to the last.
func (o overview) Seconds() int64 { return o.Last.V.Unix() - o.First.V.Unix() }

// topTables lists the tables with the most changes.
type topTables struct {
	figure
	Rows []tableRow
	Most int64
}

type tableRow struct {
	Table table
	counts
	Bytes, Transactions int64
	HasKey              sql.Null[bool]
	NamesFrom           sql.Null[string]
}

func (r *reader) topTables(limit int) (t topTables) {
	var row tableRow
	r.each(&t.figure, fmt.Sprintf(`SELECT schema_name, table_name, inserts, updates, deletes, bytes, transactions, has_primary_key, names_from
FROM table_stats
ORDER BY inserts + updates + deletes DESC, schema_name, table_name
LIMIT %d`, limit), func() { t.Rows, t.Most = append(t.Rows, row), max(t.Most, row.Changes()) },
		&row.Table.Schema, &row.Table.Name, &row.Inserts, &row.Updates, &row.Deletes, &row.Bytes, &row.Transactions, &row.HasKey, &row.NamesFrom)
	return t
}
