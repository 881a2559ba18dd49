package undo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// checkDefinitions holds the DDL before a chunk, or with nil all that is left,
// against what the changes so far need. DDL ends its chunk.
func (s *surveyor) checkDefinitions(until *decoder.Chunk) error {
	for ; len(s.ahead) > 0 && s.ahead[0] != until; s.ahead = s.ahead[1:] {
		c := s.ahead[0]
		if err := s.checkTruncations(c); err != nil {
			return err
		}
		if c.Definition == nil || len(s.targets) == 0 {
			continue
		}
		statement := c.File.Series.Timeline().Read(c.Definition)
		names := slices.Clone(statement.Tables)
		for _, rename := range statement.Renames {
			names = append(names, rename.From, rename.To)
		}
		where := fmt.Sprintf("the %s that ends at %s", statement.Type, decoder.Place{File: c.File.Name, Position: c.End})
		for _, t := range s.targets {
			if statement.Temporary || !slices.ContainsFunc(names, func(name schema.Name) bool { return apply.Covers(name, t.name) }) {
				continue
			}
			alters := []*ddl.Statement{&statement}
			if altered, isSwap := onlineChange(c, &statement, t.name); isSwap {
				alters = altered
			}
			for _, alter := range alters {
				if err := s.checkStatement(t, c, alter, where); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkStatement is for one on a target, which takes effect at the end of a chunk.
func (s *surveyor) checkStatement(t *target, c *decoder.Chunk, statement *ddl.Statement, where string) error {
	if harm := t.harmedBy(statement); harm != "" {
		return t.harmed(where, harm)
	}
	if statement.Type != ddl.CreateTable {
		t.alter(&statement.Change)
	}
	if edit := &statement.Change.Partitions; edit.Action == ddl.Drop {
		t.drops = append(t.drops, drop{edit.Names, c.Step(), s.placeIn(c.File, c.End)})
	}
	if t.does[row.Insert] && slices.ContainsFunc(statement.Change.Columns, addsColumn) {
		return s.statement.Warn(fmt.Sprintf("%s added columns to %s: rows deleted before it come back with their defaults", where, t.name))
	}
	return nil
}

// drop is a DROP PARTITION, which ends a step.
type drop struct {
	partitions []string
	step       int
	end        place
}

// droppedAt is the end of the statement that has since dropped the partition which the current change's row was in, before it or after it. It is 0 if none is known.
func (w *walker) droppedAt(t *target) place {
	stream := w.Cursor.Stream
	for _, d := range t.drops {
		for _, id := range [...]int32{stream.Partition, stream.Source} {
			if name, _ := stream.Definition().Partition(id); stream.Step() <= d.step && hasName(d.partitions, name) {
				return d.end
			}
		}
	}
	return 0
}

// checkTruncations is apart because a TRUNCATE defines nothing, and so can be anywhere in its chunk.
func (s *surveyor) checkTruncations(c *decoder.Chunk) error {
	for _, o := range c.Omissions {
		for i := 0; o.Type == ddl.TruncateTable && i < len(s.targets); i++ {
			if t := s.targets[i]; apply.Covers(o.Table, t.name) && (t.chunk != c || t.position < o.Starts.Max) {
				return t.harmed(fmt.Sprintf("the %s at %s", o.Type, decoder.Place{File: c.File.Name, Position: o.Starts.Max}), "removed its rows")
			}
		}
	}
	return nil
}

func (t *target) harmed(statement, harm string) error {
	return fmt.Errorf("changes to %s cannot be undone: %s came after them, and %s; "+
		"leave them out of the condition, or adapt their undo_sql from the table changes_sql", t.name, statement, harm)
}

func addsColumn(e ddl.ColumnEdit) bool { return e.Old == "" }

// harmedBy tells how a statement on the table breaks its undo, or gives "".
func (t *target) harmedBy(statement *ddl.Statement) string {
	change, keyless := &statement.Change, len(t.last.PrimaryKey) == 0
	isPrimary := func(name string) bool { return strings.EqualFold(name, ddl.PrimaryKey) }
	switch {
	case statement.Type == ddl.DropTable, statement.Type == ddl.DropDatabase, change.SwapsTablespace,
		statement.Replaces && (statement.Type == ddl.CreateTable || statement.Type == ddl.CreateDatabase):
		return "removed its rows"
	case statement.Type == ddl.CreateTable:
		return "" // It was IF NOT EXISTS.
	case len(statement.Renames) > 0:
		return "renamed it"
	case change.ColumnsError != nil:
		return "cannot be read"
	case change.Convert != ddl.Charset{}, change.AddsVersioning, change.DropsVersioning:
		return "converted it"
	case keyless && slices.ContainsFunc(change.Columns, addsColumn):
		return "added a column, without which rows that have no key cannot be told apart"
	case slices.ContainsFunc(change.DropKeys, isPrimary),
		slices.ContainsFunc(change.AddKeys, func(k ddl.Key) bool { return isPrimary(k.Name) }):
		return "changed its primary key"
	}
	for _, e := range change.Columns {
		switch c := t.columns[strings.ToLower(e.Old)]; {
		case e.Definition != nil && !e.Definition.Generated && hasName(t.computed, e.Old):
			return "stopped generating the column " + e.Old
		case c == nil:
		case e.New == "":
			return "dropped the column " + c.Name
		case !strings.EqualFold(e.Old, e.New):
			return "renamed the column " + c.Name
		case e.Definition != nil && !keepsValues(c, e.Definition):
			return "changed the type of the column " + c.Name
		}
	}
	return ""
}

// keepsValues tells whether a column's new definition leaves its values as they
// are. If one no longer fits, its statement fails.
func keepsValues(c *value.Column, d *ddl.Column) bool {
	switch {
	case d.Generated:
		return false
	case c.Type.IsInteger():
		return strings.HasSuffix(d.Type, "int")
	case c.Type == value.Decimal:
		return d.Type == "decimal" && max(d.Scale, 0) >= int(c.Scale)
	case c.Type == value.Enum && d.Type == "enum", c.Type == value.Set && d.Type == "set":
		return len(c.Labels) > 0 && len(d.Labels) >= len(c.Labels) && slices.Equal(d.Labels[:len(c.Labels)], c.Labels)
	case c.Type == value.VarChar, c.Type == value.Blob:
		if c.Collation == charset.Binary {
			return d.Type == "varbinary" || strings.HasSuffix(d.Type, "blob")
		}
		set := charset.Named(d.Charset.Name)
		return (d.Type == "varchar" || strings.HasSuffix(d.Type, "text")) && (set == nil || set == charset.Of(c.Collation))
	case c.Type == value.DateTime && d.Type == "datetime", c.Type == value.Timestamp && d.Type == "timestamp", c.Type == value.Time && d.Type == "time":
		return max(d.Length, 0) >= int(c.Scale)
	}
	return c.Type == value.Date && d.Type == "date" || c.Type == value.JSON && d.Type == "json"
}
