package exact

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func like(s site) sql.Expression {
	c := s.collation(s.args[:2]...)
	s = s.encodedFor(c, []int{0, 1})
	escape := '\\'
	if len(s.args) > 2 {
		v, known := s.constant(2)
		text := sqltype.String(s.typ(2), v)
		if !known || characters.count(text) > 1 {
			return s.refuse("Incorrect arguments to ESCAPE: it takes one constant character")
		}
		escape, _ = utf8.DecodeRuneInString(text)
	}
	var last lastCompiled[func(string) (bool, error)]
	return s.checked(types.Boolean, withStandIns(c, func(v values) (any, error) {
		pattern := v.text(1)
		return last.get(pattern, "", func() func(string) (bool, error) { return likeMatcher(c, pattern, escape) })(v.text(0))
	}))
}

func likeMatcher(c collated, pattern string, escape rune) func(string) (bool, error) {
	return sqltype.Matcher(c.Collation, func(rules *collation.Collation) (func(string) bool, error) { return rules.Like(pattern, escape) })
}

// locate searches by the haystack's collation.
func locate(needleAt, haystackAt int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		c := s.collation(s.args[haystackAt])
		s.checkHeld(s.args[needleAt], c)
		s, u := s.encodedFor(c, []int{needleAt}), c.units()
		var last lastCompiled[func(string) (bool, error)]
		return s.checked(types.Int64, withStandIns(c, func(v values) (any, error) {
			needle, text, position := v.text(needleAt), v.text(haystackAt), v.smallOr(2, 1)
			if position < 1 || position > 1 && position > u.count(text)+1 {
				return int64(0), nil
			}
			startsWithNeedle := last.get(needle, "", func() func(string) (bool, error) {
				return sqltype.Matcher(c.Collation, func(rules *collation.Collation) (func(string) bool, error) { return rules.MatchesStart(needle) })
			})
			for text = text[u.offset(text, position-1):]; ; position++ {
				if found, err := startsWithNeedle(text); found || err != nil {
					return int64(position), err
				}
				if text = text[u.offset(text, 1):]; text == "" {
					return int64(0), nil
				}
				if position%4096 == 0 && v.ctx.Err() != nil {
					return nil, v.ctx.Err()
				}
			}
		}))
	}
}

func compareStrings(s site) sql.Expression {
	t := s.collation(s.args...).textType()
	order := sqltype.Order(t)
	return s.with(s.name, s.as(s.args[0], t), s.as(s.args[1], t)).checked(types.Int64, func(v values) (any, error) {
		sign, err := order(v.at(0), v.at(1))
		return int64(sign), err
	})
}

// findInSet, as MySQL's, looks only at the members that have as many bytes as the one wanted.
func findInSet(s site) sql.Expression {
	c := s.collation(s.args...)
	if _, column := s.args[1].(*expression.GetField); column && s.class(1) == sqltype.Set {
		return findLabel(s)
	}
	var last lastCompiled[func(string) (int64, error)]
	return s.encodedFor(c, s.everyPlace()).checked(types.Int64, withStandIns(c, func(v values) (any, error) {
		wanted := v.text(0)
		return last.get(wanted, "", func() func(string) (int64, error) {
			return sqltype.Matcher(c.Collation, func(rules *collation.Collation) (func(string) int64, error) {
				size := len(c.Encode(wanted))
				return func(list string) (place int64) {
					// MySQL does not look into a list that has fewer bytes than what it looks for.
					if list == "" || len(c.Encode(list)) < size {
						return 0
					}
					for member := range strings.SplitSeq(list, ",") {
						if place++; rules.EqualUnpadded(member, wanted) {
							return place
						}
					}
					return 0
				}, nil
			})
		})(v.text(1))
	}))
}

// findLabel is FIND_IN_SET on a SET column, for which MySQL gives the member's place in
// the column's definition, and ignores the case of ASCII letters whatever the collation.
func findLabel(s site) sql.Expression {
	labels, ascii := s.typ(1).(sql.SetType).Values(), collation.Named("ascii_general_ci")
	return s.pure(types.Int64, func(v values) any {
		members, _ := sqltype.IntegerOf(v.at(1))
		place := slices.IndexFunc(labels, func(label string) bool { return ascii.EqualUnpadded(label, v.text(0)) })
		if place < 0 || members.Magnitude>>place&1 == 0 {
			return int64(0)
		}
		return int64(place + 1)
	})
}

// recased is UPPER or LOWER, by the collation's own table.
func recased(change func(*collation.Collation, string) string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		c := s.collationOf(s.args[0])
		if err := c.Err(); err != nil {
			return s.refuse("%s: %w", s.name, err)
		}
		return ofText(func(v values, u units) any {
			if u == octets {
				return v.text(0)
			}
			return change(c.Collation.Collation, v.text(0))
		}, 0)(s)
	}
}
