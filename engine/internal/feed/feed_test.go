package feed_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"strings"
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
