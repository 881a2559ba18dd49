package tables

import (
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var statementsTable = Table{
	name: "statements", comment: "One row for each DDL statement or statement-format write",
	kind: statementRows,
	columns: perEvent(
		fileName, position, timestamp,
		&Column{
			Name: "type", Type: sqltype.Word, Comment: "Such as CREATE TABLE, ALTER TABLE, INSERT or GRANT",
			Value: func(r *Reader) any { return r.loggedStatement().Type },
		},
		&Column{
			Name: "schema_name", Type: sqltype.Text, Nullable: true, Comment: "Database that it acts on, or else the session's default",
			Value: func(r *Reader) any { return nullIfEmpty(r.loggedStatement().subject.Schema) },
		},
		&Column{
			Name: "table_name", Type: sqltype.Text, Nullable: true, Comment: "First table that it acts on",
			Value: func(r *Reader) any { return nullIfEmpty(r.loggedStatement().subject.Table) },
		},
		&Column{
			Name: "partition_names", Type: types.JSON, Nullable: true, Comment: "Array of the partitions that it names",
			Value: func(r *Reader) any {
				text, separator := r.scratch[:0], "["
				for _, name := range r.loggedStatement().Partitions {
					text, separator = value.AppendQuoted(append(text, separator...), []byte(name)), ", "
				}
				if len(text) == 0 {
					return nil
				}
				return r.json(append(text, ']'), nil)
			},
		},
		&Column{
			Name: "query", Type: sqltype.LongText, Comment: "The statement, with passwords masked",
			Value: func(r *Reader) any { return r.loggedStatement().statement.Masked() },
		},
		integer(Column{
			Name: "exec_time", Comment: "Seconds that it ran",
			Number: func(r *Reader) (int64, Presence) { return present(r.loggedStatement().seconds) },
		}),
		transactionID,
		integer(Column{
			Name: "thread_id", Comment: "Id of the connection",
			Number: func(r *Reader) (int64, Presence) { return present(r.loggedStatement().thread) },
		}),
		integer(Column{
			Name: "error_code", Nullable: true, Comment: "The error that it ended in, having done part of its work; NULL if it succeeded",
			Number: func(r *Reader) (int64, Presence) {
				code := r.loggedStatement().statement.ErrorCode
				return presentIf(code != 0, int(code))
			},
		}),
	),
}

// loggedStatement is the current statement, read once for all its columns.
type loggedStatement struct {
	schema.Effect
	statement       schema.Statement
	subject         schema.Name
	thread, seconds uint32
}

func (r *Reader) loggedStatement() *loggedStatement {
	if r.statement == nil {
		s := &loggedStatement{}
		s.statement, s.thread, s.seconds = r.cursor.Statement()
		s.Effect, s.subject.Schema = schema.Describe(s.statement), s.statement.Schema
		if len(s.Tables) > 0 {
			s.subject = r.cursor.Chunk.File.Series.Spelled(s.Tables[0])
		}
		r.statement = s
	}
	return r.statement
}
