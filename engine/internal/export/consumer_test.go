package export_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func TestEachConsumerGetsItsPartitionInOrder(t *testing.T) {
	e := enginetest.Logs(t, shop)
	var mu sync.Mutex
	got := map[engine.Partition]string{}
	err := e.EachPartition(t.Context(), engine.Consumers{
		Where: "type <> 'DELETE'",
		Consume: func(_ context.Context, p engine.Partition, changes iter.Seq[engine.Change]) error {
			var lines []string
			for c := range changes {
				after, err := c.After.AppendJSON(nil, nil)
				if err != nil {
					return err
				}
				lines = append(lines, fmt.Sprintf("%s | %s | %s", c.Type, c.Transaction, after))
			}
			mu.Lock()
			defer mu.Unlock()
			got[p] += strings.Join(lines, "\n")
			return nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	enginetest.Expect(t, e, "SELECT COUNT(DISTINCT table_name, IFNULL(partition_name, '')) FROM partition_changes", fmt.Sprint(len(got)))
	for p, lines := range got {
		enginetest.Expect(t, e, fmt.Sprintf(`SELECT type, transaction_id, row_after FROM partition_changes
			WHERE type <> 'DELETE' AND table_name = '%s' AND IFNULL(partition_name, '') = '%s'`, p.Table, p.Name), lines)
	}
}

func TestOneConsumersErrorStopsAll(t *testing.T) {
	failure := errors.New("no room")
	var running atomic.Int32
	err := enginetest.Logs(t, shop).EachPartition(t.Context(), engine.Consumers{
		Consume: func(ctx context.Context, p engine.Partition, _ iter.Seq[engine.Change]) error {
			running.Add(1)
			defer running.Add(-1)
			if p.Table == "customers" {
				return failure
			}
			<-ctx.Done()
			return nil
		},
	})
	if !errors.Is(err, failure) || !strings.Contains(err.Error(), "shop.customers") || running.Load() != 0 {
		t.Errorf("%v, with %d consumers running", err, running.Load())
	}
}
