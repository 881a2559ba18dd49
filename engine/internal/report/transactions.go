package report

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
)

// transactions lists the greatest committed transactions by one measure.
type transactions struct {
	figure
	measure
	Rows []transaction
	Most int64
}

type transaction struct {
	ID, Start string
	Thread    sql.Null[int64]
	counts
	Tables string
	Amount int64
}

type measure struct {
	Heading     string
	column, sql string
	format      func(int64) string
}

// Show prints an amount of the measure.
func (m measure) Show(amount int64) string { return m.format(amount) }

var (
	bySize = measure{"Size", "bytes", "size", byteSize}
	// The commit is that on the first server, since a replica's own would add its lag.
	byTime = measure{"Duration", "seconds",
		"FLOOR(UNIX_TIMESTAMP(COALESCE(original_commit_time, commit_time))) - UNIX_TIMESTAMP(start_time)", duration}
)

func (r *reader) transactions(by measure) transactions {
	t := transactions{measure: by}
	var row transaction
	var tables []byte
	r.each(&t.figure, fmt.Sprintf(`SELECT transaction_id, start_time, thread_id, inserts, updates, deletes, tables,
       %s AS %s
FROM transactions
WHERE status = 'COMMITTED'
ORDER BY %[2]s DESC
LIMIT %d`, by.sql, by.column, listed), func() {
		var names []string
		if r.err = json.Unmarshal(tables, &names); row.Amount > 0 {
			row.Tables = strings.Join(names, ", ")
			t.Rows, t.Most = append(t.Rows, row), max(t.Most, row.Amount)
		}
	}, &row.ID, &row.Start, &row.Thread, &row.Inserts, &row.Updates, &row.Deletes, &tables, &row.Amount)
	return t
}
