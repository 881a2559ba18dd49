package row_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/row"
)

func recorded(t testing.TB, name string) []logged {
	return readLog(t, "testdata/"+name+"/binlog.000001")
}

func TestRecordedRowsReadAsSelectPrintedThem(t *testing.T) {
	for _, name := range []string{"mysql", "mariadb"} {
		var got []string
		eachChange(t, recorded(t, name), func(_ *row.Event, change *row.Change) {
			if !change.After.Exists() {
				return
			}
			var names, texts []string
			for i, column := range change.After.Table().Columns {
				text, err := []byte("NULL"), error(nil)
				if cell, state := change.After.Cell(i); state == row.Present {
					text, err = column.AppendText(nil, cell, nil)
				}
				check(t, err)
				names, texts = append(names, column.Name), append(texts, string(text))
			}
			got = append(got, strings.Join(names, "\t"), strings.Join(texts, "\t"))
		})
		want, err := os.ReadFile("testdata/" + name + ".txt")
		check(t, err)
		expectLines(t, got, strings.Split(strings.TrimSuffix(string(want), "\n"), "\n")...)
	}
}

func TestEarlyMySQLHasNoSignForYear(t *testing.T) {
	var got []string
	eachChange(t, recorded(t, "early"), func(_ *row.Event, change *row.Change) { got = append(got, imageJSON(t, &change.After)) })
	expectLines(t, got, `{"col_1": 2000, "col_2": 4000000000, "col_3": -1}`)
}

func TestKeyWithAPrefixKeepsItsOrder(t *testing.T) {
	table := recorded(t, "mysql")[0].table
	if want := []int{table.Index("CODE"), table.Index("id")}; !slices.Equal(table.PrimaryKey, want) || table.Index("none") != -1 {
		t.Errorf("got key %v, want %v", table.PrimaryKey, want)
	}
}

func TestCloneOutlivesTheEvent(t *testing.T) {
	events := recorded(t, "mysql")
	clones := map[*row.Image]string{}
	eachChange(t, events, func(_ *row.Event, change *row.Change) { clones[change.After.Clone()] = imageJSON(t, &change.After) })
	for _, e := range events {
		clear(e.body)
	}
	for clone, want := range clones {
		expectLines(t, []string{imageJSON(t, clone)}, want)
	}
}

func TestReadingRowsDoesNotAllocate(t *testing.T) {
	l := recorded(t, "mysql")[1]
	var e row.Event
	var change row.Change
	var text []byte
	allocations := testing.AllocsPerRun(10, func() {
		check(t, e.Parse(l.eventType, l.body))
		_, _, err := e.Count(l.table)
		for change.Reset(&e, l.table); err == nil && change.Next(); {
			text, err = change.Before.AppendJSON(text[:0], nil)
		}
		check(t, err)
	})
	if allocations > 0 || len(text) == 0 {
		t.Errorf("%v allocations for %s", allocations, text)
	}
}

func TestCutRowIsAnError(t *testing.T) {
	for _, l := range append(recorded(t, "mysql"), recorded(t, "mariadb")...) {
		for end := range l.body {
			var e row.Event
			if e.Parse(l.eventType, l.body[:end:end]) != nil {
				continue
			}
			if rows, _, err := e.Count(l.table); err == nil && rows > 0 {
				t.Errorf("type %d cut at %d of %d: %d rows", l.eventType, end, len(l.body), rows)
			}
		}
	}
}

func TestPartitionFollowsOtherExtraData(t *testing.T) {
	var e row.Event
	ndbThenPartition := []byte{0, 3, 0, 0xAA, 1, 0x2C, 0x01, 7, 0}
	check(t, e.Parse(31, slices.Concat([]byte{9, 0, 0, 0, 0, 0, 1, 0, 11, 0}, ndbThenPartition, []byte{1, 1, 1})))
	if e.TableID != 9 || !e.EndsStatement || e.Partition != 300 || e.Source != 7 {
		t.Errorf("got %+v", e)
	}
}

// FuzzRows holds that no table map and event panic, that Count, Next and a Batch agree, and
// that whatever prints is JSON.
func FuzzRows(f *testing.F) {
	for _, l := range append(recorded(f, "mysql"), recorded(f, "mariadb")...) {
		f.Add(l.tableMap, byte(l.dialect), l.eventType, l.body)
	}
	f.Fuzz(func(t *testing.T, tableMap []byte, dialect, eventType byte, body []byte) {
		table, err := row.ParseTableMap(tableMap, row.Dialect(dialect))
		var e row.Event
		if err != nil || e.Parse(eventType, body) != nil {
			return
		}
		rows, _, countErr := e.Count(table)
		var change row.Change
		for change.Reset(&e, table); change.Next(); rows-- {
			for _, image := range []*row.Image{&change.Before, &change.After} {
				if text, err := image.AppendJSON(nil, nil); err == nil && (!json.Valid(text) || !utf8.Valid(text)) {
					t.Fatalf("not JSON: %q", text)
				}
				uncertain(image)
			}
			_, _ = change.AppendPrimaryKey(change.AppendChangedColumns(nil), nil)
		}
		if change.Err() == nil && (countErr != nil || rows != 0) {
			t.Fatalf("Next read every row, but Count is %d above it: %v", rows, countErr)
		}
		if change.Err() == nil {
			checkBatches(t, []logged{{eventType: eventType, body: body, table: table}})
		}
	})
}
