package past_test

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// everyType makes tables that have a column of each type, and fills them before the logs begin.
func everyType(t *testing.T, s server) (tables []*mysqltest.RandomTable) {
	s.run(mysqltest.RandomSession)
	for i, options := range []mysqltest.TableOptions{
		{Name: "plain", Key: mysqltest.IntegerKey, Partitions: 3},
		{Name: "it's `; -- \\", Key: mysqltest.TextKey, AwkwardNames: true},
		{Name: "no\nDELIMITER k\n/*ü", Key: mysqltest.NoKey, AwkwardNames: true},
	} {
		options.Schema = "d"
		table := mysqltest.NewRandomTable(seed(t)+uint64(i), s.Version, options)
		s.run(table.Create(), table.Insert(20))
		tables = append(tables, table)
	}
	return tables
}

// factsOf asks for the columns that every base has. MariaDB logs its UUID and INET6 as bytes.
func (s server) factsOf(table *mysqltest.RandomTable) []fact {
	exact, parsed := "SELECT base", "SELECT base"
	for _, c := range table.Columns {
		switch name := ", " + mysqltest.QuoteName(c.Name); {
		case strings.HasPrefix(c.Type, "FLOAT"), strings.HasPrefix(c.Type, "DOUBLE"), c.Type == "YEAR":
			parsed += name
		case c.Type != "UUID" && c.Type != "INET6":
			exact += name
		}
	}
	from := " FROM " + table.Quoted() + " {}"
	// The driver would print those that it parses in its own way.
	printed, err := s.Client("mysql", "--batch", "--binary-mode", "--skip-column-names", "-e", onServer(parsed+from)).Output()
	if err != nil {
		s.t.Fatal(err)
	}
	rows := strings.ReplaceAll(strings.TrimSpace(string(printed)), "\t", " | ")
	return []fact{s.fact(exact + from), {parsed + from, s.place(), unordered([][]string{{rows}})}}
}

func gzipped(text []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(text) // A buffer takes all.
	_ = w.Close()
	return out.Bytes()
}

func TestEveryTypeFromEachKindOfBase(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		tables := everyType(t, s)
		s.run("FLUSH BINARY LOGS")
		start := s.place()
		var facts []fact
		change := func() {
			for _, table := range tables {
				for range 15 {
					s.run(table.Change())
				}
			}
			for _, table := range tables {
				facts = append(facts, s.factsOf(table)...)
			}
		}
		change()
		change()
		dumps := []string{s.dump(), s.dump("--hex-blob", "--complete-insert"), s.dump("--skip-extended-insert", "--skip-comments", "--replace")}
		dumps = append(dumps, rewritten(t, dumps[0], gzipped))
		change()
		s.run("FLUSH BINARY LOGS")

		for _, base := range slices.Concat(dumps, []string{""}) {
			logs := s.logsFrom(start)
			if base == "" {
				logs = nil
			}
			e := s.files(base, logs...)
			for _, f := range facts {
				f.check(t, e)
			}
		}
		file, _, _ := strings.Cut(start, ":")
		s.purgeTo(file)
		e := s.live()
		for _, f := range facts {
			f.check(t, e)
		}
	})
}

func TestADumpOfMySQL57FitsItsJSON(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL57, "--binlog-format=ROW")
	start := s.reset(keyed)
	s.run("ALTER TABLE t ADD j JSON", `UPDATE t SET j = '{"price": 10.0, "rates": [1.05, 2.0]}'`)
	dump := s.dump()
	s.run("UPDATE t SET n = 0 WHERE id = 1")
	s.fact("SELECT id, n, j->'$.price' + 1 FROM d.t {}").check(t, s.files(dump, s.logsFrom(start)...))
}
