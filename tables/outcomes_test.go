package tables_test

import (
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func TestChangesHoldOnlyWhatTheServerKept(t *testing.T) {
	// Which of the undone rows reach the log depends on the server; its mysqlbinlog shows these.
	for folder, undone := range map[string]string{
		"outcomes-8.4": "5", "outcomes-5.7": "4,5", "outcomes-mariadb": "2,20,21,4,5",
	} {
		t.Run(folder, func(t *testing.T) {
			e := enginetest.Logs(t, "testdata/"+folder)
			enginetest.Expect(t, e, "SELECT GROUP_CONCAT(new_id) FROM d.t", "1,3,6,7,9,11")
			enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE table_name = 't'", "6")
			enginetest.Expect(t, e, "SELECT inserts, transactions FROM table_stats WHERE table_name = 't'", "6 | 5")
			enginetest.Expect(t, e, `SELECT SUM(inserts) FROM transactions WHERE status = 'committed' AND tables->>'$[0]' = 'd.t'`, "6")
			enginetest.Expect(t, e, "SELECT status, GROUP_CONCAT(row_after->>'$.id'), MAX(commit_time IS NULL) FROM uncommitted_changes GROUP BY 1",
				"ROLLED_BACK | "+undone+" | 1\nPREPARED | 10 | 1")
		})
	}
}

func TestAnXATransactionCommitsWhenItsCommitDoes(t *testing.T) {
	e := enginetest.Logs(t, "testdata/outcomes-8.4")
	enginetest.Expect(t, e, "SELECT GROUP_CONCAT(new_id ORDER BY commit_time, new_id) FROM d.t", "1,3,6,9,7,11")

	from := enginetest.Query(t, e, "SELECT commit_time FROM d.t WHERE new_id = 9").Rows[0][0]
	later := enginetest.Open(t, engine.Options{Sources: []string{"testdata/outcomes-8.4"}, From: from})
	enginetest.Expect(t, later, "SELECT GROUP_CONCAT(new_id) FROM d.t", "7,9,11")
}

func TestAnXATransactionSplitFromItsOutcomeIsSaidToBe(t *testing.T) {
	first := enginetest.Logs(t, "testdata/outcomes-8.4/binlog.000001")
	enginetest.Expect(t, first, "SELECT row_after->>'$.id' FROM uncommitted_changes WHERE status = 'PREPARED'", "7")

	second := enginetest.Logs(t, "testdata/outcomes-8.4/binlog.000002")
	expectWarnings(t, second, "SELECT COUNT(*) FROM changes", "XA COMMIT at binlog.000002")
}

func TestATaggedGTIDKeepsAllItsDigits(t *testing.T) {
	const id = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee:my_tag:4611686018427387905"
	e := enginetest.Logs(t, "testdata/small")
	enginetest.Expect(t, e, "SELECT gtid FROM changes WHERE type = 'delete'", id)
	enginetest.Expect(t, e, "SELECT old_id FROM d.t WHERE gtid = '"+id+"'", "2")
}

func TestATwoPhaseAlterCountsOnce(t *testing.T) {
	e := enginetest.Logs(t, "testdata/indirect")
	enginetest.Expect(t, e, "SELECT new_id, new_a, new_b FROM d.swapped", "2 | 111 | 222")
	enginetest.Expect(t, e, "SELECT COUNT(*) FROM statements WHERE query LIKE '%CHANGE a b%'", "1")
}

func TestSavepointNamesIgnoreCaseAndAccents(t *testing.T) {
	enginetest.Expect(t, enginetest.Logs(t, "testdata/indirect"), "SELECT GROUP_CONCAT(new_id) FROM d.saved", "3,6")
}

func TestAllRowsOfATransactionHaveOneThread(t *testing.T) {
	e := enginetest.Logs(t, "testdata/indirect")
	enginetest.Expect(t, e, "SELECT thread_id, COUNT(*) FROM d.saved GROUP BY 1", "NULL | 2")
}
