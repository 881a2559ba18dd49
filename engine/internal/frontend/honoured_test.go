package frontend_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// The parser reads more than we run, and a field of its tree that nothing reads is a clause that is dropped in
// silence. So each field of each node that we run is in one of three lists, and one that a newer parser adds fails a test.

// honoured has the fields that are read. Each is in a statement with MySQL's recorded answer.
var honoured = map[string]string{
	// Queries.
	"Select":          "With Comments QueryOpts SelectExprs Into From Where GroupBy Having Window OrderBy Limit Lock",
	"QueryOpts":       "All Distinct StraightJoinHint SQLCalcFoundRows",
	"SetOp":           "With Left Type Right OrderBy Limit Into Lock",
	"ParenSelect":     "Select",
	"ValuesStatement": "Rows",
	"With":            "Ctes Recursive",
	"CommonTableExpr": "AliasedTableExpr Columns",
	"AliasedExpr":     "Expr As",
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
	"AliasedTableExpr": "Expr Partitions As Hints Lateral AsOf",
	"AsOf":             "Time",
	"TableName":        "DbQualifier Name",
	"IndexHints":       "Type Indexes",
	"ParenTableExpr":   "Exprs",
	"JoinTableExpr":    "LeftExpr Join RightExpr Condition",
	"JoinCondition":    "On Using",
	"TableFuncExpr":    "Name Exprs Alias",
	"JSONTableExpr":    "Data Spec Alias",
	"JSONTableSpec":    "Path Columns",
	"JSONTableColDef":  "Name Type Opts Spec",
	"JSONTableColOpts": "Path Exists ValOnEmpty ValOnError",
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
	"TrimExpr":          "Dir Pattern Str",
	"ExtractFuncExpr":   "Name Unit Expr",
	"TimestampFuncExpr": "Name Unit Expr1 Expr2",

	// Other statements.
	"Set":               "Exprs",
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
	"DDL":               "Action Table Temporary IfExists IfNotExists OrReplace ViewSpec TableSpec OptSelect FromViews FromTables",
	"ViewSpec":          "ViewName Columns ViewExpr Algorithm Definer Security",
	"OptSelect":         "Select",
	"TableSpec":         "TableOpts Indexes",
	"TableOption":       "Name Value",
	"IndexDefinition":   "Info Fields",
	"IndexInfo":         "Type Name",
	"IndexField":        "Column Order",
}

// refused has a statement for each field that we refuse.
var refused = map[string]string{
	"AsOf.All":                "SELECT * FROM t FOR VERSION ALL",
	"AsOf.Start":              "SELECT * FROM t FOR VERSION FROM 1 TO 2",
	"AsOf.End":                "SELECT * FROM t FOR VERSION FROM 1 TO 2",
	"AsOf.EndInclusive":       "SELECT * FROM t FOR VERSION BETWEEN 1 AND 2",
	"FuncExpr.Qualifier":      "SELECT hr.abs(1)",
	"Into.Outfile":            "EXPLAIN SELECT 1 INTO OUTFILE 'f'",
	"Into.Dumpfile":           "SELECT 1 INTO DUMPFILE 'f'",
	"ColumnType.Zerofill":     jsonTable("INT ZEROFILL"),
	"ColumnType.EnumValues":   jsonTable("ENUM('a')"),
	"Default.ColName":         "SET time_zone = DEFAULT(id)",
	"Explain.Plan":            "EXPLAIN PLAN SELECT 1",
	"Show.Extended":           "SHOW EXTENDED COLUMNS FROM t",
	"ShowTablesOpt.AsOf":      "DESCRIBE t AS OF '2026-01-01'",
	"ShowGrants.For":          "SHOW GRANTS FOR u",
	"ShowGrants.Using":        "SHOW GRANTS FOR u USING r",
	"DDL.OptLike":             "CREATE TEMPORARY TABLE u LIKE t",
	"ViewSpec.CheckOption":    "CREATE VIEW v AS SELECT 1 WITH CHECK OPTION",
	"TableSpec.Columns":       temporaryTable("(n INT)"),
	"TableSpec.Constraints":   temporaryTable("(KEY (n), CHECK (n))"),
	"TableSpec.PartitionOpt":  temporaryTable("(KEY (n)) PARTITION BY HASH (n)"),
	"IndexDefinition.Options": temporaryTable("(KEY (n) COMMENT 'c')"),
	"IndexInfo.Primary":       temporaryTable("(PRIMARY KEY (n))"),
	"IndexInfo.Unique":        temporaryTable("(UNIQUE (n))"),
	"IndexInfo.Spatial":       temporaryTable("(SPATIAL KEY (n))"),
	"IndexInfo.Fulltext":      temporaryTable("(FULLTEXT KEY (n))"),
	"IndexInfo.Vector":        temporaryTable("(VECTOR KEY (n))"),
	"IndexField.Length":       temporaryTable("(KEY (n(1)))"),
	"IndexField.Expression":   temporaryTable("(KEY ((n + 1)))"),
}

func jsonTable(typ string) string {
	return "SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a " + typ + " PATH '$')) j"
}

func temporaryTable(definition string) string {
	return "CREATE TEMPORARY TABLE u " + definition + " AS SELECT 1 n"
}

