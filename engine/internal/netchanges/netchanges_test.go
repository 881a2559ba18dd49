package netchanges_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func here(t *testing.T, server *mysqltest.Server) string {
	status := server.Rows(t, "SHOW BINARY LOG STATUS")[0]
	return status[0] + ":" + status[1]
}

func fails(t *testing.T, q enginetest.Querier, query, reason string) {
	t.Helper()
	if _, err := enginetest.Try(t.Context(), q, query); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s: got %v, want %q", query, err, reason)
	}
}

func TestOnMySQL(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, mysqltest.RandomSession, "CREATE DATABASE d", "USE d")
	for name, test := range map[string]func(*testing.T, *mysqltest.Server){
		"net changes rebuild random tables": rebuildsRandomTables,
		"each key has one net row":          oneRowPerKey,
		"bounds":                            bounds,
		"what cannot be told is refused":    refusals,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func rebuildsRandomTables(t *testing.T, server *mysqltest.Server) {
	for _, key := range []mysqltest.Key{mysqltest.IntegerKey, mysqltest.TextKey} {
		table := mysqltest.NewRandomTable(uint64(key), server.Version,
			mysqltest.TableOptions{Schema: "d", Name: fmt.Sprint("random.", key), Key: key, AwkwardNames: true})
		server.Exec(t, table.Create(), table.Insert(40))
		columns := func(prefix string) (list string) {
			for _, c := range table.Columns {
				list += mysqltest.QuoteName(prefix+c.Name) + ", "
			}
			return list + prefix + "stored_twice"
		}
		current := func() (rows []string) {
			for _, cells := range server.Rows(t, "SELECT "+columns("")+" FROM "+table.Quoted()) {
				rows = append(rows, spell(table, cells))
			}
			return slices.Sorted(slices.Values(rows))
		}
		rows, from := current(), here(t, server)
		for range 150 {
			server.Exec(t, table.Change())
		}
		query := fmt.Sprintf("SELECT type, %s, %s FROM net_changes('d.%s', '%s')", columns("old_"), columns("new_"), table.Name, from)
		for _, cells := range enginetest.Query(t, enginetest.Logs(t, server.LogDir), query).Rows {
			middle := 1 + len(cells)/2
			was, is := spell(table, cells[1:middle]), spell(table, cells[middle:])
			if at := slices.Index(rows, was); at >= 0 {
				rows = slices.Delete(rows, at, at+1)
			} else if cells[0] != "INSERT" {
				t.Fatalf("the %s is of a row that the table did not have: %s", cells[0], was)
			}
			if cells[0] != "DELETE" {
				rows = append(rows, is)
			}
		}
		if slices.Sort(rows); !slices.Equal(rows, current()) {
			t.Errorf("rebuilt:\n%.3000s\nthe server's:\n%.3000s", strings.Join(rows, "\n"), strings.Join(current(), "\n"))
		}
	}
}

// spell writes a row. The driver respells some numbers, so those are brought to one form.
func spell(table *mysqltest.RandomTable, cells []string) string {
	for i, c := range table.Columns {
		respelled := strings.HasPrefix(c.Type, "FLOAT") || strings.HasPrefix(c.Type, "DOUBLE") || c.Type == "YEAR"
		if n, err := strconv.ParseFloat(cells[i], 64); err == nil && respelled {
			cells[i] = fmt.Sprint(n)
		}
	}
	return fmt.Sprintf("%q", cells)
}

func oneRowPerKey(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, n INT, f FLOAT)",
		"INSERT INTO t VALUES ('back', 1, 1), ('case', 1, 1), ('float', 1, 1), ('gone', 1, 1), ('old', 1, 1), ('twice', 1, 1)")
	from := here(t, server)
	server.Exec(t, "UPDATE t SET n = 2 WHERE id IN ('back', 'twice')", "DELETE FROM t WHERE id IN ('case', 'gone')",
		"ALTER TABLE t MODIFY n BIGINT, ADD extra INT", "UPDATE t SET n = 1 WHERE id = 'back'", "UPDATE t SET n = 3 WHERE id = 'twice'",
		"INSERT INTO t (id, n) VALUES ('CASE', 1), ('brief', 1)", "DELETE FROM t WHERE id = 'brief'", "UPDATE t SET id = 'new' WHERE id = 'old'",
		"UPDATE t SET f = 1.0000001 WHERE id = 'float'")
	logs, net := enginetest.Logs(t, server.LogDir), "net_changes('d.t', '"+from+"')"
	enginetest.Expect(t, logs, "SELECT type, old_id, new_id, old_n, new_n FROM "+net, `UPDATE | twice | twice | 1 | 3
UPDATE | case | CASE | 1 | 1
DELETE | gone | NULL | 1 | NULL
DELETE | old | NULL | 1 | NULL
INSERT | NULL | new | NULL | 1
UPDATE | float | float | 1 | 1`)
	enginetest.Expect(t, logs, "SELECT n.old_id, COUNT(c.position) FROM "+net+" n LEFT JOIN d.t c ON c.old_id = n.old_id AND c.type = 'UPDATE' "+
		"WHERE n.type <> 'insert' GROUP BY 1 ORDER BY 1", "case | 0\nfloat | 1\ngone | 0\nold | 1\ntwice | 2")
	enginetest.Expect(t, logs, "SELECT a.new_id, b.type FROM net_changes('d.t', NULL, '"+from+"') a JOIN "+net+" b ON b.old_id = a.new_id "+
		"WHERE b.new_id IS NULL ORDER BY 1", "gone | DELETE\nold | DELETE")
	enginetest.Expect(t, logs, "SELECT new_id FROM d.t c WHERE type = 'INSERT' AND NOT EXISTS "+
		"(SELECT 1 FROM "+net+" n WHERE n.old_id = c.new_id)", "back\nbrief")
}

