package row_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// BenchmarkRows reads a sample of the log named by BINLOGSQL_BENCH_LOG. The sample is
// small enough to stay in the processor's cache, as a scan's buffer does.
func BenchmarkRows(b *testing.B) {
	all := readLog(b, cmp.Or(os.Getenv("BINLOGSQL_BENCH_LOG"), "testdata/mysql/binlog.000001"))
	var events []logged
	for i := 0; i < len(all); i += len(all)/101 + 1 {
		events = append(events, all[i])
	}
	images := 0
	eachChange(b, events, func(e *row.Event, _ *row.Change) { images += 1 + int(e.Kind&row.Update) })

	var e row.Event
	var change row.Change
	var text []byte
	run := func(name string, read func(*row.Table)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for i := range events {
					_ = e.Parse(events[i].eventType, events[i].body)
					read(events[i].table)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*images), "ns/image")
		})
	}
	run("Parse", func(*row.Table) {})
	run("Count", func(t *row.Table) { _, _, _ = e.Count(t) })
	run("Cell", func(t *row.Table) {
		for change.Reset(&e, t); change.Next(); {
			change.After.Cell(2)
		}
	})
	run("JSON", func(t *row.Table) {
		for change.Reset(&e, t); change.Next(); {
			text, _ = change.Before.AppendJSON(text[:0], nil)
			text, _ = change.After.AppendJSON(text, nil)
		}
	})
}
