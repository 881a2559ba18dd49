package replay_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var (
	seed         = flag.Uint64("seed", 1, "seed of the random traffic and kills")
	crashesInDDL = flag.Bool("crashes-in-ddl", false, "kill the target during DDL too, which not every server's own DDL survives")
)

var gtids = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}

// pair is two real servers, and the options with which one's logs are replayed on the other.
type pair struct {
	t              *testing.T
	source, target *mysqltest.Server
	logs           engine.Options
	options        engine.ReplayOptions
}

func start(t *testing.T, source, target mysqltest.Version, options ...string) *pair {
	p := &pair{source: mysqltest.Start(t, source, options...), target: mysqltest.Start(t, target, options...)}
	p.logs = engine.Options{Sources: []string{p.source.LogDir}, Source: engine.SourceOptions{Remote: engine.RemoteOptions{NoDefaults: true}}}
	p.options.Target.Address = p.target.Address("root")
	// The account plain may not send rows events.
	p.target.Exec(t, "CREATE USER plain", "GRANT CREATE, DROP, ALTER, INDEX, REFERENCES, SELECT, INSERT, UPDATE, DELETE, TRIGGER, RELOAD ON *.* TO plain")
	return p
}

// run gives a subtest an empty target, and a source whose logs begin with the creation of the database d.
func (p *pair) run(t *testing.T, name string, test func(*pair)) {
	t.Run(name, func(t *testing.T) {
		for _, s := range []*mysqltest.Server{p.source, p.target} {
			s.Exec(t, mysqltest.RandomSession, "SET binlog_format = ROW, binlog_row_image = FULL, timestamp = DEFAULT, foreign_key_checks = 0",
				"DROP DATABASE IF EXISTS d", "DROP DATABASE IF EXISTS copy", "DROP DATABASE IF EXISTS binlogsql", "SET foreign_key_checks = 1")
			s.ResetLogs(t)
		}
		own := *p
		own.t = t
		own.write("CREATE DATABASE d CHARACTER SET utf8mb4", "USE d")
		test(&own)
	})
}

func (p *pair) write(statements ...string) {
	p.t.Helper()
	p.source.Exec(p.t, statements...)
}

// transaction runs statements, and gives the place at which the first begins.
func (p *pair) transaction(statements ...string) string {
	p.t.Helper()
	at := p.source.Place(p.t)
	p.write(statements...)
	return at
}

func (p *pair) withoutEvents() { p.options.Target.Address = p.target.Address("plain") }

type outcome struct {
	engine.ReplayResult
	warnings string
	err      error
}

func (p *pair) try(ctx context.Context) (o outcome) {
	options := p.options
	options.Warn = func(message string) { o.warnings += message + "\n" }
	o.ReplayResult, o.err = enginetest.Open(p.t, p.logs).Replay(ctx, options)
	return o
}

func (p *pair) replay() outcome {
	p.t.Helper()
	o := p.try(p.t.Context())
	if o.err != nil {
		p.t.Fatal(o.err)
	}
	return o
}

func (p *pair) stops(reasons ...string) {
	p.t.Helper()
	err := p.try(p.t.Context()).err
	if err == nil {
		p.t.Fatalf("no error; want %q", reasons)
	}
	p.contains(err.Error(), reasons...)
}

func (p *pair) contains(text string, parts ...string) {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func (p *pair) holds(query, want string) {
	p.t.Helper()
	if got := enginetest.Text(p.target.Rows(p.t, query)); got != want {
		p.t.Errorf("%s\ngot:\n%.2000s\nwant:\n%.2000s", query, got, want)
	}
}

// contents is the definitions and rows of all tables in a database.
func contents(t *testing.T, s *mysqltest.Server, database string) (lines []string) {
	t.Helper()
	for _, table := range s.Rows(t, "SHOW FULL TABLES FROM "+database+" WHERE table_type <> 'VIEW'") {
		name := database + "." + mysqltest.QuoteName(table[0])
		lines = append(lines, s.Rows(t, "SHOW CREATE TABLE "+name)[0][1])
		// 5.7's checksum does not follow the values of a JSON column.
		if s.Version != mysqltest.MySQL57 {
			lines = append(lines, table[0]+" has the checksum "+s.Rows(t, "CHECKSUM TABLE "+name)[0][1])
		}
		for _, cells := range s.Rows(t, "SELECT * FROM "+name) {
			lines = append(lines, fmt.Sprintf("%s %q", table[0], cells))
		}
	}
	slices.Sort(lines)
	return lines
}

func (p *pair) compare(got, want []string) {
	p.t.Helper()
	only := func(lines, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			_, found := slices.BinarySearch(others, line)
			return found
		}), "\n")
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("%d lines, and %d are wanted. Only the target has:\n%.1500s\nand it lacks:\n%.1500s", len(got), len(want), only(got, want), only(want, got))
	}
}

func (p *pair) isCopied() {
	p.t.Helper()
	p.compare(contents(p.t, p.target, "d"), contents(p.t, p.source, "d"))
}

// numbers is a derived table of n from 0, with 10 to the power of digits rows.
func numbers(digits int) string {
	var sum, from []string
	for i, weight := 0, 1; i < digits; i, weight = i+1, weight*10 {
		sum = append(sum, fmt.Sprintf("d%d.n * %d", i, weight))
		from = append(from, fmt.Sprint("(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9) d", i))
	}
	return "(SELECT " + strings.Join(sum, " + ") + " n FROM " + strings.Join(from, ", ") + ") numbers"
}
