package exec_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Under a large LIMIT, workers decode rows before they know whether those are wanted.
func TestALargeLimitGivesItsRowsInOrderAndIgnoresLaterFailures(t *testing.T) {
	batch := vector.BatchRows
	tables := generated(200*batch, 7, func(int) {})
	log, intact, damaged := tables[0], tables[0].Row, 150*batch+1
	log.Row = func(i int) ([]sqltype.Value, error) {
		if i == damaged {
			return nil, errors.New("a damaged row")
		}
		return intact(i)
	}
	// The second size is more than a worker decodes ahead.
	for _, log.PartRows = range []int{3*batch + 1, 80 * batch} {
		host := tables.host(t, 0)
		for _, offset := range []int{0, 10*batch + 3} {
			for _, end := range []int{100*batch + 5, damaged, damaged + 1} {
				// The second column overflows in the rows from end on.
				query := fmt.Sprintf("SELECT id, id + %d FROM log LIMIT %d, %d", 1<<63-1-(end-1), offset, end-offset)
				got, err := run(t.Context(), host, query)
				if (err != nil) != (end > damaged) || len(got.rows) != min(end, damaged)-offset {
					t.Fatalf("%s: got %d rows and %v", query, len(got.rows), err)
				}
				for i, row := range got.rows {
					if row[0] != strconv.Itoa(offset+i) {
						t.Fatalf("%s: row %d is %s", query, i, row[0])
					}
				}
			}
		}
	}
}
