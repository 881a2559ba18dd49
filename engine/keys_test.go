package engine_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// Each row is deleted, and then a similar one is inserted. The server says which of the two
// have the same key by refusing to hold both.
func TestKeysAreTheSameWhenTheServerSaysSo(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--binlog-row-metadata=FULL")
	server.Exec(t, "CREATE DATABASE d; USE d")
	here := func() string { return server.Place(t) }
	for _, collation := range strings.Fields(`binary utf8mb4_0900_ai_ci utf8mb4_bin utf8mb4_hu_0900_as_cs cp1251_general_ci
		latin2_general_ci latin1_german2_ci cp932_japanese_ci gb18030_chinese_ci utf16_unicode_ci`) {
		for _, key := range []string{"name", "name(3)"} {
			t.Run(collation+" "+key, func(t *testing.T) {
				first, second := similarRows(charset.CollationID(collation))
				server.Exec(t, "DROP TABLE IF EXISTS k; RESET BINARY LOGS AND GTIDS",
					fmt.Sprintf("CREATE TABLE k (n INT, name VARCHAR(99) COLLATE `%s`, PRIMARY KEY (n, %s))", collation, key),
					"INSERT k VALUES "+first, "BEGIN; INSERT IGNORE k VALUES "+second)
				distinct := server.Rows(t, "SELECT n FROM k GROUP BY n HAVING COUNT(*) = 2 ORDER BY n")
				server.Exec(t, "ROLLBACK")
				deletion := here()
				server.Exec(t, "DELETE FROM k", "INSERT k VALUES "+second)

				e := enginetest.Logs(t, server.LogDir)
				enginetest.Expect(t, e, "SELECT new_n FROM net_changes('d.k', '"+deletion+"') WHERE type = 'INSERT' ORDER BY 1", enginetest.Text(distinct))
				result, err := e.Undo(t.Context(), io.Discard, engine.UndoOptions{Where: "type = 'DELETE'", SkipConflicts: true, Warn: func(...string) {}})
				if err != nil || int(result.Reverted) != len(distinct) {
					t.Errorf("undo keeps %d changes, want %d: %v", result.Reverted, len(distinct), err)
				}
			})
		}
	}
}

func similarRows(collation uint16) (first, second string) {
	set := charset.Of(collation)
	source := mysqltest.NewTextSource(rand.New(rand.NewPCG(1, uint64(collation))), set)
	var rows [2][]string
	for n := range 200 {
		texts := []string{"abcX", "abcY"}
		if n > 0 {
			texts = source.Similar(2)
		}
		for i, text := range texts {
			encoded, _ := set.Encode(nil, text)
			rows[i] = append(rows[i], fmt.Sprintf("(%d, _%s x'%x')", n, set.Name, encoded))
		}
	}
	return strings.Join(rows[0], ", "), strings.Join(rows[1], ", ")
}
