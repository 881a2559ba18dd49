package row_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestRowsFromRealServers(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL57, mysqltest.MySQL80, mysqltest.MySQL84, mysqltest.MySQL96, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			var options []string
			if version != mysqltest.MySQL57 {
				options = append(options, "--binlog-row-metadata=FULL")
			}
			server := mysqltest.Start(t, version, options...)
			server.Exec(t, "CREATE DATABASE d", "USE d", "SET NAMES utf8mb4", "SET sql_mode = '', time_zone = '+05:30'")
			run := func(name string, test func(*testing.T, *mysqltest.Server)) {
				t.Run(name, func(t *testing.T) { test(t, server) })
			}
			run("values read as SELECT shows them", testValues)
			run("partial images leave columns out", testPartialImages)
			run("partition ids match the server's", testPartitions)
			switch version {
			case mysqltest.MySQL57:
				run("unknown signs and character sets are uncertain", testUncertain)
			case mysqltest.MariaDB:
				run("old temporal formats and compressed events", testMariaDBFormats)
			default:
				run("partial JSON updates are applied", testPartialJSON)
				run("diffs without a before image are listed", testBareDiffs)
				run("functional indexes do not disturb rows", testFunctionalIndexes)
			}
		})
	}
}

func testValues(t *testing.T, server *mysqltest.Server) {
	var charsets []string
	for _, set := range server.Rows(t, "SHOW CHARACTER SET WHERE Charset <> 'binary'") {
		charsets = append(charsets, set[0])
	}
	groups := [][]sample{numberSamples(), floatSamples(), temporalSamples(), stringSamples(server.Version, charsets), labelSamples()}
	if server.Version != mysqltest.MariaDB {
		groups = append(groups, jsonSamples(server.Version))
	}
	for _, samples := range groups {
		checkSamples(t, server, samples)
	}
}

func testMariaDBFormats(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "SET GLOBAL mysql56_temporal_format = OFF, GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10")
	server.Exec(t, "SET column_compression_zlib_wrap = ON")
	checkSamples(t, server, stringSamples(server.Version, nil))
	first := checkSamples(t, server, temporalSamples())[0]
	if first.eventType != 166 {
		t.Errorf("event type %d is not the compressed one", first.eventType)
	}
	var e row.Event
	check(t, e.Parse(first.eventType, first.body))
	if _, _, err := e.Count(first.table); !errors.Is(err, row.ErrNeedsDefinition) {
		t.Errorf("without a definition: %v", err)
	}
}

const sampleRows = 150

// checkSamples fills a table, and compares its logged rows with SELECT.
func checkSamples(t *testing.T, server *mysqltest.Server, samples []sample) []logged {
	var definitions, selected []string
	for i, s := range samples {
		name, asText := fmt.Sprint("c", i), "@"
		if s.asJSON == asNumber || s.asJSON == asSum {
			asText = asNumber // The driver would parse a number and print it anew.
		}
		definitions = append(definitions, name+" "+s.definition)
		selected = append(selected, strings.ReplaceAll(asText+", "+cmp.Or(s.asJSON, "NULL"), "@", name))
	}
	server.Exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t ("+strings.Join(definitions, ", ")+") ENGINE = MyISAM")
	path := logOf(t, server, "INSERT IGNORE INTO t VALUES "+sampleValues(samples))
	events := readLog(t, path)
	query := "SELECT " + strings.Join(selected, ", ") + " FROM d.t"
	want := server.Rows(t, query)
	if samples[0].asJSON == asPrinted {
		want = printedRows(t, server, query)
	}

	table := define(t, server, events[0].table, samples)
	defined := slices.Clone(events)
	for i := range defined {
		defined[i].table = table
	}
	wrong := make([]int, len(samples))
	eachChange(t, defined, func(_ *row.Event, change *row.Change) {
		for i, s := range samples {
			if problem := compareCell(&change.After, i, want[0][2*i], want[0][2*i+1]); problem != "" {
				if wrong[i]++; wrong[i] <= 2 {
					t.Errorf("%.50s, row %d: %s", s.definition, sampleRows-len(want), problem)
				}
			}
		}
		if text := imageJSON(t, &change.After); !json.Valid([]byte(text)) || uncertain(&change.After) != nil {
			t.Fatalf("invalid or uncertain: %.500s", text)
		}
		want = want[1:]
	})
	if len(want) > 0 {
		t.Errorf("%d rows are missing", len(want))
	}
	return events
}

// printedRows asks the mysql client, since even CONCAT spells some floats otherwise than SELECT.
func printedRows(t *testing.T, server *mysqltest.Server, query string) (rows [][]string) {
	printed, err := server.Script(query)
	check(t, err)
	for line := range strings.Lines(printed) {
		rows = append(rows, strings.Fields(line))
	}
	return rows[1:]
}

