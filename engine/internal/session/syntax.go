package session

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// honoured lists the nodes of a syntax tree that a statement may have, each with the fields that
// it may set. The parser reads more than we run, and a field that nothing reads is a clause that
// is dropped in silence. So whatever is not listed is refused, and a test requires for each entry
// a statement that uses it, with MySQL's answer.
var honoured = map[string]string{
	// Queries.
	"Select":          "With Comments QueryOpts SelectExprs Into From Where GroupBy Having Window OrderBy Limit Lock",
	"QueryOpts":       "All Distinct StraightJoinHint SQLCalcFoundRows SQLCache SQLNoCache",
	"SetOp":           "With Left Type Right OrderBy Limit Into Lock",
	"ParenSelect":     "Select",
	"ValuesStatement": "Rows Columns",
	"With":            "Ctes Recursive",
	"CommonTableExpr": "AliasedTableExpr Columns",
	"AliasedExpr":     "Expr As InputExpression StartParsePos EndParsePos",
	"StarExpr":        "TableName",
	"Where":           "Type Expr",
	"Order":           "Expr Direction",
	"Limit":           "Offset Rowcount",
	"Lock":            "Type Tables",
	"Into":            "Variables",
	"WindowDef":       "Name NameRef PartitionBy OrderBy Frame",
	"Over":            "NameRef PartitionBy OrderBy Frame",
	"Frame":           "Unit Extent",
	"FrameExtent":     "Start End",
	"FrameBound":      "Type Expr",

	// Tables.
	"AliasedTableExpr": "Expr Partitions As Hints Lateral",
	"TableName":        "DbQualifier Name",
	"IndexHints":       "Type Indexes",
	"ParenTableExpr":   "Exprs",
	"JoinTableExpr":    "LeftExpr Join RightExpr Condition",
	"JoinCondition":    "On Using",
	"TableFuncExpr":    "Name Exprs Alias Columns",
	"JSONTableExpr":    "Data Spec Alias",
	"JSONTableSpec":    "Path Columns",
	"JSONTableColDef":  "Name Type Opts Spec",
	"JSONTableColOpts": "Path Exists ValOnEmpty ValOnError ErrorOnEmpty ErrorOnError",
	"ColumnType":       "Type Length Scale Unsigned Autoincrement",

	// Expressions.
	"ColName":           "Qualifier Name",
	"SQLVal":            "Type Val",
	"NullVal":           "",
	"ParenExpr":         "Expr",
	"AndExpr":           "Left Right",
	"OrExpr":            "Left Right",
	"XorExpr":           "Left Right",
	"NotExpr":           "Expr",
	"IsExpr":            "Operator Expr",
	"ComparisonExpr":    "Left Operator Right Escape",
	"RangeCond":         "Left Operator From To",
	"BinaryExpr":        "Left Operator Right",
	"UnaryExpr":         "Operator Expr",
	"IntervalExpr":      "Expr Unit",
	"CollateExpr":       "Expr Collation",
	"CaseExpr":          "Expr Whens Else",
	"When":              "Cond Val",
	"Subquery":          "Select Columns",
	"ExistsExpr":        "Subquery",
	"FuncExpr":          "Name Distinct Exprs Over",
	"GroupConcatExpr":   "Distinct Exprs OrderBy Separator",
	"Separator":         "SeparatorString DefaultSeparator",
	"ConvertExpr":       "Name Expr Type",
	"ConvertType":       "Type Length Scale Operator Charset",
	"ConvertUsingExpr":  "Expr Type",
	"CharExpr":          "Exprs Type",
	"SubstrExpr":        "Name StrVal From To",
	"TrimExpr":          "Dir Pattern Str",
	"ExtractFuncExpr":   "Name Unit Expr",
	"TimestampFuncExpr": "Name Unit Expr1 Expr2",

	// Other statements.
	"Set":               "Comments Exprs",
	"SetVarExpr":        "Scope Name Expr",
	"Default":           "",
	"Use":               "DBName",
	"Kill":              "Connection ConnID",
	"Explain":           "Statement Analyze ExplainFormat",
	"Show":              "Type Scope Full Table Database IfNotExists ShowTablesOpt Filter ShowIndexFilterOpt ShowCollationFilterOpt CountStar Limit",
	"ShowTablesOpt":     "DbName Filter",
	"ShowFilter":        "Like Filter",
	"ShowGrants":        "CurrentUser",
	"ShowPrivileges":    "",
	"Prepare":           "Name Expr",
	"Execute":           "Name VarList",
	"Deallocate":        "Name",
	"Begin":             "TransactionCharacteristic",
	"Commit":            "",
	"Rollback":          "",
	"Savepoint":         "Identifier",
	"RollbackSavepoint": "Identifier",
	"ReleaseSavepoint":  "Identifier",
	"LockTables":        "Tables",
	"TableAndLockType":  "Table Lock",
	"UnlockTables":      "",
	"DDL": "Action Table Temporary IfExists IfNotExists OrReplace ViewSpec TableSpec OptSelect FromViews FromTables " +
		"SubStatementPositionStart SubStatementPositionEnd SpecialCommentMode",
	"ViewSpec":        "ViewName Columns ViewExpr Algorithm Definer Security",
	"OptSelect":       "Select",
	"TableSpec":       "TableOpts Indexes",
	"TableOption":     "Name Value",
	"IndexDefinition": "Info Fields",
	"IndexInfo":       "Type Name",
	"IndexField":      "Column Order",
}

