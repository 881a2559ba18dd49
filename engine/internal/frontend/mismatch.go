package frontend

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Some tests on the logs' columns are valid SQL and look right, but cannot tell one row from another:
// table_name = 'shop.orders', type = 'DELETED', primary_key IN (52, 53). Each gets a warning that says what to write.
// With --strict a warning is an error, so none is given for a test that could be meant.

// maxInspected bounds the values of a statement that are looked at, since an IN list can have a hundred thousand.
const maxInspected = 200

// mismatches is what a resolver keeps for those warnings.
type mismatches struct {
	origins   origins
	inspected int
	logged    map[string][]string // for loggedNames
	// comparedNames are the values that schema_name and table_name were compared with.
	comparedNames []comparedName
}

type comparedName struct{ column, name string }

// test is apply for an operator that tests its first operand against each of the others.
func (r *resolver) test(operator string, operands ...*expr.Expr) *expr.Expr {
	e := r.apply(operator, operands...)
	for _, value := range operands[1:] {
		r.warnOfNoMatch(operator, operands[0], value)
	}
	return e
}

func (r *resolver) warnOfNoMatch(operator string, left, right *expr.Expr) {
	for i := range min(len(left.Fields()), len(right.Fields())) {
		r.warnOfNoMatch(operator, left.Fields()[i], right.Fields()[i])
	}
	var hint string
	if column, found := r.origins.of[left.Column]; found && operator != "member of" {
		hint = r.whyNoMatch(column, operator, right)
	}
	if column, found := r.origins.of[right.Column]; found && hint == "" && operator != "like" {
		hint = r.whyNoMatch(column, operator, left)
	}
	if hint != "" {
		r.Env.Warn(mysql.ER_UNKNOWN_ERROR, hint)
	}
}

func (r *resolver) whyNoMatch(column logColumn, operator string, value *expr.Expr) string {
	isConstant := value.Op == expr.OpConstant
	if r.inspected++; r.inspected > maxInspected || value.Type.Kind == sqltype.KindNull || isConstant && value.Value.IsNull() {
		return ""
	}
	if slices.Contains([]string{"primary_key", "changed_columns", "tables", "partition_names"}, column.Name) {
		return whyNotInArray(column.Name, operator, value)
	}
	if operator == "!=" || operator == "<=>" || operator == "in" {
		operator = "="
	}
	// A test for '' is a habit, and harmless.
	if !isConstant || value.Type.Class() != sqltype.Chars || value.Value.Shown() == "" || operator != "=" && operator != "like" {
		return ""
	}
	switch column.Name {
	case "type", "status":
		return r.whyNoSuchWord(column, operator, value)
	case "schema_name", "table_name":
		if coercibility, _ := value.Type.Coercibility(); coercibility != sqltype.Explicit { // With COLLATE, case may not count.
			return r.whyNoSuchName(column.Name, operator, value.Value.Shown())
		}
	}
	return ""
}

// whyNotInArray is for a column that is a JSON array.
func whyNotInArray(column, operator string, value *expr.Expr) string {
	text, isText := value.Value.Shown(), value.Op == expr.OpConstant && value.Type.Class() == sqltype.Chars
	switch {
	case operator == "member of":
		if column == "tables" && isText && !strings.Contains(text, ".") {
			return advice.UnqualifiedMember(text)
		}
	case operator == "like":
		if isText && text != "" && !strings.ContainsAny(text[:1], `[%_\`) {
			return advice.ArrayPattern(column, text)
		}
	case value.Type.Kind == sqltype.KindJSON:
	case column == "primary_key":
		return advice.PrimaryKey
	case value.Op == expr.OpConstant:
		return advice.ArrayMember(column, value.String())
	default:
		return advice.ArrayMember(column, "value")
	}
	return ""
}

// The comment of a column that has only a few values starts with one, and has them all in capitals.
var capitals = regexp.MustCompile(`\b[A-Z_]{3,}\b`)

func (r *resolver) whyNoSuchWord(column logColumn, operator string, value *expr.Expr) string {
	words := capitals.FindAllString(column.Comment, -1)
	if len(words) == 0 || !strings.HasPrefix(column.Comment, words[0]) {
		if column.table.Name() == "events" && operator == "=" {
			return advice.RowsEvent(value.Value.Shown())
		}
		return ""
	}
	matches := func(word string) bool {
		test, err := r.Env.Call(operator, expr.Constant(column.Type, sqltype.TextValue(word)), value)
		if err != nil {
			return true // The statement fails for the same reason.
		}
		outcome, err := test.Evaluate()
		return err != nil || outcome.Word != 0
	}
	if column.table.Name() != "partition_changes" {
		words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "MOVE_") })
	}
	if slices.ContainsFunc(words, matches) {
		return ""
	}
	return advice.NoSuchWord(column.Name, value.Value.Shown(), words)
}

// whyNoSuchName is for a name that is written as in FROM: with its schema, or in quotes.
func (r *resolver) whyNoSuchName(column, operator, name string) string {
	schema, table, isQualified := strings.Cut(name, ".")
	if !isQualified && unquoted(name) == name {
		if operator == "=" {
			r.comparedNames = append(r.comparedNames, comparedName{column, name})
		}
		return ""
	}
	switch known := r.loggedNames(); {
	case slices.Contains(known[column], name):
	case !isQualified:
		return advice.QuotedName(column, operator, unquoted(name))
	case slices.Contains(known["schema_name"], unquoted(schema)):
		// A name with a dot in it is rare, but a pattern may be meant for one.
		if !slices.ContainsFunc(known[column], func(other string) bool { return strings.HasPrefix(other, schema+".") }) {
			return advice.QualifiedName(column, operator, unquoted(schema), unquoted(table))
		}
	}
	return ""
}

func unquoted(name string) string {
	if len(name) > 2 && name[0] == name[len(name)-1] && strings.ContainsAny(name[:1], "`\"'") {
		return name[1 : len(name)-1]
	}
	return name
}

// loggedNames lists some values of schema_name and of table_name: those that are quick to find.
func (r *resolver) loggedNames() map[string][]string {
	if r.logged != nil {
		return r.logged
	}
	names := map[string][]string{}
	for _, database := range r.Catalog.Databases() {
		if database != logsDatabase {
			names["schema_name"], names["table_name"] = append(names["schema_name"], database), append(names["table_name"], r.Catalog.Tables(database)...)
		}
	}
	r.logged = names
	return names
}

// logsDatabase is the database of the built-in tables, such as changes.
const logsDatabase = "binlog"

// warnOfCase warns of each compared name that the logs have only in another case. To list the names can take reading
// a log that the query does not need, so this waits until the query has found no row.
func (r *resolver) warnOfCase() {
	known := r.loggedNames()
	for _, compared := range r.comparedNames {
		names := known[compared.column]
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, compared.name) })
		if at >= 0 && !slices.Contains(names, compared.name) && !slices.Contains(r.comparedNames, comparedName{compared.column, names[at]}) {
			r.Env.Warn(mysql.ER_UNKNOWN_ERROR, advice.OtherCase(compared.column, compared.name, names[at]))
		}
	}
}
