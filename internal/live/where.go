package live

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

const (
	// maxParameters keeps a list within the 8 MB that MySQL's range optimizer may take by default, past
	// which it reads the whole table. Two clauses of this size stay below the protocol's 65,535.
	maxParameters = 25_000
	// maxParameterBytes keeps two clauses within the 4 MB that MySQL 5.7 takes in a packet by default.
	maxParameterBytes = 1 << 20
	// maxStatements bounds how often a table without an index on the keys is gone through.
	maxStatements = 16
	// maxRanges bounds a chain of ORs, which the server may test one by one for each row.
	maxRanges = 200
)

// clause is SQL for the server, with its parameters. The zero clause holds for all rows.
type clause struct {
	text       string
	parameters []parameter
}

func (c clause) fits() bool { return fitting(c.parameters) == len(c.parameters) }

// fitting is how many of the parameters, from the first, one clause may have.
func fitting(parameters []parameter) int {
	bytes := 0
	for i, p := range parameters {
		if bytes += p.size(); i == maxParameters || bytes > maxParameterBytes {
			return i
		}
	}
	return len(parameters)
}

func (c clause) and(other clause) clause {
	switch {
	case c.text == "":
		return other
	case other.text == "":
		return c
	}
	return clause{c.text + " AND " + other.text, slices.Concat(c.parameters, other.parameters)}
}

func anyOf(clauses []clause) (either clause) {
	switch len(clauses) {
	case 0:
		return clause{text: "FALSE"}
	case 1:
		return clauses[0]
	}
	texts := make([]string, len(clauses))
	for i, c := range clauses {
		if c.text == "" {
			return clause{}
		}
		texts[i], either.parameters = c.text, append(either.parameters, c.parameters...)
	}
	either.text = "(" + strings.Join(texts, " OR ") + ")"
	return either
}

// where has a clause for each statement that a scan sends. Each row that meets the request's
// conditions meets exactly one, and no row meets two. There are several only for a long list of keys.
func (t *Table) where(request scan.Request) []clause {
	var common clause
	var shares []clause
	for _, condition := range request.Conditions {
		if len(condition.Implies) == 0 {
			continue
		}
		var alternatives []clause
		var choice choices
		for _, restriction := range condition.Implies {
			choice = t.columns[request.Fields[restriction.Field].Column].choices(restriction)
			alternatives = append(alternatives, choice.clause())
		}
		if both := common.and(anyOf(alternatives)); both.fits() {
			common = both
		} else if shares == nil && len(condition.Implies) == 1 {
			shares = choice.split()
		}
	}
	if shares == nil {
		return []clause{common}
	}
	for i, share := range shares {
		shares[i] = common.and(share)
	}
	return shares
}

// choices is a restriction of a column in the server's terms. It may admit more values, never fewer.
type choices struct {
	column *column
	null   bool
	// keys are single values, no two of which are equal.
	keys   []parameter
	ranges []clause
}

func (c *column) choices(restriction scan.Restriction) choices {
	choice := choices{column: c, null: restriction.Null}
	if len(restriction.Ranges) > 0 && (!c.comparable || !choice.addAll(restriction.Ranges)) {
		choice.keys, choice.ranges = nil, []clause{c.notNull()}
	}
	return choice
}

func (c *column) notNull() clause { return clause{text: token.QuoteName(c.Name) + " IS NOT NULL"} }

// addAll is false if the server cannot be asked for just these values.
func (c *choices) addAll(ranges []scan.Range) bool {
	var keys []sqltype.Value
	spans := 0
	for _, r := range ranges {
		if r.Low == r.High && !r.Low.IsNull() {
			keys = append(keys, r.Low)
			continue
		}
		if spans++; spans > maxRanges {
			return false
		}
		if c.column.typ.Kind == sqltype.KindEnum {
			keys = appendMembers(keys, r, int64(len(c.column.Labels)))
		} else {
			c.ranges = append(c.ranges, c.column.between(r))
		}
	}
	return c.addKeys(keys)
}

// appendMembers lists a range of an ENUM, which the server would compare as text and not by number.
func appendMembers(dst []sqltype.Value, r scan.Range, last int64) []sqltype.Value {
	first := int64(0)
	if !r.Low.IsNull() {
		first = max(first, r.Low.Word+sqltype.BoolValue(r.ExcludesLow).Word)
	}
	if !r.High.IsNull() {
		last = min(last, r.High.Word-sqltype.BoolValue(r.ExcludesHigh).Word)
	}
	for member := first; member <= last; member++ {
		dst = append(dst, sqltype.WordValue(member))
	}
	return dst
}

// addKeys leaves out a key that equals an earlier one, as 'A' may equal 'a': in two statements
// they would fetch the same row twice.
func (c *choices) addKeys(keys []sqltype.Value) bool {
	t := c.column.typ
	if t.Kind == sqltype.KindEnum {
		t = t.Collation().LongText()
	}
	appendKey, seen := t.KeyAppender(sqltype.ForEquality), make(map[string]bool, len(keys))
	var identity []byte
	for _, key := range keys {
		if c.column.typ.Kind == sqltype.KindEnum {
			if key.Word < 0 || key.Word > int64(len(c.column.Labels)) {
				continue
			}
			key = sqltype.TextValue(c.column.typ.Format(key, nil))
		}
		p, ok := c.column.parameter(key)
		var err error
		if identity, err = appendKey(identity[:0], key); !ok || err != nil {
			return false
		}
		if !seen[string(identity)] {
			seen[string(identity)], c.keys = true, append(c.keys, p)
		}
	}
	return true
}

// between leaves open an end that cannot be sent.
func (c *column) between(r scan.Range) clause {
	bound := func(operator string, end sqltype.Value, excluded bool) clause {
		p, ok := c.parameter(end)
		if !ok {
			return clause{}
		}
		if !excluded {
			operator += "="
		}
		return clause{token.QuoteName(c.Name) + " " + operator + " " + p.mark, []parameter{p}}
	}
	if both := bound(">", r.Low, r.ExcludesLow).and(bound("<", r.High, r.ExcludesHigh)); both.text != "" {
		return both
	}
	return c.notNull()
}

func (c choices) clause() clause {
	name, alternatives := token.QuoteName(c.column.Name), slices.Clip(c.ranges)
	marks := make([]string, len(c.keys))
	for i, key := range c.keys {
		marks[i] = key.mark
	}
	if len(marks) == 1 {
		alternatives = append(alternatives, clause{name + " = " + marks[0], c.keys})
	} else if len(marks) > 1 {
		alternatives = append(alternatives, clause{name + " IN (" + strings.Join(marks, ", ") + ")", c.keys})
	}
	if c.null {
		alternatives = append(alternatives, clause{text: name + " IS NULL"})
	}
	return anyOf(alternatives)
}

// split shares out the keys among clauses that each fit. It is nil if there are too many, or if
// there are ranges too, in which a key might lie.
func (c choices) split() (shares []clause) {
	if len(c.ranges) > 0 {
		return nil
	}
	for rest := c.keys; len(rest) > 0; {
		if len(shares) == maxStatements {
			return nil
		}
		n := fitting(rest)
		share := c
		share.keys, share.null = rest[:n], c.null && len(shares) == 0
		shares, rest = append(shares, share.clause()), rest[n:]
	}
	return shares
}