// clauseNames puts in SQL's words the nodes and fields that users write and we refuse.
var clauseNames = map[string]string{
	"AliasedTableExpr.AsOf": "AS OF", "ShowTablesOpt.AsOf": "AS OF", "QueryOpts.DistinctOn": "DISTINCT ON", "Nextval": "NEXT VALUE FOR",
	"MatchExpr": "MATCH … AGAINST", "ValuesFuncExpr": "VALUES()", "Default.ColName": "DEFAULT()", "FuncExpr.Qualifier": "a stored function",
	"Show.Extended": "SHOW EXTENDED", "ShowGrants.For": "SHOW GRANTS FOR", "Explain.Plan": "EXPLAIN PLAN",
	"ViewSpec.CheckOption": "WITH CHECK OPTION", "TableSpec.Constraints": "a constraint on a temporary table",
	"IndexInfo.Primary": "PRIMARY KEY on a temporary table", "IndexInfo.Unique": "UNIQUE on a temporary table",
	"TableSpec.PartitionOpt": "PARTITION BY on a temporary table", "ColumnType.Zerofill": "ZEROFILL", "ColumnType.EnumValues": "ENUM or SET in JSON_TABLE",
}

func notSupported(clause string) error {
	return newError(mysql.ER_NOT_SUPPORTED_YET, "%s is not supported", clause)
}

// guardSyntax refuses a node that has anything but what is honoured.
func guardSyntax(node reflect.Value) error {
	if _, known := honoured[node.Type().Name()]; !known {
		return notSupported(clauseName(node.Type().Name()))
	}
	switch n := pointerTo(node).(type) {
	case *ast.Into:
		if len(n.Variables) == 0 {
			return refusal("INTO OUTFILE and INTO DUMPFILE are", "redirect the client's output instead")
		}
	case *ast.Select:
		if err := guardHints(n.Comments); err != nil {
			return err
		}
	case *ast.Explain:
		// TRADITIONAL is the default, so it too gets the tree.
		if format := strings.ToUpper(n.ExplainFormat); format != "" && format != "TREE" && format != "TRADITIONAL" {
			return notSupported("EXPLAIN FORMAT=" + format)
		}
	}
	for i := range node.NumField() {
		if !allowedFields()[node.Type().Name()+"."+node.Type().Field(i).Name] && isSet(node.Field(i)) {
			return notSupported(clauseName(node.Type().Name() + "." + node.Type().Field(i).Name))
		}
	}
	return nil
}

var allowedFields = sync.OnceValue(func() map[string]bool {
	allowed := map[string]bool{}
	for node, fields := range honoured {
		for field := range strings.FieldsSeq(fields) {
			allowed[node+"."+field] = true
		}
	}
	return allowed
})