// inert has the fields that say nothing of their own, or that the parser never sets in a rewritten statement of a kind that we run.
var inert = map[string]string{
	"AsOf":      "StartInclusive",
	"QueryOpts": "DistinctOn SQLCache SQLNoCache", "AliasedExpr": "InputExpression StartParsePos EndParsePos", "Into": "Charset Fields Lines",
	"Over": "Name", "TableName": "SchemaQualifier", "TableFuncExpr": "Columns", "JSONTableColOpts": "ErrorOnEmpty ErrorOnError",
	"ColName": "StoredProcVal", "ValuesStatement": "Columns", "Set": "Comments", "ShowTablesOpt": "SchemaName", "LockTables": "SQLNode", "TableAndLockType": "SQLNode",
	"ColumnType": "ResolvedType Default OnUpdate GeneratedExpr Constraint ForeignKeyDef SRID Comment KeyOpt Null NotNull Stored Charset Collate BinaryCollate",
	"DDL": `Authentication ColumnOrder AutoIncSpec IndexSpec DefaultSpec TriggerSpec ProcedureSpec AlterCollationSpec AlterCommentSpec EventSpec
		NotNullSpec ColumnTypeSpec PartitionSpec AccountLimits ToColumn Column ColumnAction ConstraintAction User ToTables ConstraintIfExists
		SubStatementStr SubStatementPositionStart SubStatementPositionEnd SpecialCommentMode`,
}

// withoutCounterpart is honoured syntax that cannot be run on MySQL with the same result.
var withoutCounterpart = []string{
	"SELECT * FROM net_changes('hr.employees') n", "SELECT * FROM hr.employees AS OF 'now'", "KILL CONNECTION 1", "EXPLAIN ANALYZE SELECT 1", "EXPLAIN FORMAT = TREE SELECT 1",
	"SHOW GRANTS FOR CURRENT_USER", "SHOW PRIVILEGES", "SHOW TABLE STATUS FROM hr", "SHOW INDEX FROM t WHERE 1", "SHOW CREATE DATABASE IF NOT EXISTS hr",
}

// answered lists the recorded statements that both MySQL and we run, here and in package session.
func answered(t *testing.T) (statements []string) {
	for _, files := range []string{"testdata/*.txt", "../session/testdata/*.txt"} {
		for _, c := range (enginetest.Recording{Files: files}).Cases(t) {
			if c.Answered() {
				statements = append(statements, c.Statement)
			}
		}
	}
	return statements
}

// syntax is what some statements' trees have.
type syntax struct {
	nodes map[string]reflect.Type
	// fields are those that are set, as Node.Field.
	fields map[string]bool
}

func syntaxOf(t *testing.T, statements ...string) syntax {
	s := syntax{map[string]reflect.Type{}, map[string]bool{}}
	for _, text := range statements {
		// Some statements parse only in another SQL mode.
		if statement, err := (&frontend.Compiler{Env: expr.NewEnv(t.Context())}).Parse(text, false); err == nil {
			s.add(reflect.ValueOf(statement.Tree))
		}
	}
	return s
}

// leaves are the structs in a syntax tree that are not nodes.
var leaves = []reflect.Type{reflect.TypeFor[ast.ColIdent](), reflect.TypeFor[ast.TableIdent](), reflect.TypeFor[ast.AuthInformation]()}

func (s syntax) add(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		s.add(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			s.add(v.Index(i))
		}
	case reflect.Struct:
		if slices.Contains(leaves, v.Type()) {
			return
		}
		s.nodes[v.Type().Name()] = v.Type()
		for field, value := range v.Fields() {
			if !value.IsZero() {
				s.fields[v.Type().Name()+"."+field.Name] = true
				s.add(value)
			}
		}
	}
}

func TestEachFieldOfTheTreeIsAccountedFor(t *testing.T) {
	used := syntaxOf(t, slices.Concat(answered(t), withoutCounterpart)...)
	for _, node := range slices.Sorted(maps.Keys(used.nodes)) {
		if _, known := honoured[node]; !known {
			t.Errorf("the node %s is run, but is not listed", node)
		}
	}
	for node, fields := range honoured {
		if used.nodes[node] == nil {
			t.Fatalf("%s is honoured, but no recorded statement has it", node)
		}
		for field := range used.nodes[node].Fields() {
			switch name := node + "." + field.Name; {
			case slices.Contains(strings.Fields(fields), field.Name):
				if !used.fields[name] {
					t.Errorf("%s is honoured, but no recorded statement has it", name)
				}
			case field.IsExported() && field.Name != "Auth" && refused[name] == "" && !slices.Contains(strings.Fields(inert[node]), field.Name):
				t.Errorf("%s is neither honoured nor refused", name)
			}
		}
	}
}

func TestAFieldThatIsNotHonouredIsRefused(t *testing.T) {
	s := newSession(t)
	for field, statement := range refused {
		if !syntaxOf(t, statement).fields[field] {
			t.Errorf("%s does not set %s", statement, field)
		}
		if err := s.Exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "not supported") && !strings.Contains(err.Error(), "not allowed") {
			t.Errorf("%s: got %v", statement, err)
		}
	}
}

func TestEachHintIsComparedWithMySQL(t *testing.T) {
	all := strings.Join(answered(t), "\n")
	for _, hint := range frontend.PlanHints {
		if !strings.Contains(all, " "+hint+"(") {
			t.Errorf("%s is honoured, but no recorded statement has it", hint)
		}
	}
}
