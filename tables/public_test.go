package tables_test

import (
	"path/filepath"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// The logs are test-data/binlogs of github.com/blackbeam/rust_mysql_common (MIT),
// in a folder public-binlogs within one beside the checkout. The counts are mysqlbinlog's.
func TestLogsThatOthersRecordedHaveTheirCounts(t *testing.T) {
	folders, _ := filepath.Glob("../../*/public-binlogs")
	if len(folders) == 0 {
		t.Skip("the public logs are not beside the checkout")
	}
	for name, want := range map[string]int{
		"binlog-invisible-columns.000001": 3, "binlog_transaction_with_GTID_TAG.000001": 1, "json-opaque.binlog": 8,
		"json.binlog.000001": 18, "mariadb-bin.000001": 2, "minimal_row_metadata.000001": 1, "mysql-enum-string-set.000001": 3,
		"mysql_type_bit.000001": 1, "time_issue.000001": 1, "transaction_compression.000001": 1, "vector.binlog": 10,
	} {
		e := enginetest.Logs(t, filepath.Join(folders[0], name))
		if got := len(enginetest.Query(t, e, "SELECT * FROM changes").Rows); got != want {
			t.Errorf("%s: %d changes, want %d", name, got, want)
		}
	}
}
