package schema_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// roller is a RANGE table with one partition for each period, named p0, p1 and so on.
type roller struct {
	name, column, method string
	// start is a period's first value, and bound wraps it for VALUES LESS THAN.
	start func(period int) string
	bound string
	// catchAll gives it a last partition, which is reorganized to add one.
	catchAll bool
}

func rollers() (all []roller) {
	first := time.Date(2024, time.March, 4, 0, 0, 0, 0, time.UTC)
	day := func(n int) string { return first.AddDate(0, 0, n).Format("'2006-01-02'") }
	year := func(n int) string { return first.AddDate(n, -2, -3).Format("'2006-01-02'") }
	for _, r := range []roller{
		{name: "to_days", column: "DATETIME", method: "RANGE (TO_DAYS(k))", start: day, bound: "TO_DAYS(%s)"},
		{name: "years", column: "DATE", method: "RANGE (YEAR(k))", start: year, bound: "YEAR(%s)"},
		{name: "unix", column: "TIMESTAMP", method: "RANGE (UNIX_TIMESTAMP(k))", start: day, bound: "UNIX_TIMESTAMP(%s)"},
		{name: "columns", column: "DATE", method: "RANGE COLUMNS (k)", start: day, bound: "%s"},
		{name: "plain", column: "BIGINT", method: "RANGE (k)", start: func(n int) string { return fmt.Sprint(n * 1000) }, bound: "%s"},
	} {
		add, reorganize := r, r
		add.name += "_add"
		reorganize.name, reorganize.catchAll = r.name+"_reorganize", true
		all = append(all, add, reorganize)
	}
	return all
}

func (r roller) partition(period int) string {
	return fmt.Sprintf("PARTITION p%d VALUES LESS THAN (%s)", period, fmt.Sprintf(r.bound, r.start(period+1)))
}

