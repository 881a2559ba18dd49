package decoder_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
)

// rowsEvents describes the rows events of one table that a cursor stops at, and counts its stops at other tables.
func rowsEvents(t *testing.T, snapshot *decoder.Snapshot, table decoder.TableName, focus bool) (own []string, others int) {
	t.Helper()
	c := snapshot.NewCursor(decoder.Needs{RowIndex: true, Query: true})
	defer c.Close()
	if focus {
		c.Focus(table)
	}
	for _, chunk := range snapshot.Chunks() {
		for c.Reset(chunk); c.NextRows(); {
			if c.Stream.Name() != table {
				others++
				continue
			}
			query, err := c.Query()
			s := c.Stream
			own = append(own, fmt.Sprint(c.Event().Offset, c.RowBase(), c.Status(), c.TransactionID(), s.Kind, s.Flags, s.Partition, query, err))
		}
		if err := c.Err(); err != nil {
			t.Fatal(err)
		}
	}
	return own, others
}

func TestACursorWithAFocusGivesTheSameRowsOfItsTable(t *testing.T) {
	const data = "../tables/testdata/"
	spared := 0
	for _, source := range []string{
		"../examples/shop", data + "cascades-9.6", data + "indirect", data + "outcomes-8.4", data + "outcomes-mariadb", data + "small",
	} {
		logs, err := decoder.Open(t.Context(), decoder.Options{Sources: []string{source}, Source: decoder.SourceOptions{CacheDir: t.TempDir()}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = logs.Close() })
		snapshot, err := logs.Snapshot(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[decoder.TableName]bool{}
		for _, stream := range snapshot.Streams() {
			table := stream.Name()
			if seen[table] {
				continue
			}
			seen[table] = true
			want, all := rowsEvents(t, snapshot, table, false)
			got, left := rowsEvents(t, snapshot, table, true)
			if spared += all - left; !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %q, want %q", source, table, got, want)
			}
		}
	}
	if spared == 0 {
		t.Error("no event was passed over")
	}
}
