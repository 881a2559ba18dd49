package aggregate

import (
	"slices"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const warningCutByGroupConcat = 1260

func concatType(ctx *sql.Context, args []sql.Expression) sql.Type {
	texts := make([]sql.Expression, len(args))
	for i, arg := range args {
		texts[i] = exact.Text(ctx, arg)
	}
	if c := sqltype.CollationOf(exact.Unify(ctx, texts...)[0].Type(ctx)); !c.IsBinary() {
		return c.LongText()
	}
	return types.LongBlob
}

// concat is GROUP_CONCAT.
type concat struct {
	*concatRule
	// Each item is a row's sort keys, then its text.
	items  [][]any
	length int
}

type concatRule struct {
	types     []sql.Type // of the arguments
	order     tuple.Order
	separator string
	limit     int
	collation sqltype.Collation
}

// startConcat lays the arguments out as: the values, which DISTINCT compares;
// the same as text; the sort keys.
func startConcat(ctx *sql.Context, f *Function) error {
	setting, err := ctx.GetSessionVariable(ctx, "group_concat_max_len")
	if err != nil {
		return err
	}
	limit, _ := setting.(uint64)
	call := f.call
	if !call.distinct {
		f.Args = nil
	}
	for _, arg := range call.Args {
		if types.IsBit(arg.Type(ctx)) && (call.distinct || len(call.order) > 0) {
			arg = exact.Bits(ctx, arg) // MySQL sorts it as an integer, and then gives its digits.
		}
		// exact.Text would shorten a computed DOUBLE, which GROUP_CONCAT prints in full.
		if sqltype.ClassOf(arg.Type(ctx)) != sqltype.Double {
			arg = exact.Text(ctx, arg)
		}
		f.Args = append(f.Args, arg)
	}
	rule := &concatRule{
		types: tuple.Types(ctx, f.Args[len(f.Args)-len(call.Args):]), order: tuple.NewOrder(ctx, call.order),
		separator: call.separator, limit: int(min(limit, 1<<30)), collation: sqltype.CollationOf(call.typ),
	}
	f.Args = append(f.Args, call.order.ToExpressions()...)
	f.Ordered, f.newState = true, func() State { return &concat{concatRule: rule} }
	return nil
}

func (c *concat) add(ctx *sql.Context, w *Workspace, args []any, n int64) error {
	keys := len(args) - len(c.order)
	w.bytes = w.bytes[:0]
	for i, v := range args[keys-len(c.types) : keys] {
		text, err := c.collation.ToExact(c.types[i], v)
		if err != nil {
			return err
		}
		w.bytes = append(w.bytes, text...)
	}
	item := append(slices.Clone(args[keys:]), string(w.bytes))
	for range n {
		if err := c.keep(ctx, w, item); err != nil {
			return err
		}
	}
	return nil
}

func (c *concat) keep(ctx *sql.Context, w *Workspace, item []any) error {
	if len(c.order) == 0 && c.length > c.limit+len(c.separator) {
		return nil
	}
	c.items = append(c.items, item)
	c.length += len(item[len(c.order)].(string)) + len(c.separator)
	return w.Add(ctx, budget.RowSize(ctx, item))
}

func (c *concat) Merge(ctx *sql.Context, w *Workspace, later State) error {
	for _, item := range later.(*concat).items {
		if err := c.keep(ctx, w, item); err != nil {
			return err
		}
	}
	return nil
}

func (c *concat) Result(ctx *sql.Context) (any, error) {
	if len(c.items) == 0 {
		return nil, nil
	}
	if err := tuple.Sort(ctx, c.items, c.order.Compare); err != nil {
		return nil, err
	}
	text := []byte{}
	for i, item := range c.items {
		if i > 0 {
			text = append(text, c.separator...)
		}
		if text = append(text, item[len(c.order)].(string)...); len(text) > c.limit {
			end := c.limit
			for !c.collation.IsBinary() && end > 0 && !utf8.RuneStart(text[end]) {
				end--
			}
			text = text[:end]
			ctx.Warn(warningCutByGroupConcat, "Row %d was cut by GROUP_CONCAT(): raise group_concat_max_len", i+1)
			break
		}
	}
	if c.collation.IsBinary() {
		return text, nil
	}
	return c.collation.FromExact(string(text)), nil
}
