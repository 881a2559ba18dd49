package expr

import (
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// eachText is the loop of a function whose result is a word, and whose arguments after the first are
// constants. Result returns false to leave the row.
func eachText(c *lifted, rows []int32, result func(text string) (word int64, ok bool)) {
	texts, words := c.vectors[0], c.result.Words
	last, word, ok := int64(-1), int64(0), false
	for _, row := range rows {
		if reference := texts.Words[row]; reference != last {
			text := texts.Text(reference)
			if c.check.Stopped(len(text)) {
				return
			}
			word, ok = result(text)
			last = reference
		}
		if words[row] = word; !ok {
			c.leave(row)
		}
	}
}

// measureLoop is the loop of LENGTH and CHAR_LENGTH, or nil.
func (s site) measureLoop(u units) loop {
	if !s.typ(0).Textual() {
		return nil
	}
	if u == octets {
		return mapWords(func(reference int64) (int64, bool) { return int64(uint32(reference)), true })
	}
	return func(c *lifted, rows []int32) {
		eachText(c, rows, func(text string) (int64, bool) { return int64(u.count(text)), true })
	}
}

// slicing makes a function whose result is a part of its first argument. Its loop copies no text.
func slicing(bounds func(text string, u units, first, second int) (start, end int)) builder {
	return func(s site) *Expr {
		if u := s.collationOf(s.args[0]).units(); s.typ(0).Textual() && s.hasValue(1) && s.hasValue(len(s.args)-1) {
			given := s.constants()
			first, second := given.small(1), given.smallOr(2, maxSmall)
			if s.class(1).Integral() && s.class(len(s.args)-1).Integral() {
				s = s.withLoop(slicingLoop(func(text string) (start, end int) { return bounds(text, u, first, second) }))
			}
		}
		return ofText(func(v *values, u units) sqltype.Value {
			text := v.text(0)
			start, end := bounds(text, u, v.small(1), v.smallOr(2, maxSmall))
			return sqltype.TextValue(text[start:end])
		}, 0)(s)
	}
}

func slicingLoop(bounds func(text string) (start, end int)) loop {
	return func(c *lifted, rows []int32) {
		texts := c.vectors[0]
		if len(c.left) > 0 { // The results of those rows are copied, so the vector cannot borrow.
			c.left = append(c.left, rows...)
			return
		}
		c.result.Borrow(texts.Data)
		for _, row := range rows {
			text := texts.Text(texts.Words[row])
			if c.check.Stopped(len(text)) {
				return
			}
			start, end := bounds(text)
			offset := int(uint64(texts.Words[row]) >> 32)
			c.result.Words[row] = vector.Reference(offset+start, offset+end)
		}
	}
}

func textComparisonLoop(wanted signs, a, b sqltype.Type, order sqltype.Comparer) loop {
	rules := a.Collation()
	direct := a.Kind != sqltype.KindJSON && !rules.Guessed() && !b.Collation().Guessed() && rules.Err() == nil
	return func(c *lifted, rows []int32) {
		left, right, result := c.vectors[0], c.vectors[1], c.result.Words
		lastLeft, lastRight := int64(-1), int64(-1)
		var sign int
		var err error
		for _, row := range rows {
			if left.Words[row] != lastLeft || right.Words[row] != lastRight {
				lastLeft, lastRight = left.Words[row], right.Words[row]
				switch x, y := left.Text(lastLeft), right.Text(lastRight); {
				case c.check.Stopped(len(x) + len(y)):
					return
				case direct:
					sign = rules.Compare(x, y)
				default:
					sign, err = order(sqltype.TextValue(x), sqltype.TextValue(y))
				}
			}
			if result[row] = wanted.holds(sign < 0, sign > 0); err != nil {
				c.leave(row)
			}
		}
	}
}