func clauseName(name string) string { return cmp.Or(clauseNames[name], "the syntax "+name) }

// isSet tells whether a field of a node holds anything that the statement said.
func isSet(field reflect.Value) bool {
	switch field.Kind() {
	case reflect.Slice:
		return field.Len() > 0
	case reflect.Interface:
		return !field.IsNil() && (field.Elem().Kind() != reflect.Pointer || !field.Elem().IsNil())
	}
	return !field.IsZero() && field.Type() != reflect.TypeFor[ast.AuthInformation]()
}

// leaves are the structs in a syntax tree that are not nodes.
var leaves = []reflect.Type{reflect.TypeFor[ast.ColIdent](), reflect.TypeFor[ast.TableIdent](), reflect.TypeFor[ast.AuthInformation]()}

// eachNode visits the nodes of a tree from the top down, as structs. It goes by reflection since
// the parser's own Walk leaves branches out, and a guard must not.
func eachNode(tree ast.Statement, visit func(node reflect.Value) error) error {
	var walk func(v reflect.Value, depth int) error
	walk = func(v reflect.Value, depth int) (err error) {
		switch v.Kind() {
		case reflect.Interface:
			return walk(v.Elem(), depth)
		case reflect.Pointer:
			if depth > maxDepth {
				return tooDeep()
			}
			return walk(v.Elem(), depth+1)
		case reflect.Struct:
			if slices.Contains(leaves, v.Type()) || !v.CanInterface() {
				return nil
			}
			err = visit(v)
			for i := 0; i < v.NumField() && err == nil; i++ {
				if isSet(v.Field(i)) {
					err = walk(v.Field(i), depth)
				}
			}
		case reflect.Slice:
			for i := 0; i < v.Len() && err == nil && v.Type().Elem().Kind() != reflect.Uint8; i++ {
				err = walk(v.Index(i), depth)
			}
		}
		return err
	}
	return walk(reflect.ValueOf(tree), 0)
}

// pointerTo is a node as the parser's own code holds it, or nil for one that it holds by value.
func pointerTo(node reflect.Value) any {
	if !node.CanAddr() {
		return nil
	}
	return node.Addr().Interface()
}

// planHints only steer MySQL's optimizer, so a query's rows are the same without them.
var planHints = strings.Fields(`BKA NO_BKA BNL NO_BNL HASH_JOIN NO_HASH_JOIN DERIVED_CONDITION_PUSHDOWN NO_DERIVED_CONDITION_PUSHDOWN
	MERGE NO_MERGE JOIN_FIXED_ORDER JOIN_ORDER JOIN_PREFIX JOIN_SUFFIX INDEX NO_INDEX GROUP_INDEX NO_GROUP_INDEX JOIN_INDEX NO_JOIN_INDEX
	ORDER_INDEX NO_ORDER_INDEX INDEX_MERGE NO_INDEX_MERGE MRR NO_MRR NO_ICP NO_RANGE_OPTIMIZATION SKIP_SCAN NO_SKIP_SCAN
	SEMIJOIN NO_SEMIJOIN SUBQUERY QB_NAME`)

// hintPattern matches one hint. Its groups are the name and the first word in its parentheses.
var hintPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)(?:\s*\(\s*(\w*)(?:'[^']*'|[^)])*\))?`)
})

// hints lists the optimizer hints among a SELECT's comments, as matches of hintPattern.
func hints(comments ast.Comments) (all [][]string) {
	for _, comment := range comments {
		if text, isHint := strings.CutPrefix(string(comment), "/*+"); isHint {
			all = append(all, hintPattern().FindAllStringSubmatch(text, -1)...)
		}
	}
	return all
}

func guardHints(comments ast.Comments) error {
	for _, hint := range hints(comments) {
		switch name := strings.ToUpper(hint[1]); {
		case name == "MAX_EXECUTION_TIME", slices.Contains(planHints, name):
		case name != "SET_VAR":
			return notSupported("the hint " + name)
		case !slices.Contains(idleVariables, strings.ToLower(hint[2])):
			return notSupported("the hint SET_VAR for " + hint[2])
		}
	}
	return nil
}
