package logtable

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// mostWarnings keeps thousands of tables without names from burying a result.
const mostWarnings = 20

// Statement is what the tables share during one SQL statement: its snapshot of
// the logs, and its warnings. It is safe for concurrent use.
type Statement struct {
	catalog *Catalog
	// toEnd: the snapshot also has the files that lie past the window.
	toEnd bool

	pin      sync.Once
	snapshot *decoder.Snapshot
	err      error

	mu       sync.Mutex
	seen     map[string]bool
	warnings []string

	// reporting is held to tell Options.Progress of a scan.
	reporting sync.Mutex
}

type statementKey struct{}

// Begin starts a statement. All tables that are read with the returned context
// see the logs as they are when the first of them is. A statement that begins in
// such a context is part of the first: it shares its snapshot and its warnings.
func (c *Catalog) Begin(ctx context.Context) (context.Context, *Statement) {
	s := c.statementOf(ctx)
	return context.WithValue(ctx, statementKey{}, s), s
}

// BeginToEnd is Begin for a caller that will also read Snapshot.Onward.
func (c *Catalog) BeginToEnd(ctx context.Context) (context.Context, *Statement) {
	s := &Statement{catalog: c, toEnd: true}
	return context.WithValue(ctx, statementKey{}, s), s
}

// BeginAt is Begin for a statement that sees a given snapshot, such as an increment.
func (c *Catalog) BeginAt(ctx context.Context, snapshot *decoder.Snapshot) (context.Context, *Statement) {
	s := &Statement{catalog: c}
	s.pin.Do(func() { s.snapshot = snapshot })
	return context.WithValue(ctx, statementKey{}, s), s
}

func (c *Catalog) statementOf(ctx context.Context) *Statement {
	if s, found := ctx.Value(statementKey{}).(*Statement); found && s.catalog == c {
		return s
	}
	return &Statement{catalog: c}
}

// Snapshot is the logs as the statement sees them.
func (s *Statement) Snapshot(ctx context.Context) (*decoder.Snapshot, error) {
	s.pin.Do(func() {
		s.snapshot, s.err = s.catalog.logs.Snapshot(ctx, s.catalog.options.Progress)
	})
	return s.snapshot, fault.OfRead(s.err)
}

// Warn adds a warning, unless the statement has it. With Options.Strict it
// returns the warning as an error instead.
func (s *Statement) Warn(message string) error {
	if s.catalog.options.Strict {
		return fmt.Errorf("%s (an error because of --strict)", message)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	if !s.seen[message] {
		s.seen[message], s.warnings = true, append(s.warnings, message)
	}
	return nil
}

// Warnings returns the warnings so far.
func (s *Statement) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if more := len(s.warnings) - mostWarnings; more > 1 {
		return append(slices.Clone(s.warnings[:mostWarnings]), fmt.Sprintf("and %d more warnings: narrow the query to see them", more))
	}
	return slices.Clone(s.warnings)
}
