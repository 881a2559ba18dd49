package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// The condition is over the table changes. Two other things are put to it as if they were rows of that table.

// changesWith is a derived table with the columns of changes, each of which is an expression.
func (s *step) changesWith(ctx context.Context, expression func(column string) string, from string) (string, error) {
	if s.changeColumns == nil {
		rows, err := s.Host.Query(ctx, "SELECT * FROM changes LIMIT 0")
		if err != nil {
			return "", err
		}
		for _, column := range rows.Columns() {
			s.changeColumns = append(s.changeColumns, column.Name)
		}
		if err := rows.Close(); err != nil {
			return "", err
		}
	}
	var list []string
	for _, column := range s.changeColumns {
		list = append(list, expression(column)+" AS "+token.QuoteName(column))
	}
	return "(SELECT " + strings.Join(list, ", ") + from + ") changes", nil
}

// selectDepartures judges each move again, as a change to the partition that it leaves. So a condition on a partition
// takes a row out when it leaves, and puts one in when it arrives. It gives nil if the condition names no partition.
func (s *step) selectDepartures(ctx context.Context) (*feed.List, error) {
	namesPartition := false
	for scanner := token.Scan(s.Where, token.Dialect{}); !scanner.Done(); {
		word := strings.ToLower(scanner.Next().Value())
		namesPartition = namesPartition || word == "partition_id" || word == "partition_name" || word == "subpartition_name"
	}
	if !namesPartition {
		return nil, nil
	}
	table, err := s.changesWith(ctx, func(column string) string {
		if column == "type" {
			return "'UPDATE'"
		}
		return token.QuoteName(column)
	}, " FROM partition_changes WHERE type = 'MOVE_OUT'")
	if err != nil {
		return nil, err
	}
	return s.SelectAmong(ctx, table)
}

// subject is one of the things that a statement acts on. Its name may lack the table, or both parts.
type subject struct {
	name      schema.Name
	partition string
}

// isSelected puts a statement to the condition once for each subject, with NULL for all that only a row has. It is
// selected unless that gives FALSE. A routine has no rows, so it goes only with a condition that takes its whole database.
func (s *step) isSelected(ctx context.Context, st *statement) (bool, error) {
	if s.Where == "" {
		return true, nil
	}
	subjects, err := s.subjectsOf(st)
	var taken, left []subject
	for i := 0; i < len(subjects) && err == nil; i++ {
		var table string
		var isTrue, isFalse bool
		values := st.values(subjects[i])
		if table, err = s.changesWith(ctx, func(column string) string { return cmp.Or(values[column], "NULL") }, ""); err == nil {
			isTrue, isFalse, err = s.Evaluate(ctx, table)
		}
		if isTrue || !isFalse && st.Routine == (schema.Name{}) {
			taken = append(taken, subjects[i])
		} else {
			left = append(left, subjects[i])
		}
	}
	if err == nil && len(taken) > 0 && len(left) > 0 && !st.writes {
		err = st.refusal(fmt.Errorf("the condition takes %s and not %s, and the statement acts on both: select both", taken[0], left[0]))
	}
	return len(taken) > 0, err
}

func (s subject) String() string {
	if s.partition != "" {
		return s.name.String() + " PARTITION (" + s.partition + ")"
	}
	return spell(s.name)
}

func (s *step) subjectsOf(st *statement) (subjects []subject, err error) {
	names, edit := st.names(), &st.Change.Partitions
	var tables [][]string
	switch {
	case st.writes && (st.CallsFunction || len(names) == 0):
		return []subject{{}}, nil
	case len(names) == 1 && len(edit.Names) > 0 && (edit.Action == ddl.Drop || edit.Action == ddl.Truncate):
		for _, partition := range edit.Names {
			subjects = append(subjects, subject{names[0], partition})
		}
		return subjects, nil
	case st.Type == ddl.DropDatabase || st.Type == ddl.CreateDatabase && st.Replaces:
		tables, err = s.target.Query("SELECT table_name FROM information_schema.tables WHERE table_schema = " + apply.Text(s.rewritten(names[0]).Schema))
	case st.Type == ddl.DropTrigger:
		tables, err = s.target.Query("SELECT event_object_table FROM information_schema.triggers WHERE trigger_schema = " +
			apply.Text(s.rewritten(names[0]).Schema) + " AND trigger_name = " + apply.Text(st.Trigger.Table))
		if len(tables) == 0 {
			return nil, err
		}
	}
	for _, table := range slices.Concat(tables...) {
		subjects = append(subjects, subject{name: schema.Name{Schema: names[0].Schema, Table: table}})
	}
	for i := 0; i < len(names) && len(tables) == 0; i++ {
		subjects = append(subjects, subject{name: names[i]})
	}
	return subjects, err
}

// values are the expressions for those columns of changes that a statement has too.
func (st *statement) values(of subject) map[string]string {
	values := map[string]string{
		"position": strconv.FormatInt(st.place.Position, 10), "server_id": strconv.FormatUint(uint64(st.transaction.ServerID), 10),
		"timestamp":   fmt.Sprintf("FROM_UNIXTIME(%d)", st.timestamp),
		"commit_time": fmt.Sprintf("FROM_UNIXTIME(%d.%06d)", st.transaction.CommitTime/1e6, st.transaction.CommitTime%1e6),
	}
	if !st.logged.MariaDB {
		values["thread_id"] = strconv.FormatUint(uint64(st.thread), 10)
	}
	const exactly = " COLLATE utf8mb4_0900_bin"
	for column, text := range map[string][2]string{
		"file": {st.place.File, exactly}, "schema_name": {of.name.Schema, exactly}, "table_name": {of.name.Table, exactly},
		"transaction_id": {st.transactionID.String(), exactly}, "partition_name": {of.partition}, "gtid": {st.gtid()}, "query": {st.logged.Masked()},
	} {
		if text[0] != "" {
			values[column] = apply.Text(text[0]) + text[1]
		}
	}
	return values
}
