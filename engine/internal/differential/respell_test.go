package differential

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// plainPlan leaves MySQL nested loops, and subqueries that are run for each row.
const plainPlan = "block_nested_loop=off,semijoin=off,materialization=off,derived_merge=off,derived_condition_pushdown=off"

// secondOpinion puts the query to MySQL in other ways. It returns the reason for the one that gives our answer.
func (a arena) secondOpinion(t *testing.T, q query, got answer) string {
	agrees := func(sql string) bool {
		want := ask(a.mysql, sql)
		return !hasCode(want.err, mysql.ER_PARSE_ERROR) && (want.err == nil || got.err == nil || failsInRow(want.err)) &&
			difference(q, want, got) == ""
	}
	for _, c := range constantExcuses {
		if respelled := c.pattern.ReplaceAllString(q.sql, c.replacement); respelled != q.sql {
			if q.sql = respelled; agrees(q.sql) {
				return c.reason
			}
		}
	}
	statement, _ := parse(q.sql)
	r := respeller{arena: a, query: q, width: len(got.types), types: map[*part]string{}}
	var applicable []excuse
	for _, e := range excuses {
		places := slices.DeleteFunc(append(statement.all(), statement), func(p *part) bool {
			return e.respell(r.spelling(p, mapped(p.operands, (*part).plain))) == ""
		})
		if len(places) == 0 {
			continue
		}
		applicable = append(applicable, e)
		if agrees(r.respell(statement, []excuse{e}, nil)) {
			return e.reason
		}
		for _, p := range places {
			if len(places) > 1 && agrees(r.respell(statement, []excuse{e}, p)) {
				return e.reason
			}
		}
	}
	for chosen := uint(1); chosen < 1<<len(applicable); chosen++ {
		var several []excuse
		for i, e := range applicable {
			if chosen>>i&1 == 1 {
				several = append(several, e)
			}
		}
		if (len(several) == 2 || len(several) == 3) && agrees(r.respell(statement, several, nil)) {
			return "two or three of the excuses"
		}
	}
	must(t, ask(a.mysql, "SET optimizer_switch = '"+plainPlan+"'").err)
	defer func() { must(t, ask(a.mysql, "SET optimizer_switch = DEFAULT").err) }()
	if agrees(q.sql) || len(applicable) > 0 && agrees(r.respell(statement, applicable, nil)) {
		return "MySQL gives our answer with a plainer plan"
	}
	return ""
}

// respeller applies excuses to the parts of one query.
type respeller struct {
	arena
	query query
	width int
	types map[*part]string
}

// respell applies excuses to every part, or only to those that read as the one given.
func (r respeller) respell(p *part, excuses []excuse, only *part) string {
	s := r.spelling(p, mapped(p.operands, func(operand *part) string { return r.respell(operand, excuses, only) }))
	for _, e := range excuses {
		if only != nil && p.String() != only.String() {
			break
		}
		if text := e.respell(s); text != "" {
			s.text = text
		}
	}
	return s.text
}

func (r respeller) spelling(p *part, operands []string) spelling {
	return spelling{part: p, text: p.with(operands), args: operands, zone: r.query.zone, width: r.width, typeOf: r.typeOf}
}

// typeOf is the type that MySQL gives a part, or empty if the part cannot stand alone.
func (r respeller) typeOf(p *part) string {
	if _, known := r.types[p]; !known {
		text := p.String()
		if aggregates.MatchString(text) {
			text = "ANY_VALUE(" + text + ")" // It may also read columns that the query groups by.
		}
		r.types[p] = strings.Join(ask(r.mysql, "SELECT "+text+p.from(r.query)+" LIMIT 0").types, "")
	}
	return r.types[p]
}

// spelling is a part whose operands may have been respelled.
type spelling struct {
	*part
	text string
	args []string
	zone string
	// width is the number of columns in our answer.
	width int
	// typeOf is a type as answers have it.
	typeOf func(*part) string
}

func (s spelling) typ() string { return s.typeOf(s.part) }

func (s spelling) inUnion() bool {
	return s.parent != nil && setOperator.MatchString(s.parent.form)
}

// withEach is the part with its operands changed, or empty if none is.
func (s spelling) withEach(change func(operand, typ string) string) string {
	args := slices.Clone(s.args)
	for i, operand := range s.operands {
		args[i] = change(args[i], s.typeOf(operand))
	}
	return when(!slices.Equal(args, s.args), s.with(args))
}

func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

// castTo converts an expression to a type as answers have it, and keeps its collation.
// It leaves room to spare, since MySQL cuts some results to a length that it foresaw wrongly.
func castTo(typ, text string) string {
	switch name, digits, _ := strings.Cut(typ, "("); name {
	case "text", "bytes":
		return "CONCAT(" + text + ", TRIM(SPACE(200)))"
	case "integer":
		return "(" + text + " * 1)"
	case "double":
		return "(" + text + " * CAST(1 AS DECIMAL(40)))"
	case "decimal":
		return "CAST(" + text + " AS DECIMAL(65, " + digits + ")"
	case "json":
		return "JSON_EXTRACT(" + text + ", '$')"
	case "date", "datetime", "time":
		return "CAST(CONCAT(" + text + ") AS " + typ + ")"
	}
	return ""
}
