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
	if hasCode(theirs, queryTimeout) {
		return "MySQL does not finish" // It can loop for ever in outer joins of empty tables.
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
