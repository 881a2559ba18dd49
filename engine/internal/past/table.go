package past

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// table is a logged table at a bound.
type table struct {
	question *question
	stage    *schema.Stage
	wanted   names
	columns  []scan.Column
}

// Table is the one that name PARTITION (partitions) AS OF bound stands for. It reads the logs only for its columns.
func (l Logs) Table(env *expr.Env, name schema.Name, bound string, partitions []string) (scan.Table, error) {
	ctx, statement := l.Catalog.Begin(env.Context)
	q, err := l.ask(ctx, name, bound, env.Zone)
	if err != nil {
		return nil, fmt.Errorf("%s AS OF '%.100s': %w", name, bound, err)
	}
	d, err := q.define(ctx)
	if errors.Is(err, ErrNoTable) {
		return nil, expr.Errorf(mysql.ER_NO_SUCH_TABLE, "%s: %v", name, err)
	} else if err != nil {
		return nil, q.named(err)
	}
	t := &table{question: q, stage: d.Stage, wanted: namesOf(partitions)}
	for i := range d.Columns {
		c := &d.Columns[i]
		typ := sqltype.Of(c).Watched(name.String()+"."+c.Name, statement.Warn)
		t.columns = append(t.columns, scan.Column{Name: c.Name, Type: typ, Nullable: c.Nullable, PrimaryKey: slices.Contains(d.Key, i)})
	}
	return t, t.checkPartitions(partitions)
}

func (q *question) named(err error) error {
	return fmt.Errorf("%s AS OF %s: %w", q.name, q.bound, err)
}

func (t *table) checkPartitions(partitions []string) error {
	for _, name := range partitions {
		switch l := t.stage.Layout; {
		case l == nil, l.Owner(name) == "" && !l.HasAllNames():
			return t.question.named(errors.New("its partitions are not known there; " + earlierBase))
		case l.Method == "":
			return expr.Errorf(mysql.ER_PARTITION_CLAUSE_ON_NONPARTITIONED, "%s had no partitions at %s", t.stage.Name, t.question.bound)
		case l.Owner(name) == "":
			return expr.Errorf(mysql.ER_UNKNOWN_PARTITION, "Unknown partition '%s' in table '%s' at %s: the table partitions tells when each was there", name, t.stage.Name.Table, t.question.bound)
		}
	}
	return nil
}

func (t *table) Name() string           { return t.stage.Name.Table }
func (t *table) Columns() []scan.Column { return t.columns }

// Outline estimates a row for each hundred bytes of the dump, and for each logged change.
func (t *table) Outline(ctx context.Context, _ scan.Request) (outline scan.Outline, _ error) {
	const rowBytes, serverRows = 100, 1_000_000
	q := t.question
	if base := q.Source.Base(); base != nil {
		if section, err := base.SectionOf(t.stage.Name); err == nil {
			outline.Rows = (section.End - section.Start) / rowBytes
		}
	} else if q.listing.Login() != nil {
		outline.Rows = serverRows
	}
	for _, read := range q.views() {
		v, err := read(ctx)
		if err != nil {
			return outline, err
		}
		if v == nil {
			continue
		}
		cursor := v.snapshot.NewCursor(decoder.Needs{})
		for _, c := range v.snapshot.Chunks() {
			cursor.Reset(c)
			cursor.AnyStreamOf(t.stage.Name, func() bool {
				outline.Rows += cursor.Tally().Rows
				return false
			})
		}
		break
	}
	return outline, nil
}

func (t *table) Open(ctx context.Context, request scan.Request) (scan.Scan, error) {
	const partRows, fewestParts = 8 << 10, 8
	outline, err := t.Outline(ctx, request)
	return &tableScan{table: t, request: request, parts: fewestParts + int(outline.Rows/partRows)}, err
}

// tableScan finds the rows when its first part is read, since EXPLAIN opens a scan and reads nothing.
type tableScan struct {
	scan.Plain
	*table
	request scan.Request
	parts   int

	once   sync.Once
	ledger *ledger
	blocks []keptBlock
	err    error
}

func (s *tableScan) Parts() int             { return s.parts }
func (s *tableScan) Describe() string       { return "as of " + s.question.bound.String() }
func (s *tableScan) NewReader() scan.Reader { return &tableReader{scan: s} }

func (s *tableScan) Close() {
	if s.ledger != nil {
		s.ledger.Close()
	}
}

func (s *tableScan) find(ctx context.Context) error {
	return s.question.answer(ctx, func(r *route) error {
		h, err := newHistory(r)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(h.atBound.Columns, s.stage.Columns, func(a, b value.Column) bool {
			return a.Name == b.Name && sqltype.Recast(sqltype.Of(&a), sqltype.Of(&b)) == nil
		}) {
			return refusef("the logs and the base do not agree on its columns")
		}
		f, own, err := newFamily(ctx, h)
		if err != nil {
			return err
		}
		defer f.Close()
		if s.ledger, err = own.rowsAtBound(ctx, s.request, s.wanted); err == nil {
			s.blocks = s.ledger.keptBlocks()
		}
		return err
	})
}

type tableReader struct {
	scan    *tableScan
	present presentReader
}

func (r *tableReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	s := r.scan
	s.once.Do(func() {
		s.err = errors.New("the rows were not found") // It stands if there is a panic.
		if s.err = s.find(ctx); s.err != nil {
			s.err = s.question.named(s.err)
		}
	})
	if s.err != nil {
		return s.err
	}
	r.present.ledger = s.ledger
	for _, b := range s.blocks[part*len(s.blocks)/s.parts : (part+1)*len(s.blocks)/s.parts] {
		batch, err := r.present.read(b)
		if err == nil && len(batch.Rows) > 0 {
			err = yield(batch)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *tableReader) Close() {}
