package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// statement is one in the logs. It lasts while its cursor stays.
type statement struct {
	ddl.Statement
	logged decoder.Statement
	event  *event.Statement
	// writes tells a write in statement format.
	writes               bool
	series               *decoder.Series
	place, transactionID decoder.Place
	transaction          *decoder.Transaction
	timestamp, thread    uint32
	// usesSchema is false where the logged database is the one that the statement makes or drops.
	usesSchema bool
}

func readStatement(c *decoder.Cursor) *statement {
	logged, thread, _ := c.Statement()
	return &statement{
		Statement: ddl.Outline(logged.Text, logged.Context()), logged: logged, event: c.LoggedStatement(), writes: schema.Describe(logged).Writes,
		series: c.Chunk.File.Series, place: decoder.Place{File: c.Chunk.File.Name, Position: c.Event().Offset}, transactionID: c.TransactionID(),
		transaction: c.Transaction(), timestamp: c.Event().Timestamp, thread: thread, usesSchema: logged.Schema != "" && !c.Event().SuppressesUse(),
	}
}

// names are the tables that it acts on, as table maps spell them, or else its database.
func (st *statement) names() (names []schema.Name) {
	all := slices.Clone(st.Tables)
	for _, object := range []schema.Name{st.Routine, st.Trigger} {
		if len(all) == 0 && object != (schema.Name{}) {
			all = append(all, schema.Name{Schema: object.Schema})
		}
	}
	for _, name := range all {
		if name = st.series.Spelled(name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// object is the kind of thing that DDL defines, such as TABLE. It is empty for other statements.
func (st *statement) object() string {
	if verb, object, _ := strings.Cut(st.Type, " "); slices.Contains([]string{"CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE"}, verb) {
		return object
	}
	return ""
}

func (st *statement) gtid() string {
	if st.transaction.GTID.Number == 0 {
		return ""
	}
	return string(st.transaction.GTID.Append(nil))
}

// refusal says where replay has stopped, and how to go past that.
func (st *statement) refusal(cause error) error {
	past := fmt.Sprintf(`--checkpoint and "transaction_id <> '%s'" in --where`, st.transactionID)
	if st.gtid() != "" {
		past = "--exclude-gtids " + st.gtid()
	}
	return fmt.Errorf("the %s at %s: %w\nall that came before it has been applied; to go on without it, give %s", st.Type, st.place, cause, past)
}

var (
	// replayedObjects leaves out accounts, which are a server's own, and events, which would start to write.
	replayedObjects = []string{"TABLE", "INDEX", "DATABASE", "SEQUENCE", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "PACKAGE"}
	// housekeeping changes neither rows nor definitions.
	housekeeping = []string{"ANALYZE TABLE", "OPTIMIZE TABLE", "FLUSH"}
)

// applyStatement deals with the cursor's statement, and if it matters, first with the changes before it. earlier is
// the mark that an earlier run has left at it.
func (s *step) applyStatement(ctx context.Context, cursor *decoder.Cursor, earlier mark) error {
	st := readStatement(cursor)
	names := st.names()
	within := func(database string) bool {
		return len(names) > 0 && !st.CallsFunction && !slices.ContainsFunc(names, func(name schema.Name) bool { return name.Schema != database })
	}
	switch {
	case st.Temporary && !st.writes, slices.Contains(housekeeping, st.Type), within(apply.Database):
		return nil
	case within(systemDatabase), !st.writes && (!slices.Contains(replayedObjects, st.object()) || len(names) == 0):
		return s.warnOnce(s.Changes, st.Type, fmt.Sprintf("the %s at %s and any later ones like it are not replayed: see the table statements", st.Type, st.place))
	}
	if st.writes {
		return s.stopAtWrite(ctx, st, cursor.TransactionOffset())
	}
	if err := s.applySegment(ctx, new(cursor.TransactionOffset())); err != nil {
		return err
	}
	if isSelected, err := s.isSelected(ctx, st); err != nil || !isSelected {
		return err
	}
	if admitted, err := s.admitStatement(st); err != nil || !admitted {
		return err
	}
	if st.logged.ErrorCode != 0 {
		return st.refusal(fmt.Errorf("it failed on the source with error %d, after some of its work", st.logged.ErrorCode))
	}
	return s.define(st, s.markAt(cursor.Chunk.File, st.place.Position, 0), earlier)
}

// stopAtWrite ends the run before the transaction of a write in statement format, unless that is not selected.
func (s *step) stopAtWrite(ctx context.Context, st *statement, transaction decoder.Offset) error {
	isSelected, err := s.isSelected(ctx, st)
	if err != nil {
		return err
	}
	if !isSelected {
		return s.warnOnce(s.Changes, fmt.Sprint(st.names()), fmt.Sprintf("the %s at %s is logged in statement format, and is not selected: "+
			"what its triggers or foreign keys did to selected tables is missing, as for any later ones like it", st.Type, st.place))
	}
	if err := s.applySegment(ctx, &transaction); err != nil {
		return err
	}
	return st.refusal(errors.New("it is logged in statement format, without its rows, which takes binlog_format=ROW"))
}

// admitStatement is false for one that replay itself has run.
func (s *step) admitStatement(st *statement) (bool, error) {
	all := true
	for _, name := range st.names() {
		admitted, err := s.admit(st.transaction, name)
		if err != nil {
			return false, fmt.Errorf("the %s at %s: %w", st.Type, st.place, err)
		}
		all = all && admitted
	}
	return all, nil
}
