package jsontable

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// New returns the node of a JSON_TABLE.
func New(ctx *sql.Context, document sql.Expression, spec *ast.JSONTableSpec) (sql.Node, error) {
	if _, isSubquery := document.(*plan.Subquery); isSubquery {
		return nil, errors.New("the document of JSON_TABLE cannot be a subquery, as in MySQL: join it as a derived table")
	}
	document, err := exact.Document(ctx, "json_table", document)
	if err != nil {
		return nil, err
	}
	n := &node{document: document}
	n.top, err = n.define(ctx, spec)
	return n, err
}

// define adds a level's columns to the schema, in the order in which they are written.
func (n *node) define(ctx *sql.Context, spec *ast.JSONTableSpec) (*level, error) {
	path, err := jsontext.ParsePath(spec.Path)
	if err != nil {
		return nil, err
	}
	l := &level{path: path}
	for _, definition := range spec.Columns {
		if definition.Spec != nil {
			nested, err := n.define(ctx, definition.Spec)
			if err != nil {
				return nil, err
			}
			l.nested = append(l.nested, nested)
			continue
		}
		c, err := newColumn(ctx, definition)
		if err != nil {
			return nil, fmt.Errorf("JSON_TABLE's column %s: %w", definition.Name.String(), err)
		}
		c.place, n.schema = len(n.schema), append(n.schema, c.Column)
		l.columns = append(l.columns, c)
	}
	return l, nil
}

func newColumn(ctx *sql.Context, definition *ast.JSONTableColDef) (c column, err error) {
	c.Column = &sql.Column{Name: definition.Name.String(), Type: types.Uint32, Nullable: true}
	if definition.Type.Autoincrement { // The parser's way to say FOR ORDINALITY.
		c.kind = ordinalityColumn
		return c, nil
	}
	options := definition.Opts
	if options.Exists {
		c.kind = existsColumn
	}
	if c.Type, err = columnType(ctx, definition.Type); err != nil {
		return c, err
	}
	var pathErr, emptyErr, errorErr error
	c.path, pathErr = jsontext.ParsePath(options.Path)
	c.onEmpty, emptyErr = newFallback(ctx, options.ErrorOnEmpty, options.ValOnEmpty, c.Type)
	c.onError, errorErr = newFallback(ctx, options.ErrorOnError, options.ValOnError, c.Type)
	return c, errors.Join(pathErr, emptyErr, errorErr)
}

func columnType(ctx *sql.Context, written ast.ColumnType) (sql.Type, error) {
	if strings.EqualFold(written.Type, "time") {
		digits, err := strconv.Atoi(string(cmp.Or(written.Length, ast.NewIntVal([]byte("0"))).Val))
		if err != nil || digits > 6 {
			return nil, errors.New("a TIME has at most 6 decimals")
		}
		return sqltype.TimeType(digits), nil
	}
	t, err := types.ColumnTypeToType(&written)
	if err != nil {
		return nil, err
	}
	switch class := sqltype.ClassOf(t); {
	case t.Type() == sqltypes.Year, t.Type() == sqltypes.Bit, t.Type() == sqltypes.Timestamp, class == sqltype.Double && written.Scale != nil:
	case class == sqltype.Chars:
		return sqltype.Connection(ctx).Retype(t.(sql.StringType)), nil
	case class.Numeric(), class == sqltype.Bytes, class == sqltype.Datetime, class == sqltype.Document:
		return t, nil
	}
	return nil, fmt.Errorf("the type %s is not supported", t)
}

func newFallback(ctx *sql.Context, fails bool, value ast.Expr, to sql.Type) (fallback, error) {
	if _, isNull := value.(*ast.NullVal); isNull || value == nil {
		return fallback{fails: fails}, nil
	}
	literal, ok := value.(*ast.SQLVal)
	if !ok || literal.Type != ast.StrVal {
		return fallback{}, errors.New(`DEFAULT takes JSON in quotes, as in '7' or '"none"'`)
	}
	document, err := jsontext.Parse(string(literal.Val))
	if err != nil {
		return fallback{}, err
	}
	v, fits := exact.StoreJSON(ctx, document, to)
	if !fits {
		return fallback{}, fmt.Errorf("the default %s does not fit %s", document, to)
	}
	return fallback{value: v}, nil
}
