package exec_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// The answers of such queries are checked elsewhere. These are the plans that keep them from being slow.
func TestPlansSpareWhatTheyCan(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/shop")
	for _, c := range []struct{ query, has, lacks string }{
		{"SELECT * FROM changes ORDER BY file, position, row_index", "Scan changes", "Sort|backwards"},
		{"SELECT * FROM shop.orders WHERE new_id > 5 ORDER BY file DESC, position DESC LIMIT 20", "backwards", "Sort"},
		{"SELECT * FROM changes ORDER BY position DESC LIMIT 20", "Sort.*only the first 20", "backwards"}, // There are several files.
		{"SELECT 1 FROM shop.orders a JOIN shop.orders b ON a.old_id = b.new_id OR a.new_id = b.old_id", "hashes each of", "tests"},
		{"SELECT 1 FROM shop.orders a LEFT JOIN shop.orders b ON b.new_id IN (a.old_id, a.new_id)", "hashes each of", "tests"},
		{"SELECT 1 FROM transactions t JOIN changes c ON c.position BETWEEN t.position AND t.position + t.size", "searches .* AND ", "tests"},
		{"SELECT 1 FROM changes a JOIN changes b USING (position) WHERE a.type = 'DELETE'", `└─ Scan changes.*'DELETE'`, ""},
		{"SELECT 1 FROM changes a JOIN changes b USING (position) WHERE b.type = 'DELETE'", `└─ Scan changes.*'DELETE'`, ""},
		{"SELECT (SELECT COUNT(*) FROM changes b WHERE b.size = a.size) FROM changes a", "Left join: hashes", "Shared"},
		{"SELECT 1 FROM changes a WHERE position > (SELECT AVG(position) FROM changes b WHERE b.size = a.size)", "hashes .*; tests", "searches"},
		{"SELECT (SELECT MIN(b.position) FROM transactions b WHERE b.position > a.position) FROM transactions a", "Window", "searches"},
		{"SELECT (SELECT gtid FROM transactions b WHERE b.size < a.size ORDER BY b.size DESC LIMIT 1) FROM transactions a", "Window: min", "searches"},
		{"SELECT * FROM (SELECT size, ROW_NUMBER() OVER (PARTITION BY primary_key ORDER BY position DESC) n FROM changes) t WHERE n = 1", "the first row by", "Window"},
		{"SELECT COUNT(*) OVER (), c.* FROM changes c LIMIT 10", "tallies", "Window"},
		{"SELECT ROW_NUMBER() OVER (), row_after FROM changes LIMIT 10", `(?s)Window.*Limit: 10`, ""},
		{"SELECT COUNT(*) FROM changes c JOIN files f USING (file) GROUP BY c.type WITH ROLLUP", "tallies", ""},
		{"SELECT 1 FROM (SELECT row_after AS image FROM changes) a WHERE EXISTS (SELECT 1 FROM changes b WHERE b.size > a.image->>'$.id')", `\$\.id`, `row_after[,;]`},
	} {
		plan := enginetest.Text(enginetest.Query(t, e, "EXPLAIN "+c.query).Rows)
		if !regexp.MustCompile(c.has).MatchString(plan) || c.lacks != "" && regexp.MustCompile(c.lacks).MatchString(plan) {
			t.Errorf("%s\nshould have %q and lack %q:\n%s", c.query, c.has, c.lacks, plan)
		}
	}
}

func TestLogOrderIsThatOfASort(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/shop")
	for _, direction := range []string{"", " DESC"} {
		query := "SELECT file, position, row_index, row_after FROM changes ORDER BY " + strings.Join([]string{"file", "position", "row_index", ""}, direction+", ")
		// A last key that the table is not ordered by forces a sort, and changes nothing.
		sorted := enginetest.Query(t, e, query+"size").Rows
		enginetest.Expect(t, e, strings.TrimSuffix(query, ", "), enginetest.Text(sorted))
		enginetest.Expect(t, e, strings.TrimSuffix(query, ", ")+" LIMIT 30 OFFSET 700", enginetest.Text(sorted[700:730]))
	}
}

// The pairs are those of a UNION of one join for each branch.
func TestJoinOnOrThatDoesNotFitGivesEachPairOnce(t *testing.T) {
	tables := generated(6000, 3000, func(int) {})
	const from = "SELECT a.id, b.id FROM log a JOIN log b ON "
	want, err := run(t.Context(), tables.host(t, 1<<30), from+"a.id = b.shuffled UNION "+from+"a.k = b.k AND a.id <= b.id UNION "+from+"NULLIF(a.k, 7) = b.id")
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(want.rows, slices.Compare)
	for _, memory := range []int64{1 << 30, 64 << 10} {
		got, err := run(t.Context(), tables.host(t, memory), from+"a.id = b.shuffled OR a.k = b.k AND a.id <= b.id OR NULLIF(a.k, 7) = b.id")
		if slices.SortFunc(got.rows, slices.Compare); err != nil || !slices.EqualFunc(got.rows, want.rows, slices.Equal) {
			t.Errorf("with %d bytes: %d pairs, %v; want %d", memory, len(got.rows), err, len(want.rows))
		}
	}
}
