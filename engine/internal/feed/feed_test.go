package feed_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const (
	shop = "../../../examples/shop"
	// small has one compressed transaction.
	small = "../../../tables/testdata/small/binlog.000001"
)

// closer closes an engine when a command first calls back, and lets the command go on once that has begun.
type closer struct {
	engine *engine.Engine
	closed chan error
	begun  bool
}

func (c *closer) begin(t *testing.T) {
	if c.begun {
		return
	}
	c.begun = true
	go func() { c.closed <- c.engine.Close() }()
	for {
		if _, err := enginetest.Try(t.Context(), c.engine, "SELECT 1"); err != nil {
			break
		}
	}
	if len(c.closed) > 0 {
		t.Error("Close did not wait for the command")
	}
}

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}

func TestClosingTheEngineStopsEachCommand(t *testing.T) {
	for name, command := range map[string]func(*testing.T, *closer) error{
		"undo": func(t *testing.T, c *closer) error {
			var script []byte
			out := writerFunc(func(p []byte) {
				script = append(script, p...)
				c.begin(t)
			})
			_, err := c.engine.Undo(t.Context(), out, engine.UndoOptions{Where: "transaction_id = 'binlog.000004:13331'", SkipConflicts: true})
			if strings.Contains(string(script), "COMMIT") {
				t.Errorf("the script was not cut short:\n%s", script)
			}
			return err
		},
		"export": func(t *testing.T, c *closer) error {
			// The shop's DROP PARTITION is a warning, and more steps follow it.
			_, err := c.engine.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), CommitBytes: 1, Warn: func(string) { c.begin(t) }})
			return err
		},
		"consumers": func(t *testing.T, c *closer) error {
			return c.engine.EachPartition(t.Context(), engine.Consumers{
				Where: "table_name = 'customers'",
				Consume: func(ctx context.Context, _ engine.Partition, _ iter.Seq[engine.Change]) error {
					c.begin(t)
					<-ctx.Done()
					return nil
				},
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := &closer{engine: enginetest.Logs(t, shop), closed: make(chan error, 1)}
			if err := command(t, c); err == nil || !strings.Contains(err.Error(), "shutting down") {
				t.Errorf("it ended with %v", err)
			}
			if !c.begun {
				t.Fatal("it never called back")
			}
			if err := <-c.closed; err != nil {
				t.Error(err)
			}
			if err := command(t, c); err == nil || !strings.Contains(err.Error(), "shutting down") {
				t.Errorf("on the closed engine: %v", err)
			}
		})
	}
}

// withShortPayload cuts the end off a log's compressed transaction, and gives the event a size and a checksum to match.
func withShortPayload(t *testing.T, log []byte) []byte {
	const payloadEvent, typeAt, sizeAt, checksumSize, cut = 40, 4, 9, 4, 20
	order := binary.LittleEndian
	for start := 4; start < len(log); start += int(order.Uint32(log[start+sizeAt:])) {
		if log[start+typeAt] != payloadEvent {
			continue
		}
		size := order.Uint32(log[start+sizeAt:]) - cut
		order.PutUint32(log[start+sizeAt:], size)
		end := start + int(size) - checksumSize
		return order.AppendUint32(log[:end], crc32.ChecksumIEEE(log[start:end]))
	}
	t.Fatal("the log has no compressed transaction")
	return nil
}

// Its cause is an unexpected EOF, as is that of a dropped connection.
func TestAFollowerFailsAtADamagedCompressedTransaction(t *testing.T) {
	log, err := os.ReadFile(small)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "binlog.000001")
	if err := os.WriteFile(path, withShortPayload(t, log), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	err = enginetest.Logs(t, path).Follow(ctx, engine.FollowOptions{
		Query: "SELECT type FROM changes",
		Rows:  func(*engine.Rows) error { return errors.New("it gave rows") },
		Warn:  func(message string) { stop(errors.New("it only warned: " + message)) },
	})
	if !strings.HasPrefix(err.Error(), "binlog.000001: event at") || !strings.Contains(err.Error(), "cannot inflate") {
		t.Errorf("it ended with %v", err)
	}
}

// consumed gives each partition's changes as lines, in the order in which its consumer got them.
func consumed(t *testing.T, e *engine.Engine, where string) map[engine.Partition][]string {
	t.Helper()
	var mu sync.Mutex
	all := map[engine.Partition][]string{}
	err := e.EachPartition(t.Context(), engine.Consumers{
		Where: where,
		Consume: func(_ context.Context, partition engine.Partition, changes iter.Seq[engine.Change]) error {
			var lines []string
			for c := range changes {
				row, err := cmp.Or(c.After, c.Before).AppendJSON(nil, nil)
				if err != nil {
					return err
				}
				lines = append(lines, fmt.Sprintf("%x %s %s %s", c.Sequence, c.Type, c.Transaction, row))
			}
			mu.Lock()
			defer mu.Unlock()
			all[partition] = lines
			return nil
		},
	})
	if err != nil {
		t.Fatalf("%s: %v", where, err)
	}
	return all
}

func TestASelectionIsTheSameHoweverItIsPlannedAndWhateverTheMemory(t *testing.T) {
	want := consumed(t, enginetest.Logs(t, shop), "row_index % 2 = 0 AND type <> 'DELETE'")
	if len(want) < 2 {
		t.Fatalf("only %d partitions have changes", len(want))
	}
	for _, options := range []engine.Options{{Threads: 1}, {Threads: 5}, {MaxMemory: 1}} {
		options.Sources = []string{shop}
		e := enginetest.Open(t, options)
		for _, where := range []string{
			"row_index % 2 = 0 AND type <> 'DELETE'",
			// The subquery has more rows than the outer query, and gives them in another order.
			`(file, position, row_index) IN (SELECT c.file, c.position, c.row_index FROM changes c, (SELECT 1 UNION SELECT 2) twice
				WHERE c.row_index % 2 = 0 ORDER BY c.size, c.position DESC LIMIT 1000000) AND type <> 'DELETE'`,
		} {
			if got := consumed(t, e, where); !maps.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s gave other changes with %d threads and the memory limit %d", where, options.Threads, options.MaxMemory)
			}
		}
	}
}
