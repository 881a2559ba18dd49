package repartition

import (
	"bytes"
	"errors"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// operand is the expression of RANGE or LIST, or one of the columns of RANGE COLUMNS or LIST COLUMNS.
type operand struct {
	*expr.Expr
	evaluator expr.Evaluator
	appendKey sqltype.KeyAppender
	// column is nil for an expression.
	column *value.Column
	values *vector.Vector
}

// bindBounds is for RANGE and LIST. A row's operands make a sort key, in which NULL comes first as it does in partitioning.
func (p *placer) bindBounds(l level) (placeFunc, error) {
	operands, err := p.bindOperands(l)
	if err != nil {
		return nil, err
	}
	newSearch := p.newListSearch
	if l.is("RANGE") {
		newSearch = p.newRangeSearch
	}
	search, err := newSearch(operands)
	if err != nil {
		return nil, err
	}
	var key []byte
	return func(rows, ids []int32) (err error) {
		for _, o := range operands {
			if o.values, err = o.evaluator.Eval(&p.values, rows); err != nil {
				return err
			}
		}
		for _, at := range rows {
			key = key[:0]
			for _, o := range operands {
				if key, err = o.appendKey(key, o.values.Value(at)); err != nil {
					return err
				}
			}
			ids[at] = search(key)
		}
		return nil
	}, nil
}

func (p *placer) bindOperands(l level) (operands []*operand, _ error) {
	add := func(e *expr.Expr, column *value.Column) {
		operands = append(operands, &operand{Expr: e, evaluator: p.compile(e), appendKey: e.Type.KeyAppender(sqltype.ForOrder), column: column})
	}
	if !l.is("COLUMNS") {
		e, err := p.bindInteger(l)
		if err == nil {
			add(e, nil)
		}
		return operands, err
	}
	inputs, err := p.inputsListed(l)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		switch t := in.logged.Type; {
		case t.IsInteger(), t == value.Date, t == value.DateTime, t == value.Time, t == value.Char, t == value.VarChar:
		default:
			return nil, fmt.Errorf("%s cannot take %s, which is %s: only integers, DATE, DATETIME, TIME, CHAR, VARCHAR, BINARY and VARBINARY",
				l.method, in.logged.Name, in.typeName())
		}
		if err := in.checkCollation(); err != nil {
			return nil, err
		}
		if name := in.column.Type.Collation().Name; in.logged.Type == value.Char && strings.Contains(name, "_nopad_") {
			return nil, fmt.Errorf("it is not known how MariaDB compares %s, a CHAR in %s, in partitioning", in.logged.Name, name)
		}
		add(in.column.Read(), in.logged)
	}
	return operands, nil
}

// aboveAll follows the key of a bound's first values where the next one is MAXVALUE. No value's key starts with it.
const aboveAll = 0xFF

func (p *placer) newRangeSearch(operands []*operand) (func(key []byte) int32, error) {
	bounds := make([][]byte, len(p.scheme.values))
	for i, values := range p.scheme.values {
		var err error
		if bounds[i], err = p.keyOf(operands, values, true); err != nil {
			return nil, fmt.Errorf("partition %s: %w", p.defined[i].Name, err)
		}
		if i > 0 && bytes.Compare(bounds[i-1], bounds[i]) >= 0 {
			return nil, fmt.Errorf("the bound of partition %s is not above that of %s", p.defined[i].Name, p.defined[i-1].Name)
		}
	}
	return func(key []byte) int32 {
		if id := sort.Search(len(bounds), func(i int) bool { return string(key) < string(bounds[i]) }); id < len(bounds) {
			return int32(id)
		}
		return logtable.NoPartition
	}, nil
}

