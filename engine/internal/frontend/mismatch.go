package frontend

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// logsDatabase has the tables, such as changes, whose columns warnOfNoMatch knows.
const logsDatabase = "binlog"

// warnOfNoMatch takes a test that a subject equals one of some values. It warns of those on the logs'
// own columns that are valid SQL, look right, and can never hold.
func (r *resolver) warnOfNoMatch(subject *expr.Expr, values []*expr.Expr) {
	for _, value := range values {
		column, constant := subject.Column, value
		if column == nil {
			column, constant = value.Column, subject
		}
		if column == nil || column.Database != logsDatabase || constant.Op != expr.OpConstant || constant.Value.IsNull() {
			continue
		}
		if hint := r.whyNoMatch(column, constant); hint != "" {
			r.Env.Warn(mysql.ER_UNKNOWN_ERROR, hint)
			return
		}
	}
}

func (r *resolver) whyNoMatch(column *expr.Column, constant *expr.Expr) string {
	isJSON := column.Type.Kind == sqltype.KindJSON
	switch {
	case column.Name == "table_name" && constant.Type.IsString():
		schema, table, _ := strings.Cut(constant.Value.Text, ".")
		if table != "" && slices.Contains(r.Catalog.Tables(schema), table) {
			return advice.QualifiedTableName(schema, table)
		}
	case !isJSON || constant.Type.Kind == sqltype.KindJSON:
	case column.Name == "primary_key":
		return advice.PrimaryKey(constant.String())
	case column.Name == "changed_columns":
		return advice.ChangedColumn(constant.String())
	}
	return ""
}
