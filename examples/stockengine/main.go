// Command stockengine mounts the logs' tables in a stock go-mysql-server engine, and runs a query.
//
//	go run -tags gms_pure_go ./examples/stockengine "SELECT type, new_id FROM hr.employees" examples/employees
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/tables"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: stockengine QUERY SOURCE...")
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, query string, sources []string) error {
	logs, err := decoder.Open(ctx, decoder.Options{Sources: sources})
	if err != nil {
		return err
	}
	defer logs.Close()
	catalog := tables.NewCatalog(logs, tables.Options{})
	engine := sqle.NewDefault(catalog)
	defer engine.Close()

	// Begin makes all the tables of one query see the logs at the same moment, and collects their warnings.
	ctx, statement := catalog.Begin(ctx)
	session := sql.NewContext(ctx)
	session.SetCurrentDatabase(tables.Database)
	schema, rows, _, err := engine.Query(session, query)
	if err != nil {
		return err
	}
	all, err := sql.RowIterToRows(session, rows)
	if err != nil {
		return err
	}
	for _, row := range all {
		cells := make([]string, len(row))
		for i, value := range row {
			printed, err := schema[i].Type.SQL(session, nil, value)
			if err != nil {
				return err
			}
			cells[i] = printed.ToString()
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	for _, warning := range statement.Warnings() {
		fmt.Fprintln(out, "warning:", warning)
	}
	return nil
}
