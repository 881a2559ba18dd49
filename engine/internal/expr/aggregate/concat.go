package aggregate

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

const warningCutByGroupConcat = 1260

// concatRule has the settings of one GROUP_CONCAT. The call's inputs are in three runs: the values that DISTINCT
// compares, if there is a DISTINCT; the values as text; and the keys of ORDER BY.
type concatRule struct {
	env       *expr.Env
	distinct  int
	texts     []sqltype.Type
	keys      []vector.KeyColumn
	separator string
	limit     int
	collation sqltype.Collation
}

func bindConcat(env *expr.Env, a Arguments) (*Call, error) {
	t, err := concatType(env, a.Values)
	if err != nil {
		return nil, err
	}
	call := listCall(t, len(a.Values))
	rule := &concatRule{env: env, separator: a.Separator, limit: int(min(uint64(env.GroupConcatMaxLen), 1<<30)), collation: t.Collation()}
	for i := 0; i < len(a.Values) && a.Distinct; i++ {
		call.Inputs, rule.distinct = append(call.Inputs, expr.Rounded(a.Values[i])), i+1
	}
	for _, value := range a.Values {
		text, err := concatText(env, value, a.Distinct || len(a.Order) > 0)
		if err != nil {
			return nil, err
		}
		call.Inputs, rule.texts = append(call.Inputs, text), append(rule.texts, text.Type)
	}
	for _, key := range a.Order {
		e := expr.Rounded(key.Expr)
		call.Inputs, call.descending = append(call.Inputs, e), append(call.descending, key.Descending)
		rule.keys = append(rule.keys, vector.KeyColumn{Type: e.Type, Use: sqltype.ForOrder, Descending: key.Descending})
	}
	// With DISTINCT, MySQL returns the values sorted.
	for _, value := range call.Inputs[:rule.distinct] {
		rule.keys = append(rule.keys, vector.KeyColumn{Type: value.Type, Use: sqltype.ForOrder})
	}
	call.separator, call.NewStates = a.Separator, rule.newStates
	return call, nil
}

func concatType(env *expr.Env, values []*expr.Expr) (t sqltype.Type, err error) {
	texts := make([]*expr.Expr, len(values))
	for i, value := range values {
		if texts[i], err = env.Text(value); err != nil {
			return t, err
		}
	}
	t, err = env.CommonType(texts...)
	return t.Collation().LongText(), err
}

func concatText(env *expr.Env, value *expr.Expr, sorted bool) (_ *expr.Expr, err error) {
	switch {
	case value.Type.Class() == sqltype.Double:
		return value, nil // Env.Text would shorten a computed DOUBLE, which GROUP_CONCAT prints in full.
	case value.Type.Kind == sqltype.KindBit && sorted:
		// Where MySQL sorts the rows, it stores a BIT as an integer, and so prints its digits instead of its bytes.
		if value, err = env.Bits(value); err != nil {
			return nil, err
		}
	}
	return env.Text(value)
}

type concats struct {
	lists
	*concatRule
	printers []sqltype.Printer
	encoder  *vector.KeyEncoder
	columns  []*vector.Vector
	text     []byte
}

func (r *concatRule) newStates() States {
	c := &concats{concatRule: r, encoder: vector.NewKeyEncoder(r.keys)}
	c.lists = lists{check: interrupt.On(r.env.Context), prune: c.keepShown, slack: r.limit + 256}
	for _, t := range r.texts {
		c.printers = append(c.printers, t.Printer(r.env.Zone))
	}
	return c
}

