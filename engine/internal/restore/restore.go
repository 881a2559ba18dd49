// Package restore writes a script that makes a table as it was at a bound.
package restore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/token"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Options are those of engine.RestoreOptions.
type Options struct {
	Table, AsOf string
	Partitions  []string
	Where, Into string
	Warn        func(warnings ...string)
}

// Write writes the script to out, and counts its rows. After an error, whatever was written stores no row.
func Write(ctx context.Context, logs feed.Logs, zone *time.Location, out io.Writer, options Options) (int64, error) {
	ctx, statement := logs.Catalog.Begin(ctx)
	if options.Warn != nil {
		defer func() { options.Warn(statement.Warnings()...) }()
	}
	name, err := parseName(options.Table, "")
	if err != nil {
		return 0, err
	}
	d, err := past.Logs{Source: logs.Source, Catalog: logs.Catalog}.Define(ctx, name, options.AsOf, zone)
	if err != nil {
		return 0, fmt.Errorf("%s as of %.100s: %w", name, options.AsOf, err)
	}
	s := &script{Definition: d, target: d.Name, isCopy: options.Into != ""}
	if s.isCopy {
		if s.target, err = parseName(options.Into, d.Name.Schema); err != nil {
			return 0, err
		}
	}
	opening, err := s.opening(statement.Warn)
	if err != nil {
		return 0, err
	}
	query, err := s.query(ctx, logs, options)
	if err != nil {
		return 0, err
	}
	rows, err := logs.Host.Query(ctx, query)
	if err != nil {
		return 0, err
	}
	// A refusal comes before the first row, and then nothing is written.
	write := func(block []byte) error {
		if opening != nil {
			block, opening = append(opening, block...), nil
		}
		_, err := out.Write(block)
		return err
	}
	count, err := rows.Encode(s.newFormat, write)
	for _, warning := range rows.Warnings() {
		err = cmp.Or(err, statement.Warn(warning))
	}
	if err != nil {
		return 0, err
	}
	return count, write(s.closing(count))
}

// parseName reads database.table, in which either name may be in backticks. A table alone is in a default database, if there is one.
func parseName(text, database string) (schema.Name, error) {
	parts := strings.Split(text, ".")
	if strings.Contains(text, "`") {
		s := token.Scan(text, token.Dialect{})
		for parts = []string{s.Next().Value()}; !s.Done(); {
			if !s.Take(".") {
				parts = append(parts, "")
			}
			parts = append(parts, s.Next().Value())
		}
	}
	if len(parts) == 1 {
		parts = []string{database, parts[0]}
	}
	if len(parts) != 2 || slices.Contains(parts, "") {
		return schema.Name{}, fmt.Errorf("%q is not a table's name: write database.table, with backticks around a name that has a dot", text)
	}
	return schema.Name{Schema: parts[0], Table: parts[1]}, nil
}

// stored lists the columns that an INSERT sets.
func (s *script) stored() []value.Column {
	return slices.DeleteFunc(slices.Clone(s.Columns), func(c value.Column) bool { return c.Generated })
}

func (s *script) columnList() string {
	var names []string
	for _, c := range s.stored() {
		names = append(names, c.Name)
	}
	return quotedList(names)
}

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = token.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}

func (s *script) query(ctx context.Context, logs feed.Logs, options Options) (string, error) {
	from := sqltext.Quote(s.Name)
	if len(options.Partitions) > 0 {
		from += " PARTITION (" + quotedList(options.Partitions) + ")"
	}
	from += " AS OF " + token.QuoteString(s.Bound.String())
	query := "SELECT " + s.columnList() + " FROM " + from
	if options.Where == "" {
		return query, nil
	}
	condition, err := logs.Host.Condition(ctx, from, options.Where)
	return query + " WHERE " + condition, err
}

// newFormat writes each chunk of the result as one INSERT.
func (s *script) newFormat() exec.Format {
	stored, head := s.stored(), " INTO "+sqltext.Quote(s.target)+" ("+s.columnList()+") VALUES"
	writers := make([]sqltext.ValueWriter, len(stored))
	for i := range stored {
		writers[i] = sqltext.NewValueWriter(&stored[i])
	}
	return func(dst []byte, columns []*vector.Vector, rows []int32) (_ []byte, count int, _ error) {
		dst = append(dst, "INSERT"...)
		verbEnd, hasErrorValue := len(dst), false
		for dst = append(dst, head...); count < len(rows) && (count == 0 || len(dst) < exec.ChunkSize); count++ {
			dst = append(dst, "\n("...)
			for i, write := range writers {
				v := columns[i].Value(rows[count])
				hasErrorValue = hasErrorValue || stored[i].Type == value.Enum && !v.IsNull() && v.Word == 0
				dst = append(write(dst, v), ',')
			}
			dst = append(dst[:len(dst)-1], "),"...)
		}
		if hasErrorValue { // Strict mode refuses to store an ENUM's.
			dst = slices.Insert(dst, verbEnd, []byte(" IGNORE")...)
		}
		return append(dst[:len(dst)-1], ";\n"...), count, nil
	}
}
