package engine

import "github.com/binlogsql/binlogsql/engine/internal/session"

// Rows is the result of a statement, read as it is produced. It is for one goroutine; to stop it from
// another, cancel the query's context.
//
//	defer rows.Close()
//	for rows.Next() {
//		err := rows.Scan(&name, &count)
//	}
//	err := rows.Err()
type Rows struct {
	// Row is the one that Next has moved to.
	Row
	rows    *session.Rows
	columns []Column
}

func newRows(rows *session.Rows) *Rows {
	r := &Rows{rows: rows}
	for _, column := range rows.Columns() {
		r.columns = append(r.columns, columnOf(column))
	}
	r.cells = r.newCells()
	return r
}

// Columns describes the result. It is empty for a statement that has none, such as SET.
func (r *Rows) Columns() []Column { return r.columns }

// Affected is the number of rows that CREATE TEMPORARY TABLE stored.
func (r *Rows) Affected() int64 { return r.rows.Affected() }

// Next moves to the next row. After the last, or on an error, it closes the rows and returns false.
func (r *Rows) Next() bool {
	more := r.rows.Next()
	vectors, place, startsBatch := r.rows.Current()
	if r.place = place; startsBatch || !more {
		r.show(vectors)
	}
	return more
}

// Err is why the rows ended early, or nil. Until it has been checked, a result is not known to be whole.
func (r *Rows) Err() error { return publicError(r.rows.Err()) }

// Warnings lists, each once, what may make the answer incomplete or inexact. It is filled when the rows end.
func (r *Rows) Warnings() []string { return r.rows.Warnings() }

// Close stops the query and returns Err. It may be called more than once.
func (r *Rows) Close() error { return publicError(r.rows.Close()) }
