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
		"conditions on the key":             conditionsOnTheKey,
		"rows are compared by value":        comparedByValue,
		"more keys than memory holds":       manyKeys,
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

func conditionsOnTheKey(t *testing.T, server *mysqltest.Server) {
	for table, key := range map[string]string{"by_number": "n, day", "by_name": "name, n", "by_prefix": "name(2), n"} {
		server.Exec(t, "CREATE TABLE "+table+" (n INT, day DATE, name VARCHAR(9), v INT, PRIMARY KEY ("+key+"))",
			"INSERT INTO "+table+" VALUES (1, '2026-01-01', 'aa1', 0), (2, '2026-01-01', 'bb1', 0), (3, '2026-01-02', 'cc1', 0), (4, '2026-01-02', 'dd1', 0)")
		from := here(t, server)
		for _, change := range []string{
			"n = 5 WHERE n = 1", "n = 1, name = 'aa2' WHERE n = 2", "n = 2, name = 'BB1', v = 1 WHERE n = 5",
			"name = 'CC2' WHERE n = 3", "name = 'cc3', v = 2 WHERE n = 3", "day = '2026-01-03', name = 'ee1' WHERE n = 4", "n = 6 WHERE n = 4",
		} {
			server.Exec(t, "UPDATE "+table+" SET "+change)
		}
		logs, net := enginetest.Logs(t, server.LogDir), "SELECT * FROM net_changes('d."+table+"', '"+from+"') WHERE "
		for _, condition := range []string{
			"new_n = 1", "old_n = 2", "old_n = 4", "new_n IN (6, 5, 2)", "new_n > 2", "old_n < 2 OR new_n BETWEEN 3 AND 6 OR new_n = 4", "new_n IS NULL",
			"new_n = 6 OR new_n IS NULL", "old_n = 1 OR new_v = 2", "old_n >= 2 AND old_day = '2026-01-02'", "old_day > '2026-01-01'",
			"new_name = 'bb1'", "old_name = 'CC1'", "new_name = 'cc3'", "new_name LIKE 'a%'", "new_n IN (SELECT 2 UNION SELECT 6)",
		} {
			// The function hides the condition from the table.
			got, want := enginetest.Query(t, logs, net+condition).Rows, enginetest.Query(t, logs, net+"ABS("+condition+")").Rows
			if len(want) == 0 || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s%s:\ngot  %v\nwant %v", net, condition, got, want)
			}
		}
	}
}

func comparedByValue(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE j (id INT PRIMARY KEY, doc JSON)", `INSERT INTO j VALUES (1, '{"a": "long text"}'), (2, '{"a": "long text"}'), (3, '[1]')`,
		"CREATE TABLE link (a INT, b INT, PRIMARY KEY (a, b))", "INSERT INTO link VALUES (1, 1), (2, 2)", `UPDATE j SET doc = JSON_SET(doc, '$.a', 'x') WHERE id < 3`)
	from := here(t, server)
	// A document that is changed in place keeps its unused room, and one that is written anew has none.
	server.Exec(t, "DELETE FROM j", `INSERT INTO j VALUES (1, '{"a": "x"}'), (2, '{"a": "y"}'), (3, NULL)`,
		"SET binlog_row_image = MINIMAL", "UPDATE link SET b = 3 WHERE a = 1", "INSERT INTO link VALUES (1, 1)", "UPDATE link SET a = 2 WHERE b = 1",
		"SET binlog_row_image = FULL")
	logs := enginetest.Logs(t, server.LogDir)
	enginetest.Expect(t, logs, "SELECT type, old_id FROM net_changes('d.j', '"+from+"')", "UPDATE | 2\nUPDATE | 3")
	enginetest.Expect(t, logs, "SELECT * FROM net_changes('d.link', '"+from+"')",
		"DELETE | 1 | NULL | 1 | NULL\nINSERT | NULL | 1 | NULL | 3\nINSERT | NULL | 2 | NULL | 1")
}

func manyKeys(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE many (id INT PRIMARY KEY, n INT, note VARCHAR(200))", "SET cte_max_recursion_depth = 60000",
		"INSERT INTO many WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 60000) SELECT i * 7919 % 60013, i, REPEAT(MD5(i), 4) FROM s",
		"CREATE TABLE many_before (PRIMARY KEY (id)) SELECT * FROM many")
	from := here(t, server)
	server.Exec(t, "UPDATE many SET n = -n WHERE id % 3 > 0 ORDER BY n", "DELETE FROM many WHERE id % 7 = 0", "UPDATE many SET id = -id WHERE id % 11 = 0",
		"UPDATE many SET n = -n WHERE id % 3 = 1", "UPDATE many SET note = UPPER(note) WHERE id % 5 = 0")
	const sums = "SELECT type, COUNT(*), SUM(CRC32(CONCAT_WS(',', old_id, new_id, old_n, new_n, old_note, new_note))) FROM %s GROUP BY 1 ORDER BY 1"
	want := server.Rows(t, fmt.Sprintf(sums, `(
		SELECT IF(b.id IS NULL, 'DELETE', 'UPDATE') type, a.id old_id, b.id new_id, a.n old_n, b.n new_n, a.note old_note, b.note new_note
		FROM many_before a LEFT JOIN many b USING (id) WHERE b.id IS NULL OR a.n <> b.n OR MD5(a.note) <> MD5(b.note)
		UNION ALL SELECT 'INSERT', NULL, id, NULL, n, NULL, note FROM many WHERE id < 0) net`))
	logs := enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, MaxMemory: 4 << 20})
	if got := enginetest.Query(t, logs, fmt.Sprintf(sums, "net_changes('d.many', '"+from+"')")).Rows; len(want) != 3 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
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
		"minimal": "binlog_row_image=FULL",
	} {
		fails(t, logs, "SELECT COUNT(*) FROM net_changes('d."+table+"')", reason)
	}
	// A cell that the query does not read takes no memory.
	enginetest.Expect(t, logs, "SELECT type, new_id FROM net_changes('d.large')", "INSERT | 1")
	fails(t, enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, Strict: true}), "SELECT type FROM net_changes('d.large')", "TRUNCATE")
}
