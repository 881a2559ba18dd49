package logtable

import (
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var statementsTable = Table{
	name: "statements", comment: "One row for each DDL statement or statement-format write",
	kind: statementRows,
	columns: []*Column{
		fileName, position, timestamp,
		Column{
			Name: "type", Type: sqltype.Word, Comment: "Such as CREATE TABLE, ALTER TABLE, INSERT or GRANT",
		}.perEvent(func(r *reading) sqltype.Value { return sqltype.TextValue(r.loggedStatement().Type) }),
		Column{
			Name: "schema_name", Type: sqltype.Text, Nullable: true, Comment: "Database that it acts on, or else the session's default",
		}.perEvent(func(r *reading) sqltype.Value { return nullIfEmpty(r.loggedStatement().subject.Schema) }),
		Column{
			Name: "table_name", Type: sqltype.Text, Nullable: true, Comment: "First table that it acts on",
		}.perEvent(func(r *reading) sqltype.Value { return nullIfEmpty(r.loggedStatement().subject.Table) }),
		Column{
			Name: "partition_names", Type: sqltype.JSON, Nullable: true, Comment: "Array of the partitions that it names",
		}.perEvent(namedPartitions),
		Column{
			Name: "query", Type: sqltype.LongText, Comment: "The statement, with passwords masked",
		}.perEvent(func(r *reading) sqltype.Value { return sqltype.TextValue(r.loggedStatement().statement.Masked()) }),
		Column{
			Name: "exec_time", Type: sqltype.Int64, Comment: "Seconds that it ran",
		}.perEvent(func(r *reading) sqltype.Value { return number(r.loggedStatement().seconds) }),
		transactionID,
		Column{
			Name: "thread_id", Type: sqltype.Int64, Comment: "Id of the connection",
		}.perEvent(func(r *reading) sqltype.Value { return number(r.loggedStatement().thread) }),
		Column{
			Name: "error_code", Type: sqltype.Int64, Nullable: true, Comment: "The error that it ended in, having done part of its work; NULL if it succeeded",
		}.perEvent(func(r *reading) sqltype.Value {
			code := r.loggedStatement().statement.ErrorCode
			return numberIf(code != 0, code)
		}),
	},
}

func namedPartitions(r *reading) sqltype.Value {
	text, separator := r.scratch[:0], "["
	for _, name := range r.loggedStatement().Partitions {
		text, separator = value.AppendQuoted(append(text, separator...), []byte(name)), ", "
	}
	if len(text) == 0 {
		return sqltype.NullValue
	}
	return r.appended(append(text, ']'))
}

// loggedStatement is the current statement, read once for all its columns.
type loggedStatement struct {
	schema.Effect
	statement       schema.Statement
	subject         schema.Name
	thread, seconds uint32
}

func (r *reading) loggedStatement() *loggedStatement {
	if r.logged == nil {
		s := &loggedStatement{}
		s.statement, s.thread, s.seconds = r.cursor.Statement()
		s.Effect, s.subject.Schema = schema.Describe(s.statement), s.statement.Schema
		if len(s.Tables) > 0 {
			s.subject = r.cursor.Chunk.File.Series.Spelled(s.Tables[0])
		}
		r.logged = s
	}
	return r.logged
}
