package expr

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// lastText remembers an argument's text in the previous row, so that a pattern or a path is compiled again only when it
// changes. Nearly all are constants.
type lastText struct {
	text  []byte
	known bool
}

func (l *lastText) changes(text string) bool {
	if l.known && string(l.text) == text {
		return false
	}
	l.text, l.known = append(l.text[:0], text...), true
	return true
}

// matcher is a collation.Like or a collation.Locator.
type matcher[R any] interface {
	SetPattern(check *interrupt.Check, pattern string)
	Search(check *interrupt.Check, text string) R
}

// textSearch is the state of one worker's LIKE, LOCATE or FIND_IN_SET. It fails if the collation is not supported. If
// the collation is a guess, it also searches byte by byte, and warns when the two results differ.
type textSearch[R comparable] struct {
	collation sqltype.Collation
	pattern   lastText
	// collated searches by the collation. bytewise is nil unless the collation is a guess.
	collated, bytewise matcher[R]
	err                error
}

func newTextSearch[R comparable](c sqltype.Collation, newMatcher func(*collation.Collation) (matcher[R], error)) *textSearch[R] {
	t := &textSearch[R]{collation: c}
	if t.collated, t.err = newMatcher(c.Collation); t.err == nil && c.Guessed() {
		t.bytewise, t.err = newMatcher(sqltype.Text.Collation().Collation)
	}
	return t
}

func (t *textSearch[R]) setPattern(check *interrupt.Check, pattern string) {
	if t.err == nil && t.pattern.changes(pattern) {
		if t.collated.SetPattern(check, pattern); t.bytewise != nil {
			t.bytewise.SetPattern(check, pattern)
		}
		t.err = check.Err()
	}
}

func (t *textSearch[R]) search(check *interrupt.Check, text string) (result R, err error) {
	if t.err != nil {
		return result, t.err
	}
	if result = t.collated.Search(check, text); t.bytewise != nil && result != t.bytewise.Search(check, text) && check.Err() == nil {
		return result, t.collation.Rely()
	}
	return result, nil
}

func (t *textSearch[R]) run(check *interrupt.Check, text, pattern string) (R, error) {
	t.setPattern(check, pattern)
	return t.search(check, text)
}

func newLike(c collated, escape rune) *textSearch[bool] {
	return newTextSearch(c.Collation, func(rules *collation.Collation) (matcher[bool], error) { return rules.NewLike(escape) })
}

func like(s callSite) *Expr {
	c := s.collation(s.args[:2]...)
	s = s.encodedFor(c, []int{0, 1})
	escape := '\\'
	if len(s.args) > 2 {
		v, known := s.constant(2)
		text := s.typ(2).Format(v, s.env.Zone)
		if !known || characters.count(text) > 1 {
			return s.refuse("Incorrect arguments to ESCAPE: it takes one constant character")
		}
		escape, _ = utf8.DecodeRuneInString(text)
	}
	if s.typ(0).Textual() && s.typ(1).Textual() && s.isNonNullConstant(1) {
		s = s.withLoopPerWorker(func() fastLoop { return likeLoop(newLike(c, escape)) })
	}
	return s.perRowWithState(sqltype.Boolean, func() rowFunc {
		search := newLike(c, escape)
		return withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
			matches, err := search.run(&v.check, v.text(0), v.text(1))
			return sqltype.BoolValue(matches), err
		})
	})
}

// likeLoop is the fast loop of LIKE with a constant pattern.
func likeLoop(like *textSearch[bool]) fastLoop {
	return func(c *callEvaluator, rows []int32) {
		if len(rows) > 0 {
			like.setPattern(&c.check, c.vectors[1].Value(rows[0]).Text)
		}
		if certain, ok := like.collated.(*collation.Like); ok && like.err == nil && like.bytewise == nil {
			eachText(c, rows, func(text string) (int64, bool) { return bit(certain.Search(&c.check, text)), true })
			return
		}
		eachText(c, rows, func(text string) (int64, bool) {
			matches, err := like.search(&c.check, text)
			return bit(matches), err == nil
		})
	}
}