func bounds(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE b (id INT PRIMARY KEY)", "INSERT INTO b VALUES (1)")
	second := here(t, server)
	server.Exec(t, "INSERT INTO b VALUES (2)")
	third := here(t, server)
	server.Exec(t, "INSERT INTO b VALUES (3)")
	session := enginetest.Logs(t, server.LogDir).Session()
	defer session.Close()
	for _, statement := range []string{
		"SET time_zone = '+09:00'", "USE d", "SET @at = (SELECT commit_time FROM b WHERE new_id = 2), @third = '" + third + "'",
		"PREPARE p FROM 'SELECT new_id FROM net_changes(''b'', ?, ?)'",
	} {
		enginetest.Query(t, session, statement)
	}
	enginetest.Expect(t, session, "SELECT new_id FROM net_changes('b', @at)", "2\n3")
	enginetest.Expect(t, session, "EXECUTE p USING @at, @third", "2")
	enginetest.Expect(t, session, "SELECT new_id FROM net_changes('b', NOW() - INTERVAL 1 HOUR, '"+second+"')", "1")
	enginetest.Expect(t, enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, To: third}),
		"SELECT new_id FROM net_changes('d.b', '"+second+"')", "2")
	fails(t, session, "SELECT * FROM net_changes('b', 'yesterday')", "neither a time")
	fails(t, session, "SELECT * FROM net_changes('b', (SELECT 1))", "write net_changes(")
	fails(t, session, "SELECT * FROM net_changes()", "write net_changes(")
	fails(t, session, "SELECT * FROM net_changes('d.nothing')", "no changes to a table")
}

func refusals(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE keyless (n INT)", "INSERT INTO keyless VALUES (1)",
		"SET sql_log_bin = 0", "CREATE TABLE unknown (id INT PRIMARY KEY)", "SET sql_log_bin = 1", "INSERT INTO unknown VALUES (1)",
		"CREATE TABLE rekeyed (a INT PRIMARY KEY, b INT)", "INSERT INTO rekeyed VALUES (1, 1)",
		"ALTER TABLE rekeyed DROP PRIMARY KEY, ADD PRIMARY KEY (b)", "DELETE FROM rekeyed",
		"CREATE TABLE minimal (id INT PRIMARY KEY, n INT)", "INSERT INTO minimal VALUES (1, 1)",
		"SET binlog_row_image = MINIMAL", "UPDATE minimal SET n = 2", "SET binlog_row_image = FULL",
		"CREATE TABLE large (id INT PRIMARY KEY, body MEDIUMBLOB)", "INSERT INTO large VALUES (1, REPEAT('x', 3000000))", "TRUNCATE large")
	logs := enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, MaxMemory: 1 << 20})
	for table, reason := range map[string]string{
		"keyless": "has no primary key", "unknown": "--schema", "rekeyed": "primary key was changed",
		"minimal": "binlog_row_image=FULL", "large": "--max-memory",
	} {
		fails(t, logs, "SELECT COUNT(*) FROM net_changes('d."+table+"')", reason)
	}
	fails(t, enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, Strict: true}), "SELECT type FROM net_changes('d.large')", "TRUNCATE")
}
