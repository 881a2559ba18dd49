package main

import (
	"strings"
	"testing"
)

// The answers follow from ../employees/record.sql.
func TestAStockEngineQueriesTheLogs(t *testing.T) {
	t.Setenv("BINLOGSQL_CACHE_DIR", t.TempDir())
	for query, want := range map[string]string{
		"SELECT partition_name, COUNT(*) FROM changes GROUP BY 1 ORDER BY 1":                                           "p0\t1\np1\t2\np2\t1\n",
		"SELECT row_before, row_before->>'$.store_id' FROM changes WHERE type = 'UPDATE'":                              "{\"id\": 4, \"store_id\": 12}\t12\n",
		"SELECT i.type, u.old_id FROM hr.employees i JOIN hr.employees u ON u.old_id = i.new_id AND i.type = 'INSERT'": "INSERT\t4\n",
		"SELECT type FROM changes LIMIT 1":                                                                             "INSERT\n",
	} {
		var out strings.Builder
		if err := run(t.Context(), &out, query, []string{"../employees"}); err != nil || out.String() != want {
			t.Errorf("%s: got %q, %v, want %q", query, &out, err, want)
		}
	}
}
