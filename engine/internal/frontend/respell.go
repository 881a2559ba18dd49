package frontend

import (
	"github.com/binlogsql/binlogsql/internal/token"
)

// respellStatement rewrites whole statements that clients send and that the parser refuses or misreads.
func (d *draft) respellStatement() {
	switch {
	case d.hasSequence(0, "SET", "NAMES") && d.is(3, "COLLATE"):
		d.replace(3, 3, ", collation_connection =")
	case d.hasSequence(0, "SHOW", "STORAGE", "ENGINES"), d.hasSequence(0, "SHOW", "FULL", "TRIGGERS"):
		d.replace(1, 1, "")
	case d.hasSequence(0, "SHOW", "CREATE") && d.is(2, "DATABASE", "SCHEMA") && d.at(d.end()-1).Kind == token.Word && d.end() > 3:
		d.quote(d.end() - 1)
	case d.is(0, "SHOW") && d.is(1, "BINARY", "MASTER") && d.is(2, "LOGS"):
		d.replace(0, 2, "SELECT `file` AS Log_name, size AS File_size FROM `binlog`.files")
	case d.hasSequence(0, "SHOW", "OPEN", "TABLES"):
		d.replace(0, d.end()-1, "SELECT '' AS `Database`, '' AS `Table`, 0 AS In_use, 0 AS Name_locked LIMIT 0")
	case d.hasSequence(0, "START", "TRANSACTION", "WITH", "CONSISTENT", "SNAPSHOT", ",", "READ"):
		d.replace(2, 5, "")
	case d.hasSequence(0, "START", "TRANSACTION", "READ") && d.hasSequence(4, ",", "WITH", "CONSISTENT", "SNAPSHOT"):
		d.replace(4, 7, "")
	case d.is(0, "COMMIT", "ROLLBACK") && !d.is(d.find(0, "TO"), "TO"): // The parser drops these clauses.
		d.statement.Chains = d.hasSequence(d.find(0, "AND"), "AND", "CHAIN")
		refuseIf(d.is(d.end()-1, "RELEASE") && !d.is(d.end()-2, "NO"), "RELEASE")
	case d.body > 0 && d.statement.viewBody == "" && d.body < d.end() && !d.hasSequence(d.body-1, "AS", "SELECT"):
		// The parser accepts only some kinds of query in CREATE TABLE, but any kind in a derived table.
		d.wrap(d.body, d.end()-1, "SELECT * FROM (", ") `query`")
	case d.is(0, "DESCRIBE", "DESC", "EXPLAIN") && !d.is(1, "SELECT", "TABLE", "ANALYZE"):
		d.respellDescribe()
	}
}

// respellDescribe rewrites DESCRIBE t 'pattern' and DESCRIBE t name to SHOW COLUMNS.
func (d *draft) respellDescribe() {
	pattern := 2
	if d.is(2, ".") {
		pattern = 4
	}
	if p := d.at(pattern); d.at(1).IsName() && pattern == d.end()-1 && (p.IsName() || p.Kind == token.String) {
		d.replace(0, 0, "SHOW COLUMNS FROM")
		d.replace(pattern, pattern, "LIKE "+token.QuoteString(p.Value()))
	}
}

// rewriteStart returns the index from which the statement consists only of names, expressions and queries, and so is
// subject to the rules for those. Before that index, and throughout the statements that we refuse, words such as VIEW
// and COMMENT are keywords and must not be quoted.
func (d *draft) rewriteStart() int {
	if d.isCondition {
		return 0
	}
	switch d.statement.Keyword {
	case "select", "with", "table", "values", "(", "do", "use", "savepoint", "release", "rollback", "lock", "kill":
		return 0
	case "explain", "describe", "desc":
		if d.is(1, "FORMAT") && d.is(2, "=") || d.is(1, "PLAN") && d.end() > 2 {
			return 2
		}
		return 0
	case "prepare", "execute", "deallocate":
		d.settleVariables(func(int) bool { return true })
		return 0
	case "set":
		d.settleVariables(func(i int) bool { return d.is(i+1, "=", ":=") && (d.is(i-1, ",") || d.is(i-1, scopeWords...)) })
		for i := range d.level(0) {
			if d.is(i, "BINARY") && d.is(i-1, "=", ":=") && (d.is(i+1, ",") || i+1 == d.end()) {
				d.quote(i) // It is the name of a character set.
			}
		}
		return d.find(0, "=", ":=")
	case "show":
		if d.is(1, "CREATE") {
			return 3
		}
		return d.find(0, "FROM", "IN", "WHERE")
	case "create", "drop":
		return d.definitionStart()
	}
	return d.end()
}

var scopeWords = []string{"SET", "GLOBAL", "SESSION", "LOCAL", "PERSIST", "PERSIST_ONLY"}

// settleVariables keeps some variables from being rewritten as expressions: those outside parentheses for which
// isTarget is true. The session assigns them, or looks them up by name.
func (d *draft) settleVariables(isTarget func(i int) bool) {
	for i := range d.level(0) {
		if d.at(i).Kind == token.Variable && isTarget(i) {
			d.settleVariable(i)
		}
	}
}

func (d *draft) settleVariable(i int) {
	p := d.at(i)
	if p.settled = true; !isSystemVariable(p.Token) {
		p.text = token.QuoteName("@" + p.VariableName())
	}
}

// definitionStart is rewriteStart for CREATE and DROP. It also notes where the query of a CREATE begins.
func (d *draft) definitionStart() int {
	kind := d.find(0, "VIEW", "TABLE", "TABLES", "PREPARE")
	switch {
	case d.is(0, "DROP"):
		return kind + 1
	case d.is(kind, "VIEW"):
		d.body = d.find(kind, "AS") + 1
		d.statement.viewBody = d.written(d.body, d.end()-1)
		return kind + 1
	}
	// Between a table's name and its query come its options.
	name := kind + 1
	if d.is(name, "IF") {
		name += len([]string{"IF", "NOT", "EXISTS"})
	}
	d.quoteIfName(name)
	for i := range d.level(name) {
		if d.startsQuery(i) && kind < d.end() {
			d.body = i
			return i
		}
	}
	return d.end()
}