func (p *placer) newListSearch(operands []*operand) (func(key []byte) int32, error) {
	listed, others := map[string]int32{}, int32(logtable.NoPartition)
	for i, members := range p.scheme.values {
		if members == nil {
			if !p.mariaDB || others != logtable.NoPartition {
				return nil, errors.New("only MariaDB has a DEFAULT partition, and only one")
			}
			others = int32(i)
		}
		for _, member := range members {
			if member.Node != ddl.Tuple {
				member.Arguments = []ddl.Expression{member}
			}
			key, err := p.keyOf(operands, member.Arguments, false)
			if err != nil {
				return nil, fmt.Errorf("partition %s: %w", p.defined[i].Name, err)
			}
			if other, found := listed[string(key)]; found {
				return nil, fmt.Errorf("partition %s lists a value that %s has already", p.defined[i].Name, p.defined[other].Name)
			}
			listed[string(key)] = int32(i)
		}
	}
	return func(key []byte) int32 {
		if id, found := listed[string(key)]; found {
			return id
		}
		return others
	}, nil
}

// keyOf makes the key of a bound of RANGE, or of a member of LIST.
func (p *placer) keyOf(operands []*operand, values []ddl.Expression, isBound bool) (key []byte, _ error) {
	if len(values) != len(operands) {
		return nil, fmt.Errorf("it has %d values where the scheme takes %d", len(values), len(operands))
	}
	for i, o := range operands {
		if isBound && values[i].Node == ddl.MaxValue {
			return append(key, aboveAll), nil
		}
		v, err := p.constantFor(o, values[i])
		if err == nil && isBound && v.IsNull() {
			err = errors.New("a bound cannot be NULL")
		}
		if err == nil {
			key, err = o.appendKey(key, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return key, nil
}

// constantFor evaluates an item of VALUES, as a value of an operand's type.
func (p *placer) constantFor(o *operand, item ddl.Expression) (sqltype.Value, error) {
	e, err := p.bind(item, true)
	if err != nil {
		return sqltype.NullValue, err
	}
	if len(expr.Reads(e)) > 0 {
		return sqltype.NullValue, fmt.Errorf("%s is not a constant", e)
	}
	v, err := e.Evaluate()
	if err != nil || v.IsNull() {
		return v, err
	}
	fits := false
	switch class := o.Type.Class(); {
	case class.Integral():
		fits = e.Type.Class().Integral() && o.holds(e.Type.Integer(v))
	case !e.Type.Textual():
	case o.Type.Textual():
		v, fits = o.stored(v, e.Type.Collation())
	default:
		cast, err := p.env.Cast(e, o.Type)
		if err != nil {
			return v, err
		}
		v, err = cast.Evaluate()
		fits = err == nil && !v.IsNull()
	}
	if !fits {
		return v, fmt.Errorf("%s does not fit %s, which is %s", e, o.Expr, o.Type)
	}
	return v, nil
}

// holds tells whether an integer is in the range of a column, or has the sign of an expression.
func (o *operand) holds(n sqltype.Integer) bool {
	bits := 64
	if o.column != nil {
		size, _ := o.column.Storage()
		bits = 8 * size
	}
	switch {
	case o.Type.Class() == sqltype.Unsigned:
		return !n.Negative && n.Magnitude>>(bits-1) <= 1
	case n.Negative:
		return (n.Magnitude-1)>>(bits-1) == 0
	}
	return n.Magnitude>>(bits-1) == 0
}

// stored is a string of some collation as a column would hold it.
func (o *operand) stored(v sqltype.Value, from sqltype.Collation) (_ sqltype.Value, fits bool) {
	collation, text := o.Type.Collation(), v.Shown()
	if collation.IsBinary() {
		if text = string(from.Bytes(v)); o.column.Type == value.Char {
			text += strings.Repeat("\x00", max(0, o.column.Length-len(text)))
		}
		return sqltype.TextValue(text), len(text) <= o.column.Length
	}
	if from.IsBinary() {
		var decoded []byte
		decoded, fits = collation.Charset.Decode(nil, []byte(text))
		text = string(decoded)
	} else {
		_, fits = collation.Charset.Encode(nil, text)
	}
	if o.column.Type == value.Char {
		text = strings.TrimRight(text, " ")
	}
	return sqltype.TextValue(text), fits && int64(utf8.RuneCountInString(text)) <= o.Type.Length
}
