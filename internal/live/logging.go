package live

import (
	"context"
	dbsql "database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// checkLogged fails if the server's settings keep changes to the database out of its logs.
func (s *Snapshot) checkLogged(ctx context.Context, isMariaDB bool) error {
	own, err := s.firstRow(ctx, "SELECT DATABASE() AS name, @@log_slave_updates AS passes_on", "SELECT DATABASE() AS name, @@log_replica_updates AS passes_on")
	if err != nil {
		return err
	}
	status, err := s.firstRow(ctx, "SHOW BINARY LOG STATUS", "SHOW MASTER STATUS")
	if err != nil {
		return err
	}
	lists := func(filter string) bool { return slices.Contains(strings.Split(status[filter], ","), own["name"]) }
	if status["Binlog_Do_DB"] != "" && !lists("Binlog_Do_DB") || status["Binlog_Do_DB"] == "" && lists("Binlog_Ignore_DB") {
		return fmt.Errorf("the server does not log the changes to %s, because of binlog-do-db or binlog-ignore-db", own["name"])
	}
	if own["passes_on"] != "0" {
		return nil
	}
	questions := []string{"SHOW REPLICA STATUS", "SHOW SLAVE STATUS"}
	if isMariaDB { // There, those take another privilege.
		questions = []string{"SELECT 1 FROM DUAL WHERE @@gtid_slave_pos <> ''"}
	}
	replication, err := s.firstRow(ctx, questions...)
	if replication != nil {
		return errors.New("the server does not log the changes that it replicates: read its source")
	}
	return err
}

// firstRow runs the first spelling of a query that the server knows. It gives the values by column, or nil if there is no row.
func (s *Snapshot) firstRow(ctx context.Context, spellings ...string) (map[string]string, error) {
	rows, err := s.held.QueryContext(ctx, spellings[0])
	if err != nil && len(spellings) > 1 {
		return s.firstRow(ctx, spellings[1:]...)
	} else if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil || !rows.Next() {
		return nil, errors.Join(err, rows.Err())
	}
	targets := make([]any, len(names))
	for i := range targets {
		targets[i] = new(dbsql.NullString)
	}
	err = rows.Scan(targets...)
	values := map[string]string{}
	for i, name := range names {
		values[name] = targets[i].(*dbsql.NullString).String
	}
	return values, err
}