func sampleValues(samples []sample) string {
	r := rand.New(rand.NewPCG(1, 2))
	rows := make([]string, sampleRows)
	for n := range rows {
		cells := make([]string, len(samples))
		for i, s := range samples {
			switch {
			case n >= sampleRows-30 && r.IntN(4) == 0:
				cells[i] = "NULL"
			case n < len(s.edges) || s.random == nil:
				cells[i] = s.edges[n%len(s.edges)]
			default:
				cells[i] = s.random(r)
			}
		}
		rows[n] = "(" + strings.Join(cells, ", ") + ")"
	}
	return strings.Join(rows, ", ")
}

// define adds what the table map leaves out.
func define(t *testing.T, server *mysqltest.Server, logged *row.Table, samples []sample) *row.Table {
	columns := slices.Clone(logged.Columns)
	for i, described := range server.Rows(t, "SHOW FULL COLUMNS FROM t") {
		c, definition := &columns[i], samples[i].definition
		_, arguments, _ := strings.Cut(definition, "(")
		if c.Type == value.Float || c.Type == value.Double {
			_, _ = fmt.Sscanf(arguments, "%d,%d", &c.Precision, &c.Scale)
		}
		if c.ScaleUnknown {
			c.Scale, c.ScaleUnknown = arguments[0]-'0', false
		}
		if logged.Named {
			continue
		}
		if c.Sign = value.Signed; strings.HasSuffix(definition, "UNSIGNED") {
			c.Sign = value.Unsigned
		}
		c.Collation = cmp.Or(charset.CollationID(described[2]), charset.Binary)
		if c.Type == value.Enum || c.Type == value.Set {
			c.Labels = strings.Split(arguments[1:strings.LastIndex(arguments, "'")], "','")
		}
	}
	return logged.WithColumns(columns, nil)
}

func compareCell(image *row.Image, i int, wantText, wantJSON string) (problem string) {
	zone, c := time.FixedZone("", 5*3600+1800), &image.Table().Columns[i]
	cell, state := image.Cell(i)
	if state != row.Present {
		if state != row.Null || wantText != "NULL" {
			return fmt.Sprintf("state %d, want %.200q", state, wantText)
		}
		return ""
	}
	if wantText == "0" && (c.Type == value.Float || c.Type == value.Double) && c.Float(cell) == 0 {
		return "" // MariaDB, unlike MySQL, hides the sign of a zero.
	}
	if c.Type == value.Float && c.Precision == 0 {
		return compareFloat(image, i, wantText, wantJSON)
	}
	if text, err := c.AppendText(nil, cell, zone); err != nil || string(text) != wantText {
		return fmt.Sprintf("text %.200q, %v; want %.200q", text, err, wantText)
	}
	text, err := image.AppendCellJSON(nil, i, zone)
	// MariaDB's JSON_QUOTE spells one escape in upper case.
	if wantJSON = strings.ReplaceAll(wantJSON, `\u001A`, `\u001a`); err != nil || string(text) != wantJSON && c.Type != value.Vector {
		return fmt.Sprintf("JSON %.200s, %v; want %.200s", text, err, wantJSON)
	}
	switch {
	case c.Type == value.Decimal:
		want, _ := new(big.Int).SetString(strings.Replace(wantText, ".", "", 1), 10)
		if got, ok := c.Fixed(cell); ok != (want.BitLen() < 64) || ok && got != want.Int64() {
			return fmt.Sprintf("Fixed %d, %t; want %s", got, ok, want)
		}
	case c.Type.IsInteger() && strconv.FormatInt(c.Int(cell), 10) != wantText && strconv.FormatUint(c.Uint(cell), 10) != wantText:
		return fmt.Sprintf("Int %d, want %s", c.Int(cell), wantText)
	case c.Type == value.Vector && string(text) != "[1, -2.5, 1e-09]" && string(text) != "[0.1]":
		return fmt.Sprintf("vector %s was never inserted", text)
	}
	return ""
}

// compareFloat wants the server's exact value, in digits of which none can be spared.
func compareFloat(image *row.Image, i int, printed, exact string) (problem string) {
	double, _ := strconv.ParseFloat(exact, 64)
	readsBack := func(text string) bool {
		f, err := strconv.ParseFloat(text, 32)
		return err == nil && f == double
	}
	text, err := image.AppendCellJSON(nil, i, nil)
	mantissa, _, _ := strings.Cut(string(text), "e")
	digits := len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0"))
	switch rounded := string(value.AppendFloat(nil, float32(double))); {
	case err != nil || !readsBack(string(text)):
		return fmt.Sprintf("%s, %v does not read back as %s", text, err, exact)
	case digits > 1 && readsBack(strconv.FormatFloat(double, 'e', digits-2, 64)):
		return fmt.Sprintf("%s has a digit to spare", text)
	case rounded != printed:
		return fmt.Sprintf("in a result it is %s, want %s", rounded, printed)
	}
	return ""
}
