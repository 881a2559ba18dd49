package tables_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// Every table has the same three rows, so each key has a child for every parent. A table then
// changes exactly if a key passes a change on, and the warning must be as exact.
func TestRandomForeignKeysWarnForExactlyTheTablesThatTheyChange(t *testing.T) {
	const rounds, tableCount = 25, 4
	server := mysqltest.Start(t, mysqltest.MariaDB)
	server.Exec(t, "CREATE DATABASE d", "USE d")
	e := enginetest.Logs(t, server.LogDir)
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	action := func() string { return pick("CASCADE", "CASCADE", "SET NULL", "SET NULL", "RESTRICT") }
	cascaded := 0
	for round := range rounds {
		var names, script []string
		for i := range tableCount {
			name, key := fmt.Sprintf("t%d_%d", round, i), ""
			if i > 0 {
				key = fmt.Sprintf(", FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s", pick("a", "b"), pick(names...), pick("a", "b"), action(), action())
			}
			engine := "InnoDB"
			if i == tableCount-1 {
				engine = pick("InnoDB", "InnoDB", "MyISAM")
			}
			names = append(names, name)
			script = append(script, "CREATE TABLE "+name+" (a INT UNIQUE, b INT UNIQUE, c INT"+key+") ENGINE = "+engine, "INSERT INTO "+name+" VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)")
		}
		server.Exec(t, script...)
		write := fmt.Sprintf(pick("DELETE FROM %s", "UPDATE %s SET a = 9", "UPDATE %s SET b = 9", "UPDATE %s SET a = a, c = 9")+" WHERE c = 2", names[0])
		_, _ = server.DB.Exec(write) // RESTRICT may refuse it, and then nothing changes.
		for _, name := range names[1:] {
			changed := len(server.Rows(t, "SELECT 1 FROM "+name+" WHERE a = 2 AND b = 2")) == 0
			if warnings := enginetest.Query(t, e, "SELECT COUNT(*) FROM d."+name).Warnings; changed != (len(warnings) > 0) {
				t.Errorf("%s;\n%s\n%s changed: %t; warnings: %q", strings.Join(script, ";\n"), write, name, changed, warnings)
			}
			if changed {
				cascaded++
			}
		}
	}
	if cascaded < rounds/4 {
		t.Errorf("only %d tables changed", cascaded)
	}
}
