package live

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// edges are values near which a server and we might disagree, by the column's definition.
var edges = map[string][]string{
	"TINYINT":                         {"-128", "0", "127"},
	"BIGINT UNSIGNED":                 {"0", "9007199254740992", "9007199254740993", "9223372036854775808", "18446744073709551615"},
	"DECIMAL(30,4)":                   {"-0.5", "0", "12345678901234567890.0001", "12345678901234567890.0002"},
	"FLOAT":                           {"0.1", "1.2345678"},
	"DOUBLE":                          {"-0e0", "0.1", "1e300"},
	"YEAR":                            {"0", "1999"},
	"TIME(2)":                         {"'-00:00:00.5'", "'838:59:59'"},
	"DATE":                            {"'0000-00-00'", "'0001-01-01'", "'2021-02-28'", "'2021-02-30'", "'2021-03-01'", "'9999-12-31'"},
	"DATETIME(3)":                     {"'2020-00-15 01:02:03'", "'2020-01-01'", "'2020-01-01 00:00:00.001'"},
	"TIMESTAMP(6) NULL":               {"0", "'1970-01-01 00:00:01'", "'2024-10-27 00:30:00.000001'", "'2024-10-27 01:30:00'", "'2038-01-19 03:14:07'"},
	"VARCHAR(9)":                      {"''", "' '", `'a\t'`, "'a'", "'A '", "'ä'", "'ss'", "'ß'", "'🙂'", "'🙁'", "'7'", "'7 up'"},
	"VARCHAR(9) COLLATE utf8mb4_bin":  {"'a'", "'a '", "'A'", "'🙂'"},
	"CHAR(5) CHARACTER SET latin1":    {"'e'", "'É'", "'€'", "'?'", "'z'", "'å'"},
	"VARCHAR(5) CHARACTER SET utf8":   {"'e'", "'É'", "'中'"},
	"VARCHAR(5) CHARACTER SET utf16":  {"'e'", "'É'", "'🙂'"},
	"VARCHAR(5) CHARACTER SET cp932":  {"'e'", "_cp932 x'eee0'", "_cp932 x'fbfc'"},
	"BINARY(3)":                       {"''", "'a'", "x'ff'"},
	"VARBINARY(3)":                    {"''", "'a'", "'a '", "x'6100'", "'A'"},
	"ENUM('small', '1', 'Large', '')": {"'small'", "2", "'Large'", "4", "0"},
	"ENUM('small', '1', 'Large')":     {"'small'", "2", "'Large'", "0"},
	"SET('x', 'y')":                   {"''", "'x,y'"},
}

func TestRestrictions(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MySQL57, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			s := shop{Server: mysqltest.Start(t, version)}
			s.Exec(t, "SET NAMES utf8mb4, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'", "CREATE DATABASE shop CHARACTER SET utf8mb4", "USE shop",
				"CREATE TABLE digits (n INT)", "INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
			login, err := remote.Resolve(fmt.Sprintf("mysql://root@127.0.0.1:%d/shop", s.Port), remote.Options{NoDefaults: true})
			if err == nil {
				s.database, err = Open(t.Context(), login)
			}
			if err != nil {
				t.Fatal(err)
			}
			defer s.database.Close()
			t.Run("no row that meets one is left out", s.edges)
			t.Run("many keys fetch their rows once, from one snapshot", s.manyKeys)
		})
	}
}

type shop struct {
	*mysqltest.Server
	database *Database
}

// fetch reads a table's first two columns, an id and a value. It calls meanwhile after each batch.
func fetch(t *testing.T, table *Table, meanwhile func(), implies ...scan.Restriction) (ids []int64, values []sqltype.Value) {
	t.Helper()
	opened, err := table.Open(t.Context(), scan.Request{Fields: []scan.Field{{Column: 1}, {Column: 0}}, Conditions: []scan.Condition{{Implies: implies}}})
	if err != nil {
		t.Fatal(err)
	}
	reader := opened.NewReader()
	defer reader.Close()
	err = reader.Read(t.Context(), 0, func(batch *vector.Batch) error {
		columns, err := batch.Columns(2)
		for _, row := range batch.Rows {
			ids, values = append(ids, columns[1].Words[row]), append(values, columns[0].Value(row).Clone())
		}
		meanwhile()
		return err
	})
	if err != nil {
		t.Fatalf("%s: %v", opened.Describe(), err)
	}
	return ids, values
}

