package tables_test

import (
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestColumnChangesSpellOutTheImages(t *testing.T) {
	t.Run("shop", func(t *testing.T) { checkColumnChanges(t, enginetest.Logs(t, "../examples/shop")) })
	t.Run("every type", func(t *testing.T) {
		server := mysqltest.Start(t, mysqltest.MySQL84)
		table := mysqltest.NewRandomTable(1, server.Version, mysqltest.TableOptions{Schema: "d", Name: "t", AwkwardNames: true})
		server.Exec(t, mysqltest.RandomSession, "CREATE DATABASE d", table.Create(), table.Insert(30),
			"CREATE TABLE d.j (id INT PRIMARY KEY, doc JSON, word TEXT)", `INSERT INTO d.j VALUES (1, '{"a": 1, "b": "long enough for a diff"}', NULL)`)
		for _, image := range []string{"FULL", "NOBLOB", "MINIMAL"} {
			server.Exec(t, "SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = "+image, "UPDATE d.j SET doc = JSON_REPLACE(doc, '$.a', doc->'$.a' + 1)")
			for range 30 {
				server.Exec(t, table.Change())
			}
		}
		server.Exec(t, "SET binlog_row_image = FULL", "UPDATE d.j SET word = 'null'", "UPDATE d.j SET word = ''")
		e := enginetest.Logs(t, server.LogDir)
		checkColumnChanges(t, e)
		enginetest.Expect(t, e, "SELECT QUOTE(old_value), QUOTE(new_value) FROM column_changes WHERE column_name = 'WORD'", "NULL | 'null'\n'null' | ''")
	})
}

// checkColumnChanges compares the table with the row images, which are checked against servers elsewhere.
func checkColumnChanges(t *testing.T, e *engine.Engine) {
	const (
		place    = "file, position, row_index, type, table_name, partition_name, primary_key, commit_time, size, column_name"
		unnested = `(SELECT c.*, column_name, n,
				JSON_EXTRACT(row_before, CONCAT('$.', JSON_QUOTE(column_name))) AS was, JSON_EXTRACT(row_after, CONCAT('$.', JSON_QUOTE(column_name))) AS now
			FROM changes c, JSON_TABLE(changed_columns, '$[*]' COLUMNS (n FOR ORDINALITY, column_name TEXT PATH '$')) j) u`
	)
	for _, where := range []string{"TRUE", "LENGTH(column_name) % 2 = 0", "size % 3 = 0 OR column_name LIKE 'S%'"} {
		want := enginetest.Query(t, e, "SELECT "+place+", NULLIF(JSON_UNQUOTE(was), 'null'), NULLIF(JSON_UNQUOTE(now), 'null') FROM "+
			unnested+" WHERE "+where+" ORDER BY file, position, row_index, n").Rows
		if len(want) < 20 {
			t.Fatalf("only %d cells changed where %s", len(want), where)
		}
		enginetest.Expect(t, e, "SELECT "+place+", NULLIF(old_value, 'null'), NULLIF(new_value, 'null') FROM column_changes WHERE "+where, enginetest.Text(want))
	}
	// A count that reads no column of its own still counts cells, and not updates.
	enginetest.Expect(t, e, "SELECT table_name, COUNT(*) FROM column_changes GROUP BY 1 ORDER BY 1",
		enginetest.Text(enginetest.Query(t, e, "SELECT table_name, SUM(JSON_LENGTH(changed_columns)) n FROM changes GROUP BY 1 HAVING n > 0 ORDER BY 1").Rows))
}