func (c *concats) Add(rows Rows) error {
	keys, err := c.sortKeys(&rows)
	if err != nil {
		return err
	}
	texts := rows.Inputs[c.distinct:][:len(c.texts)]
	var short [8]byte
	for i, row := range rows.Rows {
		l, it := &c.groups[rows.Groups[i]], item{rank: rows.rank(row)}
		switch {
		case keys == nil:
		case keys.Tags[row] == sqltype.Plain:
			it.key = binary.BigEndian.AppendUint64(short[:0], uint64(keys.Words[row]))
		default:
			it.key = keys.Bytes(keys.Words[row])
		}
		if anyNull(texts, row) || !l.wants(it) {
			continue
		}
		if it.text, err = c.textOf(texts, row); err != nil {
			return err
		}
		if err := c.add(l, it); err != nil {
			return err
		}
	}
	return nil
}

// sortKeys encodes the sort key of each row. It returns nil if there are no keys, and the items are ordered by rank
// alone.
func (c *concats) sortKeys(rows *Rows) (*vector.Vector, error) {
	if len(c.keys) == 0 || len(rows.Rows) == 0 {
		return nil, nil
	}
	c.columns = append(append(c.columns[:0], rows.Inputs[c.distinct+len(c.texts):]...), rows.Inputs[:c.distinct]...)
	// The encoder needs rising rows without repeats, which Rows does not promise.
	selected := rows.Rows
	for i := 1; i < len(selected); i++ {
		if selected[i] <= selected[i-1] {
			selected = slices.Compact(slices.Sorted(slices.Values(selected)))
			break
		}
	}
	size := int(selected[len(selected)-1]) + 1
	for _, column := range c.columns {
		size = max(size, len(column.Words))
	}
	return c.encoder.Encode(c.columns, size, selected)
}

// textOf returns a row's text, cut to one byte more than the limit. That is enough to tell whether the result is cut,
// and where.
func (c *concats) textOf(texts []*vector.Vector, row int32) ([]byte, error) {
	c.text = c.text[:0]
	for i, v := range texts {
		if !c.texts[i].Textual() {
			c.text = c.printers[i](c.text, v.Value(row))
			continue
		}
		text, err := c.collation.ToExact(v.Value(row))
		if err != nil {
			return nil, err
		}
		c.text = append(c.text, text[:min(len(text), c.limit+1)]...)
	}
	return c.text[:min(len(c.text), c.limit+1)], nil
}

// keepShown prunes a list. It keeps the sorted items up to the first that passes the length limit, since no later item
// can appear in the result.
func (c *concats) keepShown(kept, all *list, refs []itemRef) {
	for _, ref := range refs {
		it, offset := all.at(ref), len(kept.items)
		if len(it.text)+len(c.separator) == 0 && kept.count > 0 {
			continue
		}
		if kept.append(it); int(kept.text)+int(kept.count-1)*len(c.separator) > c.limit {
			kept.cutoff = uint32(offset) + 1
			return
		}
	}
}

func (c *concats) Results(groups []int32) (*vector.Vector, error) {
	return c.results(groups, func(at int32, l *list, refs []itemRef) error {
		c.join(l, refs)
		value := sqltype.BytesValue(c.text)
		if !c.collation.IsBinary() {
			value = c.collation.FromExact(value.Text)
		}
		c.output.Set(at, value)
		return nil
	})
}

// join builds a list's result in c.text, and warns if it has to be cut.
func (c *concats) join(l *list, refs []itemRef) {
	c.text = c.text[:0]
	row := 0
	for i, ref := range refs {
		text := l.at(ref).text
		if len(text)+len(c.separator) > 0 { // Items that add nothing are not counted, since pruning may have dropped them.
			row++
		}
		if i > 0 {
			c.text = append(c.text, c.separator...)
		}
		if c.text = append(c.text, text...); len(c.text) <= c.limit {
			continue
		}
		end := c.limit
		for !c.collation.IsBinary() && end > 0 && !utf8.RuneStart(c.text[end]) {
			end--
		}
		c.text = c.text[:end]
		c.env.Warn(warningCutByGroupConcat, fmt.Sprintf("Row %d was cut by GROUP_CONCAT(): raise group_concat_max_len", row))
		return
	}
}