func (s shop) table(t *testing.T, name string) *Table {
	t.Helper()
	table, err := s.database.Table(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func meets(order sqltype.Comparer, v sqltype.Value, restriction scan.Restriction) bool {
	if v.IsNull() {
		return restriction.Null
	}
	inside := func(end sqltype.Value, side int, excluded bool) bool {
		if end.IsNull() {
			return true
		}
		sign, _ := order(v, end)
		return sign*side > 0 || sign == 0 && !excluded
	}
	return slices.ContainsFunc(restriction.Ranges, func(r scan.Range) bool {
		return inside(r.Low, 1, r.ExcludesLow) && inside(r.High, -1, r.ExcludesHigh)
	})
}

func randomRestriction(random *rand.Rand, values []sqltype.Value) scan.Restriction {
	restriction := scan.Restriction{Null: random.IntN(4) == 0}
	for range random.IntN(4) {
		r := scan.Range{Low: values[random.IntN(len(values))], High: values[random.IntN(len(values))]}
		if random.IntN(2) == 0 {
			r.High = r.Low
		} else {
			r.ExcludesLow, r.ExcludesHigh = random.IntN(2) == 0, random.IntN(2) == 0
		}
		restriction.Ranges = append(restriction.Ranges, r)
	}
	return restriction
}

func (s shop) edges(t *testing.T) {
	for definition, literals := range edges {
		s.Exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v "+definition+", KEY (v))",
			"INSERT INTO t (v) VALUES (NULL), ("+strings.Join(literals, "), (")+")")
		table, random := s.table(t, "t"), rand.New(rand.NewPCG(1, 2))
		allIDs, values := fetch(t, table, func() {})
		typ := table.Columns()[1].Type
		for range 40 {
			restriction := randomRestriction(random, values)
			ids, _ := fetch(t, table, func() {}, restriction)
			for i, v := range values {
				if meets(typ.Order(), v, restriction) && !slices.Contains(ids, allIDs[i]) {
					t.Errorf("%s: %q is left out by %v", definition, typ.Format(v, nil), table.columns[1].choices(restriction).clause())
				}
			}
		}
	}
}

func (s shop) manyKeys(t *testing.T) {
	const rows, keys = 10_000, 60_000
	s.Exec(t, "CREATE TABLE wide (id INT PRIMARY KEY, name VARCHAR(20), KEY (name))",
		"INSERT INTO wide SELECT id, CONCAT('k', id * 10) FROM (SELECT a.n * 1000 + b.n * 100 + c.n * 10 + d.n AS id FROM digits a, digits b, digits c, digits d) x",
		"INSERT INTO wide VALUES (-1, NULL)")
	table := s.table(t, "wide")
	if outline, err := table.Outline(t.Context(), scan.Request{}); err != nil || outline.Rows < rows/2 || outline.Rows > 2*rows || !outline.Remote || outline.Repeatable {
		t.Errorf("got %+v, %v", outline, err)
	}
	// Each key comes twice, and the two spellings lie far apart.
	restriction := scan.Restriction{Null: true}
	for _, spelling := range []string{"k%d", "K%d"} {
		for key := range keys {
			v := sqltype.TextValue(fmt.Sprintf(spelling, key))
			restriction.Ranges = append(restriction.Ranges, scan.Range{Low: v, High: v})
		}
	}
	// A row that has been fetched gets a key that is yet to be sent.
	ids, _ := fetch(t, table, func() { s.Exec(t, "UPDATE wide SET name = 'k59999' WHERE id = 0") }, restriction)
	slices.Sort(ids)
	if distinct := len(slices.Compact(slices.Clone(ids))); len(ids) != keys/10+1 || distinct != len(ids) {
		t.Errorf("got %d rows, %d of them distinct", len(ids), distinct)
	}
}
