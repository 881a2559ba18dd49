package logtable

import (
	"context"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// directory is the tables that have changes in one snapshot's logs, in the window or not.
type directory struct {
	snapshot *decoder.Snapshot
	// databases are by the names that queries use, and tables by the logged names of the schema and the table.
	databases map[string]*Database
	tables    map[string]map[string]*loggedTable
}

type loggedTable struct {
	name schema.Name
	// streams gives them in log order, with their definitions worked out, so that goroutines can share them.
	streams func() []*decoder.Stream
	// typed has the columns of all those definitions.
	typed func() *Table
}

// mostDirectories is enough for the rounds of a search, and keeps few old snapshots alive.
const mostDirectories = 8

func (c *Catalog) directoryOf(snapshot *decoder.Snapshot) *directory {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.directories, func(d *directory) bool { return d.snapshot == snapshot }); i >= 0 {
		return c.directories[i]
	}
	d := c.newDirectory(snapshot)
	c.directories = append([]*directory{d}, c.directories[:min(len(c.directories), mostDirectories-1)]...)
	return d
}

func (c *Catalog) newDirectory(snapshot *decoder.Snapshot) *directory {
	d := &directory{snapshot, map[string]*Database{}, map[string]map[string]*loggedTable{}}
	streams := map[schema.Name][]*decoder.Stream{}
	for _, stream := range snapshot.Streams() {
		name := stream.Name()
		if streams[name] = append(streams[name], stream); d.tables[name.Schema] == nil {
			d.tables[name.Schema] = map[string]*loggedTable{}
		}
	}
	shownAs := map[string]string{}
	for logged := range d.tables {
		shown := logged
		for c.options.Taken != nil && c.options.Taken(shown) || shown != logged && d.tables[shown] != nil {
			shown += "_log"
		}
		d.databases[shown], shownAs[logged] = &Database{c, shown, logged}, shown
	}
	for name, own := range streams {
		t := &loggedTable{name: name}
		t.streams = sync.OnceValue(func() []*decoder.Stream {
			definitionsOf(own)
			return own
		})
		t.typed = sync.OnceValue(func() *Table { return typedTable(name, definitionsOf(t.streams())).in(c, shownAs[name.Schema]) })
		d.tables[name.Schema][name.Table] = t
	}
	return d
}

// table gives nil for one that has no changes in the snapshot's logs.
func (d *directory) table(name schema.Name) *loggedTable { return d.tables[name.Schema][name.Table] }

// definitionsOf lists the different definitions that some streams have, in order.
func definitionsOf(streams []*decoder.Stream) (tables []*row.Table) {
	seen := map[*row.Table]bool{}
	for _, stream := range streams {
		if table := stream.Definition().Table; !seen[table] {
			seen[table], tables = true, append(tables, table)
		}
	}
	return tables
}

// readDirectory reads the logs that the window reaches, or only the last of them, and then any that lacks asks for.
func (s *Statement) readDirectory(ctx context.Context, onlyLast bool, reason string, lacks func(*directory) *decoder.Shortfall) (d *directory, _ error) {
	err := s.withListing(ctx, func(listing *decoder.Listing) error {
		logs, err := listing.Reached(ctx)
		if err != nil {
			return err
		}
		if onlyLast {
			logs = logs[max(len(logs)-1, 0):]
		}
		snapshot, err := listing.Read(ctx, decoder.Need{Logs: logs, Reason: reason, Lacks: func(snapshot *decoder.Snapshot) *decoder.Shortfall {
			return lacks(s.catalog.directoryOf(snapshot))
		}})
		if err == nil {
			d = s.catalog.directoryOf(snapshot)
		}
		return err
	})
	return d, err
}

func (s *Statement) windowDirectory(ctx context.Context) (*directory, error) {
	const reason = "any of them can have changes to another table or database; --from and --to would spare some"
	forAdvice := scan.GuessesOf(ctx).ForAdvice.Load()
	if searched := s.searched.Load(); forAdvice && searched != nil {
		return searched, nil
	}
	return s.readDirectory(ctx, forAdvice, reason, func(*directory) *decoder.Shortfall { return nil })
}

// search reads logs, from the end of the window backwards, until it has found a name or read them all.
func (s *Statement) search(ctx context.Context, reason string, found func(*directory) bool) (*directory, error) {
	d, err := s.readDirectory(ctx, true, "", func(d *directory) *decoder.Shortfall {
		if found(d) {
			return nil
		}
		return d.snapshot.LacksOtherLogs(reason)
	})
	if earlier := s.searched.Load(); err == nil && (earlier == nil || len(earlier.snapshot.Files()) < len(d.snapshot.Files())) {
		s.searched.Store(d)
	}
	return d, err
}

// notNear is the reason for a search for a table or a database.
func notNear(name string) string {
	return "no nearer log has changes to " + name + ", in just that spelling; a condition on the table changes would spare the search"
}
