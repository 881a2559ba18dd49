package follow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const recorded = "../export/testdata/logs"

// firstStep follows from a checkpoint with this text, and gives the first column of the first step.
func firstStep(t *testing.T, checkpoint string, source string) (values string, _ error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "place")
	if err := os.WriteFile(path, []byte(checkpoint), 0o600); err != nil {
		t.Fatal(err)
	}
	err := enginetest.Logs(t, source).Follow(t.Context(), engine.FollowOptions{Query: "SELECT new_id FROM d.t", Checkpoint: path, Rows: func(rows *engine.Rows) error {
		for rows.Next() {
			text, _ := rows.AppendText(nil, 0)
			values += string(text) + " "
		}
		return context.Canceled
	}})
	if kept, _ := os.ReadFile(path); string(kept) != checkpoint {
		t.Error("the place moved past rows that were not taken")
	}
	if errors.Is(err, context.Canceled) {
		return values, nil
	}
	return values, err
}

// The sample was made from the first log alone, where id 7 is prepared and not yet committed.
func TestACheckpointOfVersion1IsContinued(t *testing.T) {
	sample, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := firstStep(t, string(sample), recorded); got != "7 9 11 " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := firstStep(t, string(sample), recorded+"/binlog.000002"); err == nil || !strings.Contains(err.Error(), "purged before they were read") {
		t.Errorf("without the prepared rows: %v", err)
	}
	// Without that transaction, the second log is enough, and the names come from the checkpoint.
	settled := strings.Replace(string(sample), `"prepared"`, `"unknown"`, 1)
	if got, err := firstStep(t, settled, recorded+"/binlog.000002"); got != "9 11 " || err != nil {
		t.Errorf("from the second log alone: got %q, %v", got, err)
	}
}

func TestWhatIsNoCheckpointIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"some notes": "no checkpoint",
		`{"version": 1, "checkpoint": [{"file": "binlog.000001", "position": 158}]}`:                                             "no checkpoint",
		`{"format": "binlogsql follow", "version": 1, "checkpoint": []}`:                                                         "damaged",
		`{"format": "binlogsql follow", "version": 2, "checkpoint": "new"}`:                                                      "format version 2",
		`{"format": "binlogsql follow", "version": 1, "checkpoint": [{"file": "binlog.000001", "number": 1, "position": 2958}]}`: "other events",
	} {
		if _, err := firstStep(t, text, recorded); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
