package repartition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/nearest"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// placer is a scheme that is bound to one definition of a table. It implements logtable.Placer.
type placer struct {
	*scheme
	definition *schema.Resolved
	mariaDB    bool

	// inputs are the columns that the scheme reads, and columns their places in the definition.
	inputs  []*input
	columns []int
	// placeMain and placeSub are for the scheme's two levels. The second may be nil.
	placeMain, placeSub placeFunc

	// cells are those of the current call of Place, and values has the same columns as the executor reads them.
	cells  []vector.Vector
	values vector.Batch
	subIDs []int32
}

// placeFunc sets each row's partition within one level, or logtable.NoPartition.
type placeFunc func(rows, ids []int32) error

// input is a column that a scheme reads.
type input struct {
	logged *value.Column
	// place is its index in placer.inputs, placer.cells and placer.values.
	place  int
	column expr.Column
	read   sqltype.CellReader
	values vector.Vector
}

func (s *scheme) NewPlacer(definition *schema.Resolved, mariaDB bool) (_ logtable.Placer, err error) {
	if definition.Table.HoldsSecrets() {
		return nil, errors.New("the table holds credentials, which are not read")
	}
	p := &placer{scheme: s, definition: definition, mariaDB: mariaDB}
	p.values.Load = p.loadValues
	if p.placeMain, err = p.bindLevel(s.main); err == nil && s.sub.count > 0 {
		p.placeSub, err = p.bindLevel(s.sub)
	}
	return p, err
}

func (p *placer) bindLevel(l level) (placeFunc, error) {
	switch {
	case l.is("KEY"):
		return p.bindKey(l)
	case l.is("HASH"):
		return p.bindHash(l)
	}
	return p.bindBounds(l)
}

func (p *placer) Columns() []int { return p.columns }

func (p *placer) Place(cells []vector.Vector, rows, ids []int32) error {
	p.cells = cells
	p.values.Reset(len(ids))
	p.values.Rows = rows
	if err := p.placeMain(rows, ids); err != nil || p.placeSub == nil {
		return err
	}
	p.subIDs = slices.Grow(p.subIDs[:0], len(ids))[:len(ids)]
	if err := p.placeSub(rows, p.subIDs); err != nil {
		return err
	}
	for _, at := range rows {
		if ids[at] != logtable.NoPartition {
			ids[at] = ids[at]*int32(p.sub.count) + p.subIDs[at]
		}
	}
	return nil
}

// inputNamed finds a column of the definition, and has its cells read from now on.
func (p *placer) inputNamed(name string) (*input, error) {
	table := p.definition.Table
	index := table.Index(name)
	if index < 0 {
		return nil, p.unknownColumn(name)
	}
	if place := slices.Index(p.columns, index); place >= 0 {
		return p.inputs[place], nil
	}
	c := &table.Columns[index]
	in := &input{logged: c, place: len(p.inputs), column: expr.Column{Name: c.Name, Type: sqltype.Of(c), Nullable: true}}
	in.read = in.column.Type.Reader(c)
	p.inputs, p.columns = append(p.inputs, in), append(p.columns, index)
	return in, nil
}

func (p *placer) unknownColumn(name string) error {
	if p.definition.NamesFrom == "" {
		return fmt.Errorf("no column is known as %s: %s", name, p.definition.ColumnWarning)
	}
	var names []string
	for _, c := range p.definition.Table.Columns {
		names = append(names, c.Name)
	}
	if meant := nearest.Word(name, names); meant != "" {
		return fmt.Errorf("there is no column %s: did you mean %s?", name, meant)
	}
	return fmt.Errorf("there is no column %s; if it was added later, start after that with --from", name)
}

// inputsListed is for the methods that take columns, and no expression.
func (p *placer) inputsListed(l level) (inputs []*input, _ error) {
	const mostColumns = 16
	for _, e := range l.by {
		if e.Node != ddl.ColumnName {
			return nil, fmt.Errorf("%s takes only the names of columns", l.method)
		}
		in, err := p.inputNamed(e.Text)
		if err != nil {
			return nil, err
		}
		if slices.Contains(inputs, in) {
			return nil, fmt.Errorf("%s names the column %s twice", l.method, e.Text)
		}
		inputs = append(inputs, in)
	}
	if len(inputs) == 0 || len(inputs) > mostColumns {
		return nil, fmt.Errorf("%s takes from 1 to %d columns", l.method, mostColumns)
	}
	return inputs, nil
}

// typeName is the first word of the column's type.
func (in *input) typeName() string {
	name, _, _ := strings.Cut(in.column.Type.String(), "(")
	return strings.ToUpper(name)
}

// checkCollation refuses text whose collation would have to be guessed.
func (in *input) checkCollation() error {
	if in.logged.Type.IsString() && in.column.Type.Collation().Guessed() {
		return fmt.Errorf("the collation of %s is not known: pass the table's definition with --schema", in.logged.Name)
	}
	return nil
}

func (p *placer) loadValues(place int, rows []int32) (*vector.Vector, error) {
	in, cells := p.inputs[place], &p.cells[place]
	v, doubtful := &in.values, in.logged.MayBeUncertain()
	v.Reset(p.values.Size, in.column.Type.Textual())
	for _, at := range rows {
		if cells.IsNull(at) {
			v.SetNull(at)
			continue
		}
		cell := cells.Bytes(cells.Words[at])
		if doubtful && in.logged.Uncertain(cell) {
			return nil, fmt.Errorf("it is not known whether %s is UNSIGNED, and a row's partition depends on that: pass the table's definition with --schema", in.logged.Name)
		}
		read, longer, err := in.read(v.Data, cell, p.env.Zone)
		switch {
		case err != nil:
			return nil, p.definition.Table.ColumnError(p.columns[place], err)
		case read.Tag != sqltype.Plain:
			v.Set(at, read)
		case v.Textual:
			v.SetAppended(at, longer)
		default:
			v.Words[at] = read.Word
		}
	}
	return v, nil
}

// bindHash is for HASH and LINEAR HASH. The server reads the number as signed, and NULL as the least of all.
func (p *placer) bindHash(l level) (placeFunc, error) {
	e, err := p.bindInteger(l)
	if err != nil {
		return nil, err
	}
	evaluator, partitionOf := p.compile(e), partitions.Hasher(l.method, l.count)
	return func(rows, ids []int32) error {
		numbers, err := evaluator.Eval(&p.values, rows)
		if err != nil {
			return err
		}
		for _, at := range rows {
			n := numbers.Words[at]
			if numbers.IsNull(at) {
				n = math.MinInt64
			}
			ids[at] = int32(partitionOf(n))
		}
		return nil
	}, nil
}

func (p *placer) compile(e *expr.Expr) expr.Evaluator {
	places := map[*expr.Column]int{}
	for _, in := range p.inputs {
		places[&in.column] = in.place
	}
	return e.Compile(places)
}
