package exec_test

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var mayStopEarly = regexp.MustCompile(`LIMIT|EXISTS`)

// The recorded queries have every operator, over each other. A connection that is dropped fails
// with a wrapped io.EOF, which must not pass for the end of the rows.
func TestAReadErrorFailsEveryQueryThatMeetsIt(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	var cases []testCase
	for _, path := range paths {
		for _, c := range readCases(t, path) {
			if !strings.HasPrefix(c.query, "--") && c.answer != refused {
				cases = append(cases, c)
			}
		}
	}
	tables := sample(t)
	host := tables.host(t, 0)
	met := 0
	for _, table := range tables {
		failure, intact := fmt.Errorf("reading %s: %w", table.Name(), io.EOF), table.Row
		for _, failsAt := range []int{0, table.Count / 2, table.Count} {
			var failed atomic.Bool
			table.Row = func(i int) ([]sqltype.Value, error) {
				if i == failsAt {
					failed.Store(true)
					return nil, failure
				}
				return intact(i)
			}
			for _, c := range cases {
				if !strings.Contains(c.query, table.Name()) {
					continue
				}
				failed.Store(false)
				got, err := run(t.Context(), host, c.query)
				switch {
				case !failed.Load():
				case err != nil && strings.Contains(err.Error(), failure.Error()):
					met++
				// Workers read ahead, so a query that needs only some of the rows may have had them.
				case !mayStopEarly.MatchString(c.query) || ourAnswer(c.query, got, err) != c.answer:
					t.Errorf("%s: after an error at row %d of %s, got %v", c.query, failsAt, table.Name(), err)
				}
			}
		}
		table.Row = intact
	}
	if met < len(cases) {
		t.Errorf("only %d runs of %d queries met the error", met, len(cases))
	}
}