// locate returns the builder of LOCATE or INSTR, which differ in the order of their arguments. Both search by the
// haystack's collation.
func locate(needleAt, haystackAt int) builder {
	return func(s callSite) *Expr {
		c := s.collation(s.args[haystackAt])
		s.checkEncodable(s.args[needleAt], c)
		u := c.units()
		return s.encodedFor(c, []int{needleAt}).perRowWithState(sqltype.Int64, func() rowFunc {
			search := newTextSearch(c.Collation, func(rules *collation.Collation) (matcher[int], error) { return rules.NewLocator() })
			return withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
				text, position := v.text(haystackAt), v.clampedIntOr(2, 1)
				if position < 1 || position > 1 && position > u.count(text)+1 {
					return countValue(0), nil
				}
				start, needle := u.offset(text, position-1), v.text(needleAt)
				skipped, err := search.run(&v.check, text[start:], needle)
				if needle == "" { // For an empty needle, MySQL gives the position in bytes.
					position = len(c.Encode(text[:start])) + 1
				}
				if skipped < 0 {
					return countValue(0), err
				}
				return countValue(position + skipped), err
			})
		})
	}
}

func compareStrings(s callSite) *Expr {
	t := s.collation(s.args...).textType()
	order := t.Order()
	return s.subcall(s.name, s.convert(s.args[0], t), s.convert(s.args[1], t)).perRowOrError(sqltype.Int64, func(v *rowArgs) (sqltype.Value, error) {
		sign, err := order(v.at(0), v.at(1))
		return countValue(sign), err
	})
}

func findInSet(s callSite) *Expr {
	c := s.collation(s.args...)
	if s.isColumn(1) && s.class(1) == sqltype.Set {
		return findLabel(s)
	}
	return s.encodedFor(c, s.allIndexes()).perRowWithState(sqltype.Int64, func() rowFunc {
		search := newTextSearch(c.Collation, func(rules *collation.Collation) (matcher[int], error) {
			return &listSearch{encoding: c.Collation, rules: rules}, rules.Err()
		})
		return withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
			place, err := search.run(&v.check, v.text(1), v.text(0))
			return countValue(place), err
		})
	})
}

// listSearch is the matcher of FIND_IN_SET.
type listSearch struct {
	encoding sqltype.Collation
	rules    *collation.Collation
	wanted   []byte
	size     int
}

func (l *listSearch) SetPattern(_ *interrupt.Check, wanted string) {
	l.wanted, l.size = append(l.wanted[:0], wanted...), len(l.encoding.Encode(wanted))
}

func (l *listSearch) Search(check *interrupt.Check, list string) (place int) {
	// MySQL does not look into a list that has fewer bytes than what it looks for.
	if list == "" || len(l.encoding.Encode(list)) < l.size {
		return 0
	}
	wanted := sqltype.BytesValue(l.wanted).Text
	for member := range strings.SplitSeq(list, ",") {
		if place++; check.Stopped(1+len(member)+len(wanted)) || l.rules.EqualUnpadded(member, wanted) {
			return place
		}
	}
	return 0
}

// findLabel binds FIND_IN_SET on a SET column. MySQL then returns the member's number in the column's definition, and
// ignores the case of ASCII letters whatever the collation.
func findLabel(s callSite) *Expr {
	labels, ascii := s.typ(1).Labels(), collation.Named("ascii_general_ci")
	return s.subcall("find_label", s.args...).perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
		wanted := v.text(0)
		place := slices.IndexFunc(labels, func(label string) bool { return ascii.EqualUnpadded(label, wanted) })
		if place < 0 || v.at(1).Word>>place&1 == 0 {
			return countValue(0)
		}
		return countValue(place + 1)
	})
}
