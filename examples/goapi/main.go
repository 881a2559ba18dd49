// Command goapi shows the Go API: it counts the changes in each partition, and
// lists the rows that moved from one partition to another.
//
//	go run -tags gms_pure_go ./examples/goapi examples/employees
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/binlogsql/binlogsql/engine"
)

func main() {
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, sources []string) error {
	e, err := engine.Open(ctx, engine.Options{Sources: sources})
	if err != nil {
		return err
	}
	defer e.Close()
	if err := countChanges(ctx, out, e); err != nil {
		return err
	}
	return listMoves(ctx, out, e)
}

func countChanges(ctx context.Context, out io.Writer, e *engine.Engine) error {
	rows, err := e.Query(ctx, "SELECT table_name, partition_name, COUNT(*) FROM changes GROUP BY 1, 2 ORDER BY 1, 2")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var table string
		var partition sql.NullString // a table need not have partitions
		var changes int
		if err := rows.Scan(&table, &partition, &changes); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s %s: %d\n", table, partition.String, changes)
	}
	for _, warning := range rows.Warnings() {
		fmt.Fprintln(out, "warning:", warning)
	}
	return rows.Err()
}

// listMoves uses a session, which keeps a view from one statement to the next.
func listMoves(ctx context.Context, out io.Writer, e *engine.Engine) error {
	session := e.Session()
	defer session.Close()
	err := session.Exec(ctx, "CREATE VIEW moves AS SELECT * FROM changes WHERE source_partition <> target_partition")
	if err != nil {
		return err
	}
	rows, err := session.Query(ctx, "SELECT row_before, source_partition, target_partition FROM moves LIMIT ?", 10)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		fmt.Fprintf(out, "%s moved from partition %d to %d\n", rows.Values()...)
	}
	return rows.Err()
}
