package past_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var defaults = []string{"", " NOT NULL", " NOT NULL", " DEFAULT 1", " DEFAULT '1'", " DEFAULT -2.55", " DEFAULT 'a '", " DEFAULT '2026-01-02'", " DEFAULT '03:04:05.67'", " DEFAULT 0x41", " DEFAULT b'11'", " DEFAULT 1e2", " DEFAULT ''"}

func family(typ string) int {
	return slices.IndexFunc([]string{"CHAR|TEXT|BLOB|BINARY|JSON", "INT|DECIMAL|FLOAT|DOUBLE|BIT", "DATE|TIME|YEAR"}, func(pattern string) bool {
		return regexp.MustCompile(pattern).MatchString(typ)
	})
}

// printed asks for a column in a form that the driver leaves alone.
func printed(table, column, typ string) string {
	if strings.HasPrefix(typ, "FLOAT") || strings.HasPrefix(typ, "DOUBLE") || typ == "YEAR" {
		column = "CAST(LEAST(GREATEST(" + column + " + 0e0, -1e20), 1e20) AS DECIMAL(40,15))"
	}
	return fmt.Sprintf("SELECT id, %s FROM d.%s {}", column, table)
}

func TestRandomTypesAndDefaultsAreExactOrRefused(t *testing.T) {
	onEachServer(t, randomAlters)
	t.Run("implicit defaults", func(t *testing.T) {
		t.Parallel()
		s := start(t, mysqltest.MySQL57, "--binlog-format=ROW")
		facts := s.awkwardAlters()
		checkOrListed(t, s.files(""), facts)
	})
}

func randomAlters(t *testing.T, s server) {
	const alters = 120
	random := rand.New(rand.NewPCG(seed(t), 1))
	source := mysqltest.NewRandomTable(seed(t), s.Version, mysqltest.TableOptions{Schema: "d", Name: "source", Key: mysqltest.IntegerKey})
	s.run(mysqltest.RandomSession, source.Create(), source.Insert(30))
	// MariaDB logs these as bytes, and prints them as text.
	columns := slices.DeleteFunc(source.Columns[1:], func(c mysqltest.RandomColumn) bool { return c.Type == "UUID" || c.Type == "INET6" })
	anyColumn := func() mysqltest.RandomColumn { return columns[random.IntN(len(columns))] }
	var facts []fact
	for i := range alters {
		table, from, to := fmt.Sprint("t", i), anyColumn(), anyColumn()
		// Most changes of type that keep the values are within a family.
		for tries := 0; tries < 20 && i%2 == 0 && family(to.Type) != family(from.Type); tries++ {
			to = anyColumn()
		}
		s.run(mysqltest.RandomSession, fmt.Sprintf("CREATE TABLE %s SELECT id, %s AS c FROM source LIMIT %d, 4", table, from.Name, random.IntN(26)))
		if random.IntN(2) == 0 {
			s.run("SET sql_mode = DEFAULT")
		}
		change, column := "MODIFY c "+to.Type+defaults[random.IntN(2)], "c"
		if i%3 == 0 {
			change, column = "ADD x "+to.Type+defaults[random.IntN(len(defaults))], "x"
		}
		if _, err := s.DB.Exec("ALTER TABLE " + table + " " + change); err == nil {
			facts = append(facts, s.fact("/* "+from.Type+": "+change+" */ "+printed(table, column, to.Type)))
		}
	}
	facts = append(facts, s.awkwardAlters()...)
	answered := checkOrListed(t, s.files(""), facts)
	if t.Logf("%d of %d were answered", answered, len(facts)); answered < len(facts)/8 {
		t.Error("that is too few")
	}
}

// awkward change values in ways that their text hardly shows. A server may refuse some.
var awkward = []string{
	"ADD x SERIAL", "ADD x INT SERIAL DEFAULT VALUE", "ADD x TIMESTAMP", "ADD x TIMESTAMP, ADD y TIMESTAMP", "MODIFY at TIMESTAMP", "MODIFY a SERIAL",
	"DROP a, ADD a INT", "CHANGE a b INT, CHANGE b a INT", "DROP a, CHANGE b a INT", "ADD COLUMN IF NOT EXISTS a INT DEFAULT 9", "ADD x INT DEFAULT (a + 1)",
	"ADD x INT DEFAULT 1, ALTER x SET DEFAULT 2", "ADD (x INT DEFAULT 1, y CHAR(2) DEFAULT 'a' 'b')", "ADD x VARCHAR(9) DEFAULT _latin1 'é'", "ADD x CHAR(2) CHARACTER SET ascii DEFAULT 'é'",
	"ADD x ENUM('a', 'b') DEFAULT 2", "ADD x SET('a', 'b') DEFAULT 'b,a'", "ADD x INT(4) ZEROFILL DEFAULT 7", "ADD x VARCHAR(9) DEFAULT 1.50", "ADD x DATE DEFAULT 20260102",
	"ADD PRIMARY KEY (a)", "MODIFY b INT AS (a + 1) STORED", "MODIFY g INT AS (a * 3) STORED", "MODIFY g INT", "MODIFY a INT UNSIGNED", "MODIFY a TINYINT", "MODIFY a INT ZEROFILL",
	"MODIFY e SET('y', 'x')", "MODIFY e SET('X', 'y', 'z')", "MODIFY e SET('x')", "MODIFY s VARCHAR(2)", "MODIFY s CHAR(9)", "MODIFY s VARCHAR(9) CHARACTER SET latin1",
	"CONVERT TO CHARACTER SET latin1", "CONVERT TO CHARACTER SET binary", "CONVERT TO CHARACTER SET utf8", "CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "DEFAULT CHARACTER SET latin1",
	"DEFAULT CHARACTER SET latin1, MODIFY s VARCHAR(9)", "MODIFY at DATETIME", "MODIFY at TIMESTAMP(3) NOT NULL",
}

func (s server) awkwardAlters() (facts []fact) {
	for i, change := range slices.Concat(awkward, awkward) {
		table := fmt.Sprint("awkward", i)
		s.run("SET sql_mode = "+[]string{"DEFAULT", "''"}[i/len(awkward)]+", time_zone = '+00:00'",
			"CREATE TABLE "+table+" (a INT, b INT, g INT AS (a * 2) STORED, e SET('x', 'y'), s VARCHAR(9), at TIMESTAMP(3) NULL)",
			"INSERT INTO "+table+" (a, b, e, s, at) VALUES (-300, 2, 'x,y', 'é😀 ', '2026-01-02 03:04:05.678'), (NULL, NULL, NULL, 'ab   ', NULL), (5, 1, 'y', NULL, NULL)")
		if _, err := s.DB.Exec("ALTER TABLE " + table + " " + change); err != nil {
			continue
		}
		for _, c := range s.Rows(s.t, "SHOW COLUMNS FROM "+table) {
			facts = append(facts, s.fact(fmt.Sprintf("/* %s */ SELECT %s FROM d.%s {}", change, c[0], table)))
		}
	}
	return facts
}
