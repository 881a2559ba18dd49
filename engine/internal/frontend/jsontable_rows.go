package frontend

import (
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const codeMissingJSONValue = 3665

// jsonLevel is a path with its COLUMNS clause: either the top level of a JSON_TABLE, or a NESTED PATH.
type jsonLevel struct {
	path    jsontext.Path
	columns []jsonColumn
	nested  []*jsonLevel
}

type jsonColumnKind int

const (
	valueColumn jsonColumnKind = iota
	existsColumn
	ordinalityColumn
)

type jsonColumn struct {
	name string
	typ  sqltype.Type
	// index is the column's index in an output row.
	index            int
	kind             jsonColumnKind
	path             jsontext.Path
	onEmpty, onError jsonFallback
}

// jsonFallback is the response that ON EMPTY or ON ERROR asks for: an error, or a value.
type jsonFallback struct {
	fails bool
	value sqltype.Value
}

// each yields the rows of this level. For each value that the level's path finds, it fills in the level's columns, and
// then yields the rows of each nested level in turn. While one nested level yields, the columns of its siblings are
// NULL. If no nested level yields anything, the value still gives one row.
func (l *jsonLevel) each(env *expr.Env, within jsontext.Document, row []sqltype.Value, yield func([]sqltype.Value) error) (yielded bool, _ error) {
	found, err := l.path.Find(env.Context, nil, within)
	if err != nil {
		return false, err
	}
	for number, value := range found {
		for i := range l.columns {
			if row[l.columns[i].index], err = l.columns[i].value(env, value, number+1); err != nil {
				return false, err
			}
		}
		anyNested := false
		for _, nested := range l.nested {
			some, err := nested.each(env, value, row, yield)
			if err != nil {
				return false, err
			}
			anyNested = anyNested || some
		}
		if !anyNested {
			if err := yield(row); err != nil {
				return false, err
			}
		}
	}
	for i := range l.columns {
		row[l.columns[i].index] = sqltype.NullValue
	}
	return len(found) > 0, nil
}

func (c *jsonColumn) value(env *expr.Env, within jsontext.Document, ordinality int) (sqltype.Value, error) {
	if c.kind == ordinalityColumn {
		return sqltype.WordValue(int64(ordinality)), nil
	}
	var room [1]jsontext.Document
	found, err := c.path.Find(env.Context, room[:0], within)
	var value jsontext.Document
	switch {
	case err != nil:
		return sqltype.NullValue, err
	case c.kind == existsColumn:
		value = jsontext.Document(strconv.Itoa(min(len(found), 1)))
	case len(found) == 0 && c.onEmpty.fails:
		return sqltype.NullValue, expr.Errorf(codeMissingJSONValue, "JSON_TABLE finds no value for its column %s", c.name)
	case len(found) == 0:
		return c.onEmpty.value, nil
	case len(found) == 1:
		value = found[0]
	default:
		value = jsontext.View(jsontext.AppendArray(nil, found))
	}
	if v, fits := expr.StoreJSON(env, value, c.typ); fits {
		return v, nil
	}
	if c.onError.fails {
		return sqltype.NullValue, expr.Errorf(mysql.ER_WARN_DATA_OUT_OF_RANGE, "the value %.80s does not fit JSON_TABLE's column %s", value, c.name)
	}
	return c.onError.value, nil
}
