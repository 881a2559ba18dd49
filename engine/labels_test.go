package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const labelledLogs = "../tables/testdata/labels"

// afterModify reads the second log alone, with the table as the server printed it at the end.
func afterModify(t *testing.T) engine.Options {
	dump := filepath.Join(t.TempDir(), "schema.sql")
	text := "CHANGE MASTER TO MASTER_LOG_FILE = 'binlog.000002', MASTER_LOG_POS = 1256; USE s;" +
		"CREATE TABLE t (id int NOT NULL, status enum('new','paid','void') NOT NULL, flag enum('0','1') DEFAULT NULL COMMENT 'x'," +
		" tags set('','a') DEFAULT NULL, PRIMARY KEY (id, status)) DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;"
	if err := os.WriteFile(dump, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return engine.Options{Sources: []string{labelledLogs + "/binlog.000002"}, Schema: dump}
}

func TestALabelShownAsItsNumberWarnsTheQueriesThatReadIt(t *testing.T) {
	options := afterModify(t)
	lenient := enginetest.Open(t, options)
	options.Strict = true
	strict := enginetest.Open(t, options)
	const ours = " WHERE table_name = 't'"
	for query, column := range map[string]string{
		"SELECT COUNT(*) FROM s.t WHERE new_status = 'paid'":                 "status",
		"SELECT new_flag, COUNT(*) FROM s.t GROUP BY 1":                      "flag",
		"SELECT COUNT(DISTINCT new_flag) FROM s.t":                           "flag",
		"SELECT row_after FROM changes" + ours:                               "status",
		"SELECT row_after->>'$.flag' FROM changes" + ours:                    "flag",
		"SELECT SUM(row_after->'$.flag') FROM changes" + ours:                "flag",
		"SELECT primary_key FROM changes" + ours:                             "status",
		"SELECT undo_sql FROM changes_sql" + ours:                            "status",
		"SELECT redo_sql FROM changes_sql" + ours:                            "status",
		"SELECT new_flag FROM net_changes('s.t', NULL, 'binlog.000002:500')": "status",
		"SELECT new_id, new_tags FROM s.t":                                   "",
		"SELECT new_status FROM s.t WHERE new_id = 2":                        "",
		"SELECT row_after->'$.id', changed_columns FROM changes" + ours:      "",
	} {
		warnings := strings.Join(enginetest.Query(t, lenient, query).Warnings, "\n")
		_, err := enginetest.Try(t.Context(), strict, query)
		if column == "" && (warnings != "" || err != nil) {
			t.Errorf("%s: %s: %v", query, warnings, err)
		}
		want := "s.t: labels of the column " + column + " are unknown"
		if column != "" && (!strings.Contains(warnings, want) || !strings.Contains(warnings, "--schema-before") || !strings.Contains(fmt.Sprint(err), want)) {
			t.Errorf("%s: got %q, and when strict %v", query, warnings, err)
		}
	}
	_, err := strict.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), Where: "table_name = 't'"})
	if !strings.Contains(fmt.Sprint(err), "labels of the column status") {
		t.Errorf("export: %v", err)
	}
}

func TestKnownLabelsReadAsOnTheServer(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{labelledLogs}, Strict: true})
	enginetest.Expect(t, e, "SELECT new_id, new_status, new_flag, new_tags FROM s.t", "1 | paid | 0 | a\n2 | paid | 1 | a")
	enginetest.Expect(t, e, "SELECT row_after->>'$.tags' FROM changes WHERE table_name = 't'", "a\na")
	_, err := enginetest.Try(t.Context(), e, "SELECT row_after FROM changes WHERE table_name = 'stale'")
	if !strings.Contains(fmt.Sprint(err), "more labels than its definition") {
		t.Errorf("a number beyond the labels: %v", err)
	}
}
