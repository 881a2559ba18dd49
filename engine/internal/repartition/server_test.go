package repartition_test

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/token"
)

var (
	seed     = flag.Uint64("seed", 1, "the first seed of the random schemes")
	seeds    = flag.Uint64("seeds", 1, "how many seeds to try")
	schemes  = flag.Int("schemes", 40, "how many schemes to try with each seed")
	versions = flag.String("versions", "8.4.2,mariadb", "the servers to try them on")
)

// The same traffic goes to a table without partitions, and to a twin for each scheme.
func TestRandomSchemesPlaceRowsAsTheServerDoes(t *testing.T) {
	for version := range strings.SplitSeq(*versions, ",") {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, mysqltest.Version(version), "--innodb-file-per-table=0", "--innodb-strict-mode=0")
			for i := range *seeds {
				t.Run(fmt.Sprint("seed ", *seed+i), func(t *testing.T) { trySchemes(t, server, *seed+i) })
			}
		})
	}
}

// trial is a scheme, and its twin table or the server's refusal.
type trial struct {
	scheme  randomScheme
	twin    string
	refusal error
}

func trySchemes(t *testing.T, server *mysqltest.Server, seed uint64) {
	server.Exec(t, mysqltest.RandomSession, "DROP DATABASE IF EXISTS d")
	server.ResetLogs(t)
	g := newGenerator(t, server, seed)
	server.Exec(t, "CREATE DATABASE d", "USE d", g.create("plain"), g.create("seen"))
	traffic := g.traffic()
	run := func(table string, afterEach ...string) error {
		for i, statement := range traffic {
			server.Exec(t, fmt.Sprint("SET timestamp = ", 1_700_000_000+i))
			if _, err := server.DB.Exec(strings.Replace(statement, "{}", table, 1)); err != nil {
				return err
			}
			server.Exec(t, afterEach...)
		}
		return nil
	}
	if err := run("plain", "INSERT INTO seen SELECT * FROM plain"); err != nil {
		t.Fatal(err)
	}
	var all []randomScheme
	for _, c := range g.columns {
		all = append(all, randomScheme{head: "PARTITION BY KEY (" + c.name + ") PARTITIONS 3"})
	}
	for range *schemes {
		all = append(all, g.scheme(t))
	}
	var trials []trial
	for i, scheme := range all {
		tr := trial{scheme: scheme, twin: fmt.Sprint("twin", i)}
		if _, tr.refusal = server.DB.Exec(g.create(tr.twin) + tr.scheme.String()); tr.refusal == nil {
			if err := run(tr.twin); err != nil {
				t.Logf("%.300s: the server cannot take the traffic: %v", tr.scheme, err)
				continue
			}
		}
		trials = append(trials, tr)
	}
	e, answered, valid := enginetest.Logs(t, server.LogDir), 0, 0
	for _, tr := range trials {
		if tr.refusal == nil {
			valid++
		}
		switch _, err := enginetest.Try(t.Context(), e, "SELECT * FROM "+call(tr.scheme)); {
		case err == nil && tr.refusal != nil:
			t.Errorf("%.300s: answered, but the server says %v%s", tr.scheme, tr.refusal, g.describe(tr.scheme))
		case err == nil:
			answered++
			compare(t, server, e, tr, g)
		case tr.refusal == nil:
			t.Logf("%.300s: refused: %v", tr.scheme, err)
		}
	}
	if t.Logf("%d of %d valid schemes answered", answered, valid); answered < valid*9/10 || valid < *schemes/3 {
		t.Fail()
	}
}

func call(scheme randomScheme) string {
	return "repartition('d.plain', " + token.QuoteString(scheme.String()) + ")"
}

// describe gives the types of the columns that a scheme names.
func (g *generator) describe(scheme randomScheme) (types string) {
	for _, word := range strings.FieldsFunc(scheme.head, func(r rune) bool { return strings.ContainsRune(" (),", r) }) {
		for _, c := range g.columns {
			if c.name == word {
				types += fmt.Sprintf("; %s %.60s", c.name, c.definition)
			}
		}
	}
	return types
}

const counts = "inserts, updates, deletes, moves_in, moves_out, net_rows, bytes, share, first_time, last_time"

func compare(t *testing.T, server *mysqltest.Server, e *engine.Engine, tr trial, g *generator) {
	rows := func(format string, args ...any) string {
		return enginetest.Text(enginetest.Query(t, e, fmt.Sprintf(format, args...)).Rows)
	}
	differs := false
	check := func(got, want string) {
		if differs = got != want; differs {
			t.Errorf("%.300s%s\ngot\n%s\nwant\n%s", tr.scheme, g.describe(tr.scheme), got, want)
		}
	}
	// Every server can count the rows that are left in each partition.
	var left []string
	for _, p := range server.Rows(t, `SELECT partition_name, COALESCE(subpartition_name, '') FROM information_schema.partitions
		WHERE table_schema = 'd' AND table_name = '`+tr.twin+`' ORDER BY partition_ordinal_position, subpartition_ordinal_position`) {
		left = append(left, fmt.Sprintf("SELECT '%s', '%s', COUNT(*) FROM %s PARTITION (%s)", p[0], p[1], tr.twin, cmp.Or(p[1], p[0])))
	}
	check(rows("SELECT partition_name, COALESCE(subpartition_name, ''), net_rows FROM %s", call(tr.scheme)),
		enginetest.Text(server.Rows(t, strings.Join(left, " UNION ALL "))))
	if differs || server.Version == mysqltest.MariaDB || server.Version == mysqltest.MySQL57 {
		return
	}
	const all = "partition_name, subpartition_name, partition_epoch, partition_id, " + counts
	check(rows("SELECT %s FROM %s", all, call(tr.scheme)), rows("SELECT %s FROM partition_stats WHERE table_name = '%s'", all, tr.twin))

	// Without its last partition, that one's rows fit none.
	if last := len(tr.scheme.partitions) - 1; last > 0 && !strings.Contains(tr.scheme.head, "SUBPARTITION") {
		short := randomScheme{tr.scheme.head, tr.scheme.partitions[:last]}
		check(rows("SELECT %s FROM %s WHERE partition_name IS NULL", counts, call(short)),
			rows("SELECT %s FROM partition_stats WHERE table_name = '%s' AND partition_id = %d AND first_time IS NOT NULL", counts, tr.twin, last))
	}
}
