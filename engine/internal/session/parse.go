package session

import (
	"cmp"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// The parser and the planner recurse over a statement, and Go cannot recover
// from running out of stack.
const (
	// MaxStatement is the longest statement, in bytes.
	MaxStatement = 1 << 20
	maxDepth     = 2000
	// maxChain is far more tokens than any expression of maxDepth has in practice.
	maxChain = 25 * maxDepth
)

// maxColumns is MySQL's limit on a select list. It bounds a row of values that
// are each too short for the budget to track.
const maxColumns = 4096

// parsed is a statement that the guard has let through. Running it can change
// the tree, so it serves for one run.
type parsed struct {
	tree       ast.Statement // nil if there were only comments
	text, rest string
	keyword    string // the first word, in lower case
	parameters int
	arguments  map[string]sql.Expression
	reads      bool  // it has a SELECT
	timeLimit  int64 // milliseconds, from a hint
}

// parse reads one statement, or with script the first of several.
func (st *statement) parse(text string, script bool) (parsed, error) {
	if len(text) > MaxStatement {
		return parsed{}, newError(mysql.ER_NET_PACKET_TOO_LARGE,
			"the statement has %d bytes and the limit is %d; for a long list of values, join a file given with --attach", len(text), MaxStatement)
	}
	text = withMySQLsComments(text)
	if len(text) > maxChain && longChain(text) {
		return parsed{}, tooDeep()
	}
	var p parsed
	var err error
	text, p.keyword = respell(respellQuantifiers(text))
	p.tree, p.text, p.rest, err = st.parseText(text, script)
	if strings.TrimSpace(p.rest) == "" {
		p.rest = ""
	}
	if errors.Is(err, ast.ErrEmpty) {
		return parsed{rest: p.rest}, nil
	}
	if _, refused := errors.AsType[*Error](err); refused {
		return parsed{}, err
	}
	if err != nil {
		return parsed{}, sql.ErrSyntaxError.New(err.Error())
	}
	if _, defines := p.tree.(*ast.DDL); defines && script {
		// A view's body is cut from the text by offsets, which are off in a script.
		alone, err := st.parse(p.text, false)
		alone.rest = p.rest
		return alone, err
	}
	err = cmp.Or(st.ctx.Err(), eachNode(p.tree, p.note))
	return p, err
}

// query returns the statement if it is one that yields a query's rows.
func (p parsed) query() (ast.SelectStatement, bool) {
	query, ok := p.tree.(ast.SelectStatement)
	return query, ok && p.keyword != "do" && query.GetInto() == nil
}

func tooDeep() error {
	return newError(mysql.ER_STACK_OVERRUN_NEED_MORE,
		"the statement nests or chains more than %d operations; write a long chain of OR as IN (...)", maxDepth)
}

// longChain spots a statement that is much too deep before the parser spends
// hundreds of megabytes of stack on it. It counts the tokens since the last
// comma, at each level of parentheses that is open.
func longChain(text string) bool {
	// The tokenizer itself recurses over a run of NOT or FOR.
	tokens := ast.NewStringTokenizer(strings.NewReplacer("not", "_", "for", "_").Replace(strings.ToLower(text)))
	var opened []int // the count at each open parenthesis
	for count := 0; count <= maxChain; count++ {
		kind, _ := tokens.Scan()
		switch last := len(opened) - 1; {
		case kind == 0 || kind == ast.LEX_ERROR:
			return false
		case kind == '(':
			opened = append(opened, count)
		case kind == ')' && last >= 0:
			count, opened = opened[last], opened[:last]
		case kind == ',' && last >= 0:
			count = opened[last]
		case kind == ',' || kind == ';':
			count = 0
		}
	}
	return true
}

// note gathers what running the statement needs to know of one of its nodes.
func (p *parsed) note(node reflect.Value) error {
	switch n := pointerTo(node).(type) {
	case *ast.SQLVal:
		if n.Type == ast.ValArg {
			// The parser names the marks :v1, :v2 and so on.
			number, _ := strconv.Atoi(strings.TrimPrefix(string(n.Val), ":v"))
			p.parameters = max(p.parameters, number)
		}
	case *ast.Select:
		p.reads = true
		if len(n.SelectExprs) > maxColumns {
			return newError(mysql.ER_TOO_MANY_FIELDS, "a SELECT has %d columns and the limit is %d", len(n.SelectExprs), maxColumns)
		}
		for _, hint := range hints(n.Comments) {
			if strings.EqualFold(hint[1], "MAX_EXECUTION_TIME") && p.timeLimit == 0 {
				p.timeLimit, _ = strconv.ParseInt(hint[2], 10, 64)
			}
		}
	}
	return nil
}
