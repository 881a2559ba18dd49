package demand_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var (
	seed   = flag.Uint64("seed", 1, "of the logs and the queries")
	rounds = flag.Int("rounds", 100, "queries on each server's logs")
)

// The queries have %s for a condition.
var queries = []string{
	"SELECT file, position, row_index, commit_time, type, table_name, row_before, row_after, primary_key FROM changes WHERE %s",
	"SELECT * FROM partition_changes WHERE %s",
	"SELECT table_name, partition_name, source_partition_name, COUNT(*) FROM changes WHERE %s GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
	"SELECT COUNT(*) FROM changes WHERE %s",
	"SELECT file, position, status, row_after FROM uncommitted_changes WHERE %s",
	"SELECT * FROM transactions WHERE %s",
	"SELECT redo_sql, undo_sql FROM changes_sql WHERE %s",
	"SELECT gtid, old_id, new_id, new_state, new_price, partition_name FROM shop.orders WHERE %s",
	"SELECT commit_time, new_id, new_note FROM shop.ledger WHERE %s",
	"SELECT a.transaction_id, b.inserts FROM changes a JOIN (SELECT * FROM transactions WHERE %s) b USING (transaction_id) ORDER BY 1",
	"SELECT file, position, row_after FROM changes WHERE %s LIMIT 3",
	"SELECT file, position, row_after FROM changes WHERE table_name = 'ledger' AND %s LIMIT 2, 3",
	"SELECT file, position, row_index, row_after FROM changes WHERE %s ORDER BY file DESC, position DESC, row_index DESC LIMIT 7",
	"SELECT file, position, row_after FROM changes WHERE table_name = 'ledger' AND %s ORDER BY file DESC, position DESC LIMIT 4",
	"SELECT file, position, row_after FROM changes WHERE %s ORDER BY commit_time DESC LIMIT 6",
	"SELECT file, position FROM changes WHERE table_name = 'ledger' AND %s ORDER BY commit_time LIMIT 3",
	"SELECT transaction_id, status, commit_time FROM transactions WHERE %s ORDER BY file DESC, position DESC LIMIT 9",
	"SELECT file, position, type FROM events /* %s */",
	"SELECT file, position, query FROM statements /* %s */",
	"SELECT table_name, partition_name, partition_id, inserts, moves_in FROM partition_stats /* %s */",
	"SELECT * FROM partition_stats /* %s */",
	"SELECT * FROM partitions /* %s */",
	"SELECT * FROM table_stats /* %s */",
	"SELECT file, size, previous_gtids FROM files /* %s */",
	"SELECT type, old_id, new_id, new_state FROM net_changes('shop.orders') /* %s */",
}

// picker draws windows and conditions from the transactions that there are.
type picker struct {
	*rand.Rand
	// transactions have transaction_id, file, gtid and commit_time.
	transactions [][]string
	dumps        []string
}

func (p picker) two() (earlier, later []string) {
	a := p.IntN(len(p.transactions))
	return p.transactions[a], p.transactions[min(a+p.IntN(12), len(p.transactions)-1)]
}

func (p picker) options() (o engine.Options) {
	a, b := p.two()
	from, to := a[[]int{0, 2, 3}[p.IntN(3)]], b[[]int{0, 2, 3}[p.IntN(3)]]
	if from == a[3] && to == b[3] {
		from, to = min(from, to), max(from, to) // An XA transaction commits after later ones.
	}
	switch p.IntN(8) {
	case 0:
		o.From = from
	case 1:
		o.To = to
	case 2, 3:
		o.From, o.To = from, to
	case 4:
		o.IncludeGTIDs = a[2] + "," + b[2]
	case 5:
		o.From, o.ExcludeGTIDs = from, b[2]
	case 6:
		o.From, o.IncludeGTIDs = from, b[2]
	}
	switch p.IntN(5) {
	case 0, 1:
		o.Schema = p.dumps[p.IntN(len(p.dumps))]
	case 2:
		o.SchemaBefore = p.dumps[0]
	}
	return o
}

func (p picker) condition() string {
	a, b := p.two()
	c, _ := p.two()
	conditions := []string{
		"TRUE", "TRUE",
		fmt.Sprintf("commit_time >= '%s'", a[3]),
		fmt.Sprintf("commit_time < '%s'", a[3]),
		fmt.Sprintf("commit_time BETWEEN '%s' AND '%s'", a[3], b[3]),
		fmt.Sprintf("commit_time IN ('%s', '%s')", a[3], c[3]),
		fmt.Sprintf("file = '%s'", a[1]),
		fmt.Sprintf("file > '%s'", a[1]),
		fmt.Sprintf("gtid IN ('%s', '%s')", a[2], c[2]),
		fmt.Sprintf("transaction_id = '%s'", a[0]),
		fmt.Sprintf("(file = '%s' OR commit_time = '%s' OR gtid = '%s')", a[1], c[3], b[2]),
	}
	if strings.Contains(a[2], ":") {
		conditions = append(conditions, fmt.Sprintf("GTID_SUBSET(gtid, '%s-%s')", a[2], b[2][strings.IndexByte(b[2], ':')+1:]))
	}
	return conditions[p.IntN(len(conditions))]
}

