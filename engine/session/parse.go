package session

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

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

// parsed is a statement that the guard has let through. Binding changes the
// tree, so it serves for one run.
type parsed struct {
	tree       ast.Statement // nil if there were only comments
	text, rest string
	keyword    string // the first word, in lower case
	parameters int
	arguments  map[string]sql.Expression
	full       bool  // it is SHOW FULL COLUMNS
	reads      bool  // it has a SELECT
	timeLimit  int64 // milliseconds, from a hint
}

// parse reads one statement, or with script the first of several.
func (st *statement) parse(text string, script bool) (parsed, error) {
	if len(text) > MaxStatement {
		return parsed{}, newError(mysql.ER_NET_PACKET_TOO_LARGE,
			"the statement has %d bytes and the limit is %d; for a long list of values, join a file given with --attach", len(text), MaxStatement)
	}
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
	if err != nil {
		return parsed{}, sql.ErrSyntaxError.New(err.Error())
	}
	if _, defines := p.tree.(*ast.DDL); defines && script {
		// A view's body is cut from the text by offsets, which are off in a script.
		alone, err := st.parse(p.text, false)
		alone.rest = p.rest
		return alone, err
	}
	if err := guardKind(p.tree); err != nil {
		return parsed{}, err
	}
	p.askForFullColumns()
	err = cmp.Or(st.ctx.Err(), p.survey(reflect.ValueOf(p.tree), 0))
	return p, err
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

var timeHint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^/\*\+.*\bMAX_EXECUTION_TIME\s*\(\s*(\d{1,10})\s*\)`)
})

// survey visits every node of the tree. It goes by reflection since the parser's
// own Walk leaves branches out, and a guard must not.
func (p *parsed) survey(v reflect.Value, depth int) error {
	switch v.Kind() {
	case reflect.Interface:
		return p.survey(v.Elem(), depth)
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		if depth > maxDepth {
			return tooDeep()
		}
		if v.CanInterface() {
			if err := p.note(v.Interface()); err != nil {
				return err
			}
		}
		return p.survey(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.NumField() {
			if err := p.survey(v.Field(i), depth); err != nil {
				return err
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return nil
		}
		for i := range v.Len() {
			if err := p.survey(v.Index(i), depth); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parsed) note(node any) error {
	switch n := node.(type) {
	case *ast.Into:
		if len(n.Variables) == 0 {
			return refusal("INTO OUTFILE and INTO DUMPFILE are", "redirect the client's output instead")
		}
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
		for _, comment := range n.Comments {
			if match := timeHint().FindSubmatch(comment); match != nil && p.timeLimit == 0 {
				p.timeLimit, _ = strconv.ParseInt(string(match[1]), 10, 64)
			}
		}
	}
	return nil
}
