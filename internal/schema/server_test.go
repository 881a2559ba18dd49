package schema_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/source"
)

var allServers = flag.Bool("all-servers", false, "also test against MySQL 8.0")

// TestAgainstServers shares one server of each kind among the tests that need one.
func TestAgainstServers(t *testing.T) {
	versions := []mysqltest.Version{mysqltest.MySQL84, mysqltest.MySQL57, mysqltest.MariaDB, mysqltest.MySQL96}
	if *allServers {
		versions = append(versions, mysqltest.MySQL80)
	}
	for _, version := range versions {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version, "--binlog-format=ROW")
			t.Run("HardDefinitionsAreFollowed", func(t *testing.T) { testHardDefinitions(t, server) })
			t.Run("Cases", func(t *testing.T) { testCases(t, server) })
			t.Run("RandomDDL", func(t *testing.T) { testRandomDDL(t, server) })
			if version == mysqltest.MySQL96 && !*allServers {
				return
			}
			t.Run("DumpsAreReadAsTheyCome", func(t *testing.T) { testDumpForms(t, server) })
			if version != mysqltest.MySQL57 && version != mysqltest.MariaDB { // Those log no partition ids.
				t.Run("RollingRange", func(t *testing.T) { testRollingRange(t, server) })
				t.Run("ArchivePartition", func(t *testing.T) { testArchivePartition(t, server) })
			}
		})
	}
}

// recording is a database of its own on a server, with what information_schema said of it
// at each place in the logs.
type recording struct {
	*mysqltest.Server
	t        *testing.T
	database string
	// files are the logs since the recording began.
	files    []string
	truths   []truth
	observer *observer
}

func record(t *testing.T, server *mysqltest.Server, database string) *recording {
	r := &recording{Server: server, t: t, database: database, observer: observe(t, server)}
	r.rotate()
	r.resetSession()
	r.Exec(t, "CREATE DATABASE "+database, "USE "+database)
	return r
}

func (r *recording) resetSession() {
	r.Exec(r.t, "SET NAMES utf8mb4; SET sql_mode = '', explicit_defaults_for_timestamp = DEFAULT, sql_quote_show_create = 1")
	if r.Version != mysqltest.MySQL57 && r.Version != mysqltest.MariaDB {
		r.Exec(r.t, "SET sql_generate_invisible_primary_key = OFF, default_collation_for_utf8mb4 = DEFAULT")
	}
}

// positionOption makes a dump record its place in the logs.
func (r *recording) positionOption() string {
	if r.Version == mysqltest.MySQL57 || r.Version == mysqltest.MariaDB {
		return "--master-data=2"
	}
	return "--source-data=2"
}

func (r *recording) place() (file string, position int64) {
	logs := r.observer.Rows(r.t, "SHOW BINARY LOGS")
	newest := logs[len(logs)-1]
	position, err := strconv.ParseInt(newest[1], 10, 64)
	if err != nil {
		r.t.Fatal(err)
	}
	return newest[0], position
}

func (r *recording) rotate() {
	r.Exec(r.t, "FLUSH BINARY LOGS")
	file, _ := r.place()
	r.files = append(r.files, filepath.Join(r.LogDir, file))
}

// define runs statements that change definitions, and notes the result.
func (r *recording) define(statements ...string) error {
	file, position := r.place()
	var failed error
	for _, statement := range statements {
		if _, err := r.DB.Exec(statement); err != nil {
			failed = fmt.Errorf("%s: %w", statement, err)
			break
		}
	}
	if _, end := r.place(); failed != nil && end == position {
		return failed
	}
	r.truths = append(r.truths, truth{file, position, r.observer.tables(r.t, r.database)})
	return failed
}

func (r *recording) mustDefine(statements ...string) {
	r.t.Helper()
	if err := r.define(statements...); err != nil {
		r.t.Fatal(err)
	}
}

func (r *recording) now() map[string]*tableTruth { return r.truths[len(r.truths)-1].tables }

// dump returns the path of a new dump of the database.
func (r *recording) dump(options ...string) string {
	r.t.Helper()
	return r.save(r.output("mysqldump", append(options, "--no-data", r.database)...))
}

func (r *recording) output(program string, args ...string) string {
	r.t.Helper()
	var problems strings.Builder
	cmd := r.Client(program, args...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s %v: %v: %s", program, args, err, &problems)
	}
	return string(out)
}

