package differential

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// The outcomes of a query, beside the reasons of the excuses.
const (
	same        = "the same answer"
	bothRefused = "refused by both"
	different   = "wrong"
)

// check runs a query on both servers. If ours is wrong, it says how, for the smallest part that is wrong by itself.
func (a arena) check(t *testing.T, q query) (outcome, wrong string) {
	for _, statement := range append([]string{"SET time_zone = " + q.zone}, q.setup...) {
		must(t, ask(a.mysql, statement).err)
		if err := ask(a.ours, statement).err; err != nil {
			return different, fmt.Sprintf("%s\n%v", unmarked(statement), err)
		}
	}
	if outcome, wrong = a.judge(t, q); wrong == "" {
		return outcome, ""
	}
	statement, _ := parse(q.sql)
	for _, p := range statement.all() {
		if len(p.operands) == 0 {
			continue
		}
		if _, d := a.judge(t, p.alone(q)); d != "" {
			q, wrong = p.alone(q), d
			break
		}
	}
	return different, fmt.Sprintf("zone %s: %s\n%s", q.zone, unmarked(strings.Join(append(q.setup, q.sql), "; ")), wrong)
}

func (a arena) judge(t *testing.T, q query) (outcome, wrong string) {
	want, got := ask(a.mysql, q.sql), ask(a.ours, q.sql)
	switch wrong = difference(q, want, got); {
	case wrong == "" && want.err != nil:
		return bothRefused, ""
	case wrong == "":
		return same, ""
	case got.err != nil && !deliberate(got.err):
		return different, wrong
	}
	statement, _ := parse(q.sql)
	if reason := a.oneSided(q, statement, want.err, got.err); reason != "" {
		return reason, ""
	}
	if reason := a.secondOpinion(t, q, got); reason != "" {
		return reason, ""
	}
	return different, wrong
}

// oneSided is the reason why only one of the two may fail.
func (a arena) oneSided(q query, statement *part, theirs, ours error) string {
	for _, message := range refusals {
		if ours != nil && strings.Contains(ours.Error(), message) {
			return "we refuse: " + message
		}
	}
	if hasCode(theirs, collationErrors...) {
		return "MySQL refuses a mixture of collations"
	}
	if hasCode(theirs, mysql.ER_WRONG_VALUE) && strings.Contains(q.sql, "(SELECT MAX(") {
		return "MySQL refuses a subquery's text that is no date, for which we warn"
	}
	// SQL does not say for which rows an expression is evaluated. Evaluated for all, it must fail on both.
	if failsInRow(cmp.Or(theirs, ours)) && slices.ContainsFunc(statement.all(), func(p *part) bool {
		sql := p.alone(q).sql
		return failsInRow(ask(a.mysql, sql).err) && failsInRow(ask(a.ours, sql).err)
	}) {
		return "an overflow or invalid JSON in a row that only one of the two evaluates"
	}
	return ""
}

func failsInRow(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "value is out of range") || strings.Contains(err.Error(), "Invalid JSON text"))
}

func hasCode(err error, codes ...uint16) bool {
	sent, ok := errors.AsType[*mysql.MyError](err)
	return ok && slices.Contains(codes, sent.Code)
}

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
	for i, first := range applicable {
		for _, second := range applicable[i+1:] {
			if agrees(r.respell(statement, []excuse{first, second}, nil)) {
				return "two of the excuses"
			}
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