func TestRandomWindowsAndConditionsGiveWhatAFullReadGives(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MySQL57, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			w := startWorkload(t, version, *seed)
			p := picker{Rand: rand.New(rand.NewPCG(*seed, 1))}
			for range 3 {
				w.fill(8)
				p.dumps = append(p.dumps, dump(t, w.server))
			}
			// MariaDB logs a checkpoint some time after a rotation. A restart leaves none to come.
			w.server.Stop()
			if err := w.server.Restart(); err != nil {
				t.Fatal(err)
			}
			whole := copyLogs(t, w.server, "whole")
			p.transactions = enginetest.Query(t, enginetest.Logs(t, whole),
				"SELECT transaction_id, file, gtid, COALESCE(commit_time, start_time) FROM transactions").Rows
			// Without the first log, only a dump has most tables' definitions.
			sources := []string{whole, whole, copyLogs(t, w.server, "purged", "binlog.000001"), copyLogs(t, w.server, "gapped", "binlog.000009", "binlog.000017")}
			answered := 0
			for round := range *rounds {
				options, query := p.options(), fmt.Sprintf(queries[round%len(queries)], p.condition())
				options.Sources = []string{sources[p.IntN(len(sources))]}
				// After a gap its decimals are unknown, which changes the column's type in a read of all the logs.
				if filepath.Base(options.Sources[0]) == "gapped" {
					query = strings.Replace(query, "new_price, ", "", 1)
				}
				// The server has the same logs, and must give the answers of its files. Beside its own definitions,
				// those of --schema-before change names_from.
				demanded := options.Sources[0]
				if demanded == whole && round%2 == 0 && options.SchemaBefore == "" {
					demanded, options.Source.Remote.NoDefaults = fmt.Sprint("mysql://root@127.0.0.1:", w.server.Port), true
				}
				if compare(t, options, query, demanded) > 0 {
					answered++
				}
			}
			if answered < *rounds/3 {
				t.Errorf("only %d of %d queries had rows", answered, *rounds)
			}
		})
	}
}

// copyLogs returns a folder with a name, which has all but some of a server's logs.
func copyLogs(t *testing.T, server *mysqltest.Server, name string, without ...string) string {
	dir := filepath.Join(t.TempDir(), name)
	err := os.CopyFS(dir, os.DirFS(server.LogDir))
	for _, name := range append(without, "binlog.index") {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// withoutFiles is for errors that name whichever file a worker came to first.
func withoutFiles(err error) string {
	return regexp.MustCompile(`binlog\.\d+`).ReplaceAllString(fmt.Sprint(err), "a file")
}

// compare runs a query on all the logs of the options, and on demand on a source with the same logs,
// and returns the number of its rows.
func compare(t *testing.T, options engine.Options, query, demanded string) int {
	t.Helper()
	described := fmt.Sprintf("%s\nfrom %q to %q, with %q without %q, schema %q, before %q, in %s",
		query, options.From, options.To, options.IncludeGTIDs, options.ExcludeGTIDs, options.Schema, options.SchemaBefore, filepath.Base(demanded))
	run := func(mode func(*testing.T)) (enginetest.Result, error) {
		mode(t)
		e := enginetest.Open(t, options)
		defer e.Close()
		result, err := enginetest.Try(t.Context(), e, query)
		slices.Sort(result.Warnings)
		return result, err
	}
	want, wantErr := run(readAll)
	options.Sources = []string{demanded}
	got, err := run(onDemand)
	if withoutFiles(err) != withoutFiles(wantErr) || enginetest.Text(got.Rows) != enginetest.Text(want.Rows) {
		t.Errorf("%s\ngot %v:\n%.3000s\nwant %v:\n%.3000s", described, err, enginetest.Text(got.Rows), wantErr, enginetest.Text(want.Rows))
	}
	// A full read also warns of what it cannot rule out elsewhere in the logs. It never has less to say.
	if len(got.Warnings) > 0 && len(want.Warnings) == 0 {
		t.Errorf("%s\nwarns: %q", described, got.Warnings)
	}
	// Where the window is all that selects, the warnings are the same.
	if !strings.Contains(query, "LIMIT") && strings.Contains(query, "TRUE") && !slices.Equal(got.Warnings, want.Warnings) {
		t.Errorf("%s\nwarns: %q\nwant: %q", described, got.Warnings, want.Warnings)
	}
	return len(want.Rows)
}