func (r *recording) save(text string) string {
	path := filepath.Join(r.t.TempDir(), "dump.sql")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// tally counts rows events, by what was known of them.
type tally struct {
	events, namedColumns, knownKeys, partitioned, namedPartitions int
	// These count the ENUM and SET columns of the events that have names.
	labelled, knownLabels int
	// These count their collations and whether they have ON UPDATE.
	details, knownDetails int
}

// reading is what we make of the recording's database.
type reading struct {
	// whole tells that the logs and dumps leave nothing about a column unsaid.
	whole bool
	tally
	// unnamed has the true names of the partitions that had none.
	unnamed  map[string]bool
	warnings map[string]bool
	// keys has the true "table name/subpartition" behind each key, and named the keys of each name.
	keys     map[schema.PartitionKey]string
	named    map[string]map[schema.PartitionKey]bool
	timeline *schema.Timeline
}

func (n *tally) count(known *schema.Resolved, want *tableTruth) {
	if known.HasPrimaryKey != schema.Unknown {
		n.knownKeys++
	}
	for i, c := range known.Table.Columns {
		if text := c.Type.IsString() || c.Type.IsLabelled(); text || c.Type == value.Timestamp || c.Type == value.DateTime {
			if n.details++; text && c.Collation != 0 || !text && !c.OnUpdateUnknown {
				n.knownDetails++
			}
		}
		if c.Type.IsLabelled() && i < len(want.columns) && want.columns[i].shown != nil {
			if n.labelled++; c.Labels != nil {
				n.knownLabels++
			}
		}
	}
}

func (n *tally) merge(other tally) {
	n.events, n.namedColumns, n.knownKeys = n.events+other.events, n.namedColumns+other.namedColumns, n.knownKeys+other.knownKeys
	n.labelled, n.knownLabels = n.labelled+other.labelled, n.knownLabels+other.knownLabels
	n.details, n.knownDetails = n.details+other.details, n.knownDetails+other.knownDetails
}

func (got reading) requireAll(t *testing.T) {
	t.Helper()
	if got.events == 0 || got.namedColumns != got.events || got.namedPartitions != got.partitioned {
		t.Errorf("of %d events %d have column names; of %d with a partition id %d have its name: %v",
			got.events, got.namedColumns, got.partitioned, got.namedPartitions, got.warnings)
	}
}

// read fails the test for anything that we say and the server did not, and for any name
// that is missing without a warning.
func (r *recording) read(t *testing.T, options decoder.Options) reading {
	t.Helper()
	options.Source = source.Options{CacheDir: t.TempDir()}
	logs, err := decoder.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer logs.Close()
	snapshot, err := logs.Snapshot(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	got := reading{
		whole:   options.Schema == "" && (options.SchemaBefore != "" || options.Sources[0] == r.files[0]),
		unnamed: map[string]bool{}, warnings: map[string]bool{}, timeline: snapshot.Series()[0].Timeline(),
		keys: map[schema.PartitionKey]string{}, named: map[string]map[schema.PartitionKey]bool{},
	}
	cursor := snapshot.NewCursor(decoder.Needs{})
	defer cursor.Close()
	for _, chunk := range snapshot.Chunks() {
		for cursor.Reset(chunk); cursor.NextRows(); {
			if stream := cursor.Stream; stream.Table.Schema == r.database {
				want := r.truthAt(chunk.File.Name, cursor.Event().Offset)[stream.Table.Name]
				if problem := got.add(stream.Definition(), stream.Partition, want); problem != "" {
					t.Fatalf("%s:%d: %s: %s", chunk.File.Name, cursor.Event().Offset, stream.Table.Name, problem)
				}
			}
		}
		if err := cursor.Err(); err != nil {
			t.Fatal(err)
		}
	}
	r.checkListing(t, snapshot.Series()[0])
	return got
}

func (r *recording) truthAt(file string, position int64) map[string]*tableTruth {
	for _, truth := range slices.Backward(r.truths) {
		if truth.file < file || truth.file == file && truth.position <= position {
			return truth.tables
		}
	}
	return nil
}

func (got *reading) add(known *schema.Resolved, id int32, want *tableTruth) (problem string) {
	got.events++
	for _, warning := range []string{known.ColumnWarning, known.PartitionWarning} {
		if warning != "" {
			got.warnings[warning] = true
		}
	}
	if known.NamesFrom != "" {
		got.namedColumns++
		problem = want.disagreement(known, got.whole)
		got.count(known, want)
	} else if known.ColumnWarning == "" || known.Table.Columns[0].Name != "col_1" {
		return "column names are unknown, and that does not show"
	}
	if id < 0 || problem != "" {
		return problem
	}
	got.partitioned++
	name, subpartition := known.Partition(id)
	key, real := known.PartitionKey(id), known.Table.Name+" "+want.partitions[id]
	if other := got.keys[key]; other != "" && other != real {
		return fmt.Sprintf("%s and %s share a key", other, real)
	}
	got.keys[key] = real
	if name == "" {
		if got.unnamed[real] = true; known.PartitionWarning == "" {
			return "a partition name is unknown, with no warning"
		}
		return ""
	}
	got.namedPartitions++
	if got.named[real] == nil {
		got.named[real] = map[schema.PartitionKey]bool{}
	}
	got.named[real][key] = true
	return want.partitionDisagreement(id, name, subpartition)
}

// checkListing holds each listed partition against the truth at the start of its epoch.
func (r *recording) checkListing(t *testing.T, series *decoder.Series) {
	t.Helper()
	for _, p := range series.Timeline().Partitions() {
		start, ok := series.StepStart(p.From)
		if !ok || p.Schema != r.database || p.ID < 0 {
			continue
		}
		// A table that came and went within one call of define has no truth.
		if want := r.truthAt(start.File, start.Position-1)[p.Table]; want != nil {
			if problem := want.partitionDisagreement(p.ID, p.Name, p.Subpartition); problem != "" {
				t.Fatalf("%s: listing of %s: %s", start.Place, p.Table, problem)
			}
		}
	}
}
