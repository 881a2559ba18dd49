// Package schema works out what a table's columns and partitions were called at each place
// in a server's logs, from table maps, the logged DDL and dumps.
//
// A place is a step: the number of defining statements before it. Build only sorts the
// statements by table. Tables that are linked by RENAME or LIKE form a family, which is
// worked out when one of them is first asked for:
//
//  1. forwards, from CREATE TABLE and the dump taken before the logs (forward.go);
//  2. backwards, from the dump taken after them (backward.go);
//  3. against the logged rows, which can refute a dump and place dropped partitions (witness.go).
package schema

import (
	"slices"
	"sort"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// Input is what is known of one server's logs. The timeline keeps its slices.
type Input struct {
	// Statements are those for which Defines is true, and the gaps, in order.
	Statements []Statement
	// Before and After were taken before and after the logs. Either may be nil.
	Before, After *Dump
	// Base is a dump with rows, which takes the place of whichever of those is nil.
	Base *Dump
	// Earlier were read from the server at earlier steps, in order. They count only where the DDL leaves a table unknown.
	Earlier []PlacedDump
	// MariaDB tells that the dumps are MariaDB's.
	MariaDB bool
	// AfterIsCurrent tells that After was read from the server at the end of these logs.
	AfterIsCurrent bool
	// Locate, if set, gives the step of the place that a dump records, if that is in these logs.
	Locate func(*Dump) (step int, ok bool)
	// Uses lists each distinct step, table map and partition id, in order.
	Uses []Use
}

// PlacedDump is a dump, and the step at which it holds.
type PlacedDump struct {
	Step int
	Dump *Dump
}

// Use tells that rows were logged.
type Use struct {
	Step  int
	Table *row.Table
	// Partition is -1 where none is logged.
	Partition int32
	// FirstRow reads an image that lies in Partition. It is called only to check a dump,
	// perhaps from several goroutines.
	FirstRow func() (*row.Image, error)
}

// Timeline holds the definitions of one server's tables over time. It is safe for concurrent use.
type Timeline struct {
	input  Input
	parser ddl.Parser
	// foldsCase tells that table names ignore case, as with lower_case_table_names.
	foldsCase bool
	tracks    map[Name]*track
	// ordered has the tracks in the order of first mention.
	ordered []*track
	// beforeStep and afterStep are where the dumps stand; afterShown tells that the second is certain.
	beforeStep, afterStep int
	afterShown            bool

	// gaps has the steps that follow gaps, and wipes those at which a database is known to be empty.
	gaps  []int
	wipes map[string][]int
	// renames is in order, and droppedTriggers has ascending steps.
	renames         map[Name][]rename
	droppedTriggers map[Name][]int

	// schemas has, for each table name, up to two databases in which the logs mention it.
	schemas map[string][]string

	resolved sync.Map // From resolvedKey to *Resolved.
	// cascadingChildren counts only the foreign keys that cascade.
	children, cascadingChildren func() children
}

// track is the history of one name.
type track struct {
	name     Name
	family   *family
	versions []*version
	// references are the foreign keys that statements on it may define, and mayDiscard and mayPartition tell that one
	// of those statements mentions BLACKHOLE or PARTITION. They spare working out the families that have none of these.
	references               []ddl.ForeignKey
	mayDiscard, mayPartition bool

	// births has, for each partition name in lower case, the epochs at which it began anew.
	births  map[string][]int
	warning string
}

// family is a set of tracks whose definitions flow into each other.
type family struct {
	// merged is the family that this one became part of.
	merged   *family
	tracks   []*track
	versions []*version // Parents come first.
	once     sync.Once
	// Each of these is set if it is for any of the tracks.
	mayDiscard, mayPartition bool
}

func (f *family) root() *family {
	for f.merged != nil {
		if f.merged.merged != nil {
			f.merged = f.merged.merged
		}
		f = f.merged
	}
	return f
}

// Answer is yes, no or not known.
type Answer uint8

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

// The two ways to a definition.
const (
	forward  = iota // From CREATE TABLE, or from the Before dump.
	backward        // From the After dump.
)

// version is what a name stands for from one step until the next version, or a gap.
type version struct {
	track       *track
	step, epoch int
	exists      Answer
	// parent is what the statement before step made this version from.
	parent *version
	making making
	// lost is why nothing carries over to a version with no parent.
	lost error
	// database is the default collation of its database, or 0.
	database uint16
	uses     []Use
	// dumped has the statements that define this version in each dump.
	dumped [2][]dump.Statement
	// seen has those of one of Input.Earlier, which stands at seenAt.
	seen   []dump.Statement
	seenAt int
	// copiedAt is not 0 where the later of those is the CREATE TABLE of a shadow table, at this step.
	copiedAt int

	change  *ddl.Change
	columns [2]belief[columns.Shape]
	layouts [2]belief[partitions.Layout]
	links   [2]columns.Links
}

// making is how a version came to be.
type making uint8

const (
	found making = iota // It was there when the logs began, or after a gap; or it was dropped.
	created
	altered
	renamed
	copied
	// detached is a partition that became a table.
	detached
)

// Epoch is that of a name at a step, whether or not a table has the name there.
func (t *Timeline) Epoch(step int, name Name) int {
	if tr := t.tracks[t.key(name)]; tr != nil {
		if i := tr.index(step); i >= 0 {
			return tr.versions[i].epoch
		}
	}
	return 0
}

// index finds the last version that begins by a step, or gives -1.
func (tr *track) index(step int) int {
	return sort.Search(len(tr.versions), func(i int) bool { return tr.versions[i].step > step }) - 1
}

// at returns the version of a name at a step, worked out, or nil.
func (t *Timeline) at(step int, name Name) *version {
	tr := t.tracks[t.key(name)]
	if tr == nil {
		return nil
	}
	i := tr.index(step)
	if i < 0 {
		return nil
	}
	if end := t.end(tr, i); end >= 0 && end <= step {
		return nil
	}
	t.solve(tr.family)
	return tr.versions[i]
}

// end is the step at which a track's ith version stops holding, or -1.
func (t *Timeline) end(tr *track, i int) int {
	end := -1
	if i+1 < len(tr.versions) {
		end = tr.versions[i+1].step
	}
	for _, steps := range [][]int{t.gaps, t.wipes[t.key(tr.name).Schema]} {
		if next, _ := slices.BinarySearch(steps, tr.versions[i].step+1); next < len(steps) && (end < 0 || steps[next] < end) {
			end = steps[next]
		}
	}
	return end
}

func (t *Timeline) solve(f *family) {
	f.once.Do(func() {
		for _, v := range f.versions {
			t.replay(v)
		}
		t.rewind(f)
		t.witness(f)
		for _, tr := range f.tracks {
			t.markBirths(tr)
			tr.warning = t.warning(tr)
		}
	})
}
