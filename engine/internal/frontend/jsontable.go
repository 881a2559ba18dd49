package frontend

import (
	"strings"
	"sync"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// jsonTable lowers a JSON_TABLE. The scope has the tables that stand before it.
func (r *resolver) jsonTable(s *scope, syntax *ast.JSONTableExpr) plan.Node {
	if _, isSubquery := bare(syntax.Data).(*ast.Subquery); isSubquery {
		fail(mysql.ER_WRONG_ARGUMENTS, "the document of JSON_TABLE cannot be a subquery, as in MySQL: join it as a derived table")
	}
	node := &plan.Expand{Input: plan.OneRow(), Name: "JSON_TABLE", Argument: must(r.Env.Document("json_table", r.scalar(s, syntax.Data)))}
	top, env, columns := r.jsonLevel(node, syntax.Spec), r.Env, len(node.Output)
	node.Rows = func(document sqltype.Value, yield func([]sqltype.Value) error) error {
		if document.IsNull() {
			return nil
		}
		row := make([]sqltype.Value, columns)
		for i := range row {
			row[i] = sqltype.NullValue
		}
		_, err := top.each(env, jsontext.Document(document.Text), row, yield)
		return err
	}
	return node
}

// jsonLevel lowers one COLUMNS clause and those nested in it. It adds their columns to the node in the order in which
// they are written.
func (r *resolver) jsonLevel(node *plan.Expand, spec *ast.JSONTableSpec) *jsonLevel {
	level := &jsonLevel{path: must(jsontext.ParsePath(spec.Path))}
	for _, definition := range spec.Columns {
		if definition.Spec != nil {
			level.nested = append(level.nested, r.jsonLevel(node, definition.Spec))
			continue
		}
		c := r.jsonColumn(definition)
		c.index = len(node.Output)
		node.Output = append(node.Output, &expr.Column{Name: c.name, Type: c.typ, Nullable: true})
		level.columns = append(level.columns, c)
	}
	return level
}

func (r *resolver) jsonColumn(definition *ast.JSONTableColDef) jsonColumn {
	c := jsonColumn{name: definition.Name.String()}
	if definition.Type.Autoincrement { // The parser's way to say FOR ORDINALITY.
		c.kind, c.typ = ordinalityColumn, sqltype.Type{Kind: sqltype.KindInt, Unsigned: true}
		return c
	}
	options := definition.Opts
	if options.Exists {
		c.kind = existsColumn
	}
	c.typ, c.path = r.columnType(c.name, definition.Type), must(jsontext.ParsePath(options.Path))
	c.onEmpty, c.onError = r.jsonFallback(c, options.ValOnEmpty), r.jsonFallback(c, options.ValOnError)
	return c
}

func (r *resolver) columnType(column string, written ast.ColumnType) sqltype.Type {
	refuseIf(bool(written.Zerofill), "ZEROFILL")
	name, length, scale := strings.ToLower(written.Type), typeSize(written.Length), typeSize(written.Scale)
	t, known := namedTypes()[name]
	switch class := t.Class(); {
	case !known || class == sqltype.Double && scale >= 0:
		unsupported("the type %s of JSON_TABLE's column %s is not supported", strings.ToUpper(name), column)
	case t.IsInteger():
		t.Unsigned = bool(written.Unsigned)
	case class == sqltype.Decimal && length >= 0:
		if length > sqltype.MaxPrecision || scale > min(length, sqltype.MaxScale) {
			fail(mysql.ER_TOO_BIG_PRECISION, "JSON_TABLE's column %s has more digits than a DECIMAL can", column)
		}
		t = sqltype.DecimalType(length-max(scale, 0), max(scale, 0))
	case class == sqltype.Datetime || class == sqltype.Time:
		if length > 6 {
			fail(mysql.ER_TOO_BIG_PRECISION, "JSON_TABLE's column %s has more than 6 decimals of a second", column)
		}
		t.Scale = uint8(max(length, 0))
	case t.Kind == sqltype.KindVarChar && length < 0:
		fail(mysql.ER_PARSE_ERROR, "JSON_TABLE's column %s needs a length, as in %s(100)", column, strings.ToUpper(name))
	case t.IsString() && t.Kind != sqltype.KindText && length >= 0:
		t.Length = int64(length)
	}
	if t.Class() == sqltype.Chars {
		return t.WithCollation(r.Env.Collation)
	}
	return t
}

// namedTypes maps the name of each type that a column of JSON_TABLE can have to that type, with its default size.
var namedTypes = sync.OnceValue(func() map[string]sqltype.Type {
	text, bytes := sqltype.DefaultCollation, sqltype.BinaryCollation
	types := map[string]sqltype.Type{}
	for names, t := range map[string]sqltype.Type{
		"bool,boolean": sqltype.Boolean, "tinyint,int1": {Kind: sqltype.KindTinyInt}, "smallint,int2": {Kind: sqltype.KindSmallInt},
		"mediumint,int3": {Kind: sqltype.KindMediumInt}, "int,integer,int4": sqltype.Int32, "bigint,int8": sqltype.Int64,
		"decimal,dec,numeric,fixed": sqltype.DecimalType(10, 0), "float,float4": sqltype.Float32, "double,double precision,real,float8": sqltype.Float64,
		"date": sqltype.DateOnly, "datetime": sqltype.DatetimeType(0), "time": sqltype.TimeType(0), "json": sqltype.JSON,
		"char,character": text.StringType(sqltype.KindChar, 1), "varchar,char varying,character varying": text.StringType(sqltype.KindVarChar, 0),
		"binary": bytes.StringType(sqltype.KindChar, 1), "varbinary": bytes.StringType(sqltype.KindVarChar, 0),
	} {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = t
		}
	}
	for prefix, bits := range map[string]int{"tiny": 8, "": 16, "medium": 24, "long": 32} {
		types[prefix+"text"], types[prefix+"blob"] = text.StringType(sqltype.KindText, 1<<bits-1), bytes.StringType(sqltype.KindText, 1<<bits-1)
	}
	return types
})

func (r *resolver) jsonFallback(c jsonColumn, value ast.Expr) jsonFallback {
	if _, isNull := value.(*ast.NullVal); isNull || value == nil || isFail(value) {
		return jsonFallback{fails: isFail(value), value: sqltype.NullValue}
	}
	literal, ok := value.(*ast.SQLVal)
	if !ok || literal.Type != ast.StrVal {
		fail(mysql.ER_INVALID_DEFAULT, `the DEFAULT of JSON_TABLE's column %s must be JSON in quotes, as in '7' or '"none"'`, c.name)
	}
	document := must(jsontext.Parse(string(literal.Val)))
	stored, fits := expr.StoreJSON(r.Env, document, c.typ)
	if !fits {
		fail(mysql.ER_INVALID_DEFAULT, "the default %s does not fit JSON_TABLE's column %s", document, c.name)
	}
	return jsonFallback{value: stored}
}
