package decoder_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// heldRows stands for the rows of another query.
type heldRows struct {
	holding budget.Holding
	size    int64
}

func (h *heldRows) Spill(int64) error {
	h.holding.Change(-h.size)
	h.size = 0
	return nil
}

func summarise(t *testing.T, owner, query context.Context, source string) {
	t.Helper()
	logs, err := decoder.Open(owner, decoder.Options{Sources: []string{source}, Source: decoder.SourceOptions{CacheDir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = logs.Close() })
	if _, err := logs.Snapshot(query, nil); err != nil {
		t.Fatal(err)
	}
}

func TestRowsAreSpilledForTheBuffersOfTheFirstPass(t *testing.T) {
	memory := budget.New(64 << 10)
	query, release := memory.Begin(t.Context())
	defer release()
	rows := &heldRows{size: 40 << 10}
	rows.holding = budget.Hold(query, rows)
	rows.holding.Change(rows.size)

	summarise(t, t.Context(), query, "../examples/shop/binlog.000001")
	if rows.size != 0 {
		t.Error("the rows are still in memory")
	}
	if memory.Crowded() {
		t.Error("the buffers are still counted after the pass")
	}
}

func TestSummariesTakeUpToHalfOfTheBudget(t *testing.T) {
	r, files := newReader(t), map[string][]byte{}
	for i := range 20 {
		files[fmt.Sprintf("binlog.%06d", i+1)] = readLog(t, "../tables/testdata/losses/binlog.000001")
	}
	r.hold(files)
	memory := budget.New(128 << 10)
	owner, release := memory.Begin(t.Context())
	defer release()

	summarise(t, owner, t.Context(), r.dir)
	if !memory.Crowded() {
		t.Error("the summaries are not counted")
	}
	var large budget.Reservation
	other, releaseOther := memory.Begin(t.Context())
	defer releaseOther()
	var exceeded *budget.ExceededError
	if err := large.Resize(other, 1<<30); !errors.As(err, &exceeded) || exceeded.Others != 64<<10 {
		t.Errorf("%#v, want the summaries to hold half of the limit", err)
	}
}
