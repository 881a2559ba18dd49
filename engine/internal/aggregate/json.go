package aggregate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func appendJSON(dst []byte, v any) []byte {
	if v == nil {
		return append(dst, "null"...)
	}
	return sqltype.AppendText(dst, types.JSON, v)
}

// array is JSON_ARRAYAGG.
type array struct {
	elements []byte // each after ", "
}

func startArray(_ *sql.Context, f *Function) error {
	f.Ordered, f.required, f.newState = true, 0, func() State { return new(array) }
	return nil
}

func (a *array) add(ctx *sql.Context, w *Workspace, args []any, n int64) error {
	w.bytes = appendJSON(append(w.bytes[:0], ", "...), args[0])
	for range n {
		if err := a.keep(ctx, w, w.bytes); err != nil {
			return err
		}
	}
	return nil
}

func (a *array) keep(ctx *sql.Context, w *Workspace, elements []byte) error {
	a.elements = append(a.elements, elements...)
	return w.Add(ctx, 2*int64(len(elements))) // Result makes a copy.
}

func (a *array) Merge(ctx *sql.Context, w *Workspace, later State) error {
	return a.keep(ctx, w, later.(*array).elements)
}

func (a *array) Result(*sql.Context) (any, error) {
	if len(a.elements) == 0 {
		return nil, nil
	}
	return sqltype.JSON(slices.Concat([]byte("["), a.elements[len(", "):], []byte("]"))), nil
}

// object is JSON_OBJECTAGG. The last value of a name wins.
type object struct {
	nameType sql.Type
	members  map[string]string
}

func startObject(ctx *sql.Context, f *Function) error {
	f.Args = []sql.Expression{exact.Text(ctx, f.Args[0]), exact.JSON(ctx, f.Args[1])}
	nameType := f.Args[0].Type(ctx)
	f.Ordered, f.required = true, 0
	f.newState = func() State { return &object{nameType: nameType, members: map[string]string{}} }
	return nil
}

func (o *object) add(ctx *sql.Context, w *Workspace, args []any, _ int64) error {
	if args[0] == nil {
		return sql.ErrJSONObjectAggNullKey.New()
	}
	w.bytes = sqltype.AppendText(w.bytes[:0], o.nameType, args[0])
	name := string(w.bytes)
	w.bytes = appendJSON(w.bytes[:0], args[1])
	return o.keep(ctx, w, name, string(w.bytes))
}

func (o *object) keep(ctx *sql.Context, w *Workspace, name, member string) error {
	old, replaced := o.members[name]
	o.members[name] = member
	growth := 2 * (len(member) - len(old))
	if !replaced {
		growth += budget.MapEntry + 2*len(name)
	}
	return w.Add(ctx, int64(growth))
}

func (o *object) Merge(ctx *sql.Context, w *Workspace, later State) error {
	for name, member := range later.(*object).members {
		if err := o.keep(ctx, w, name, member); err != nil {
			return err
		}
	}
	return nil
}

func (o *object) Result(ctx *sql.Context) (any, error) {
	if len(o.members) == 0 {
		return nil, nil
	}
	// MySQL keeps shorter names first.
	names := slices.Collect(maps.Keys(o.members))
	if err := tuple.Sort(ctx, names, func(a, b string) (int, error) {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)), nil
	}); err != nil {
		return nil, err
	}
	text := []byte("{")
	for i, name := range names {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(append(value.AppendQuoted(text, []byte(name)), ": "...), o.members[name]...)
	}
	return sqltype.JSON(append(text, '}')), nil
}
