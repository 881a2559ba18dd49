package frontend

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// logsDatabase is the database of the built-in tables, such as changes.
const logsDatabase = "binlog"

// warnOfNoMatch inspects subject = value or subject IN (values). It warns of a test on a built-in column that is valid
// SQL and looks right but can never be true, such as table_name = 'shop.orders'.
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
