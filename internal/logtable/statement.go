package logtable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// mostWarnings keeps thousands of tables without names from burying a result.
const mostWarnings = 20

// Statement is what the tables share during one SQL statement: its listing of
// the logs, and its warnings. It is safe for concurrent use.
type Statement struct {
	// Overlooked are the kinds of notice that give no warning, since the caller deals with them. Set it before any table is read.
	Overlooked []decoder.NoticeKind

	catalog *Catalog

	// listed guards listing, which is nil until a table is first used, and err, which is why there is none.
	listed  sync.Mutex
	listing *decoder.Listing
	err     error
	// searched is the directory of the search that has read the most logs.
	searched atomic.Pointer[directory]

	mu        sync.Mutex
	revisions map[schema.Name]revision
	seen      map[string]bool
	warnings  []string

	// reporting is held to tell Options.Progress of a scan.
	reporting sync.Mutex
}

type statementKey struct{}

// Begin starts a statement. All tables that are read with the returned context
// see the logs as they are when the first of them is. A statement that begins in
// such a context is part of the first: it shares its listing and its warnings.
func (c *Catalog) Begin(ctx context.Context) (context.Context, *Statement) {
	s := c.statementOf(ctx)
	return context.WithValue(ctx, statementKey{}, s), s
}

// BeginOn starts a statement of its own, which reads on demand from a given listing.
func (c *Catalog) BeginOn(ctx context.Context, listing *decoder.Listing) (context.Context, *Statement) {
	s := &Statement{catalog: c, listing: listing}
	return context.WithValue(ctx, statementKey{}, s), s
}

// BeginAt is BeginOn for a statement that sees a given snapshot, such as an increment.
func (c *Catalog) BeginAt(ctx context.Context, snapshot *decoder.Snapshot) (context.Context, *Statement) {
	return c.BeginOn(ctx, snapshot.Listing())
}

func (c *Catalog) statementOf(ctx context.Context) *Statement {
	if s, found := ctx.Value(statementKey{}).(*Statement); found && s.catalog == c {
		return s
	}
	return &Statement{catalog: c}
}

// withListing calls use with the statement's listing. The first use makes that, and makes another if a log
// is purged before it has been read. So use must not call withListing itself.
func (s *Statement) withListing(ctx context.Context, use func(*decoder.Listing) error) error {
	s.listed.Lock()
	if listing := s.listing; listing != nil {
		s.listed.Unlock()
		return fault.OfRead(use(listing))
	}
	defer s.listed.Unlock()
	if s.err != nil {
		return s.err
	}
	var err error
	s.listing, err = decoder.Relisting(func() (*decoder.Listing, error) {
		listing, err := s.catalog.logs.List(ctx, s.catalog.options.Progress)
		if err != nil {
			return nil, err
		}
		return listing, use(listing)
	})
	if err = fault.OfRead(err); s.listing == nil {
		s.err = err
	}
	return err
}

func (s *Statement) hasFixedListing() bool {
	s.listed.Lock()
	defer s.listed.Unlock()
	return s.listing != nil && s.listing.IsFixed()
}

// Listing is the logs, as the statement sees them.
func (s *Statement) Listing(ctx context.Context) (own *decoder.Listing, _ error) {
	err := s.withListing(ctx, func(listing *decoder.Listing) error {
		own = listing
		return nil
	})
	return own, err
}

// Snapshot is all the logs, as the statement sees them.
func (s *Statement) Snapshot(ctx context.Context) (snapshot *decoder.Snapshot, _ error) {
	err := s.withListing(ctx, func(listing *decoder.Listing) (err error) {
		snapshot, err = listing.Read(ctx, decoder.Need{Logs: listing.All()})
		return err
	})
	return snapshot, err
}

// SnapshotToUndo has the logs from the start of the window to their end, for Snapshot.Onward. The tables
// that change in the window are known in full there, and so are the foreign keys and triggers of all others.
func (s *Statement) SnapshotToUndo(ctx context.Context) (snapshot *decoder.Snapshot, _ error) {
	err := s.withListing(ctx, func(listing *decoder.Listing) error {
		logs, err := listing.Reached(ctx)
		if err != nil {
			return err
		}
		if len(logs) > 0 {
			logs = listing.All()[slices.Index(listing.All(), logs[0]):]
		}
		const reason = "undo looks for later changes to the same rows in all logs from the window on; a later --from would spare some"
		snapshot, err = listing.Read(ctx, decoder.Need{Logs: logs, Reason: reason, Lacks: lacksToUndo})
		return err
	})
	return snapshot, err
}

func lacksToUndo(snapshot *decoder.Snapshot) *decoder.Shortfall {
	const want = decoder.WantColumns | decoder.WantKey | decoder.WantDeclarations | decoder.WantProof
	for _, stream := range streamsIn(snapshot, snapshot.Chunks(), schema.Name{}) {
		if short := cmp.Or(stream.File.LacksTables("undo must know of all foreign keys and triggers"), stream.Lacks(want)); short != nil {
			return short
		}
	}
	return nil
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
