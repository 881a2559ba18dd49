package operator_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

// The recorded queries have every operator, over each other. A connection that is dropped fails
// with a wrapped io.EOF, which must not pass for the end of the rows.
func TestAReadErrorFailsEveryQueryThatMeetsIt(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	var queries []string
	for _, path := range paths {
		for _, c := range readCases(t, path) {
			if !strings.HasPrefix(c.query, "--") && c.answer != refused {
				queries = append(queries, c.query)
			}
		}
	}
	tables := sample(t)
	host := tables.host(t, 0)
	met := 0
	for _, table := range tables {
		table.failure = fmt.Errorf("reading %s: %w", table.name, io.EOF)
		for _, table.failsAt = range []int{0, table.count / 2, table.count} {
			for _, query := range queries {
				if !strings.Contains(query, table.name) {
					continue
				}
				table.use.failed = false
				if _, err := run(t.Context(), host, query); table.use.failed {
					if met++; !errors.Is(err, table.failure) {
						t.Errorf("%s: after an error at row %d of %s, got %v", query, table.failsAt, table.name, err)
					}
				}
			}
		}
		table.failure = nil
	}
	if met < len(queries) {
		t.Errorf("only %d runs of %d queries met the error", met, len(queries))
	}
}