func (r roller) list(from, to int) string {
	var parts []string
	for period := from; period <= to; period++ {
		parts = append(parts, r.partition(period))
	}
	if r.catchAll {
		parts = append(parts, "PARTITION future VALUES LESS THAN (MAXVALUE)")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (r roller) extend(period int) string {
	if r.catchAll {
		return "ALTER TABLE " + r.name + " REORGANIZE PARTITION future INTO " + r.list(period, period)
	}
	return "ALTER TABLE " + r.name + " ADD PARTITION " + r.list(period, period)
}

// In period n the tables hold periods n-2 to n+1, and rows are written to n-1 and n.
// The file of index i has period i+1; the CREATE is in the first.
func testRollingRange(t *testing.T, server *mysqltest.Server) {
	const lastPeriod = 8
	r := record(t, server, "rolling")
	r.Exec(t, "SET time_zone = '+09:00'")
	t.Cleanup(func() { r.Exec(t, "SET time_zone = DEFAULT") })
	each := func(statement func(roller) string) (all []string) {
		for _, table := range rollers() {
			all = append(all, statement(table))
		}
		return all
	}
	r.mustDefine(each(func(table roller) string {
		return fmt.Sprintf("CREATE TABLE %s (id INT, k %s NOT NULL) PARTITION BY %s %s", table.name, table.column, table.method, table.list(0, 3))
	})...)
	dumps := map[int]string{}
	for period := 2; period <= lastPeriod; period++ {
		r.rotate()
		if period > 2 {
			r.mustDefine(each(func(table roller) string {
				return fmt.Sprintf("ALTER TABLE %s DROP PARTITION p%d", table.name, period-3)
			})...)
			r.mustDefine(each(func(table roller) string { return table.extend(period + 1) })...)
		}
		r.Exec(t, each(func(table roller) string {
			return fmt.Sprintf("INSERT INTO %s VALUES (1, %s), (2, %s)", table.name, table.start(period-1), table.start(period))
		})...)
		dumps[period] = r.dump()
	}
	periods := func(from, to int) []string { return r.files[from-1 : to] }

	t.Run("PartitionsWhoseBoundsAreGivenHaveNames", func(t *testing.T) {
		for from := 2; from <= lastPeriod; from++ {
			got := r.read(t, decoder.Options{Sources: periods(from, lastPeriod), Schema: dumps[lastPeriod]})
			if got.namedColumns != got.events || got.namedPartitions == 0 {
				t.Errorf("from period %d: %d of %d events have column names, %d partition names", from, got.namedColumns, got.events, got.namedPartitions)
			}
			// The logs define the periods after their first, and the dump has the last four.
			for name := range got.unnamed {
				var table string
				var period int
				if _, err := fmt.Sscanf(name, "%s p%d/", &table, &period); err != nil || period > max(from, 3) || period >= lastPeriod-2 {
					t.Errorf("from period %d: %s has no name: %v", from, name, got.warnings)
				}
			}
			for name, keys := range got.named {
				if len(keys) != 1 {
					t.Errorf("from period %d: %s has %d keys", from, name, len(keys))
				}
			}
		}
	})
	t.Run("ADumpNewerThanTheLogsIsCaught", func(t *testing.T) {
		for _, window := range [][2]int{{2, 2}, {2, 5}, {4, 7}, {7, 7}} {
			for taken := window[1] + 1; taken <= lastPeriod; taken++ {
				got := r.read(t, decoder.Options{Sources: periods(window[0], window[1]), Schema: dumps[taken]})
				if got.namedColumns != got.events {
					t.Errorf("periods %v, dump of %d: the partitions cost column names: %v", window, taken, got.warnings)
				}
				if n := len(got.warnings); n != len(rollers())+1 {
					t.Errorf("periods %v, dump of %d: %d warnings, not one for each table and one for the dump: %v", window, taken, n, slices.Collect(maps.Keys(got.warnings)))
				}
			}
		}
	})
	t.Run("ADumpOlderThanTheLogsGivesNoWrongName", func(t *testing.T) {
		r.read(t, decoder.Options{Sources: periods(2, lastPeriod), Schema: dumps[5]})
		r.read(t, decoder.Options{Sources: periods(2, lastPeriod), SchemaBefore: dumps[5]})
		r.read(t, decoder.Options{Sources: periods(6, lastPeriod), SchemaBefore: dumps[2]})
	})
	t.Run("ADumpWithAPositionHoldsFromThere", func(t *testing.T) {
		placed := r.dump("--source-data=2")
		r.mustDefine("ALTER TABLE plain_add RENAME COLUMN id TO serial", "ALTER TABLE plain_add DROP PARTITION p6")
		r.Exec(t, "INSERT INTO plain_add VALUES (3, 8500)")
		got := r.read(t, decoder.Options{Sources: periods(lastPeriod, lastPeriod), Schema: placed})
		if got.requireAll(t); len(got.warnings) > 0 {
			t.Errorf("warnings: %v", got.warnings)
		}
	})
}

// The first partition holds everything below its bound, so rows far below it say nothing alone.
func testArchivePartition(t *testing.T, server *mysqltest.Server) {
	r := record(t, server, "archive")
	r.mustDefine(`CREATE TABLE t (k INT) PARTITION BY RANGE (k) (PARTITION p_old VALUES LESS THAN (2020),
		PARTITION p2020 VALUES LESS THAN (2021), PARTITION p2021 VALUES LESS THAN (2022))`)
	r.rotate()
	r.Exec(t, "INSERT INTO t VALUES (1999), (2005)")
	logs, right := []string{r.files[1]}, r.dump()
	r.rotate()
	r.mustDefine("ALTER TABLE t DROP PARTITION p_old")

	r.read(t, decoder.Options{Sources: logs, Schema: right}).requireAll(t)
	if late := r.read(t, decoder.Options{Sources: logs, Schema: r.dump("--source-data=2")}); late.namedPartitions > 0 {
		t.Errorf("a dump from past these logs names %v", late.named)
	}
}
