package budget_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/budget"
)

func TestLongValuesCountOnlyWhileTheyAreAlive(t *testing.T) {
	ctx, release := budget.New(8 << 20).Begin(t.Context())
	defer release()
	same := strings.Repeat("x", 1<<20)
	for range 50 {
		if err := errors.Join(budget.Track(ctx, make([]byte, 1<<20)), budget.Track(ctx, same)); err != nil {
			t.Fatal(err)
		}
	}
	var kept []string
	var err error
	for err == nil && len(kept) < 50 {
		kept = append(kept, strings.Repeat("y", 1<<20))
		err = budget.Track(ctx, kept[len(kept)-1])
	}
	if _, exceeded := errors.AsType[*budget.ExceededError](err); !exceeded || len(kept) < 8 || len(kept) > 10 {
		t.Errorf("after %d MiB: %v", len(kept), err)
	}
	runtime.KeepAlive(same)
}
