package expr

import (
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// eachText is the fast loop of a function that maps the text of its first argument to a word. Any other arguments must
// be constants. result is called once for each run of identical texts, and returns false to fall back.
func eachText(c *callEvaluator, rows []int32, result func(text string) (word int64, ok bool)) {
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
			c.fallBack(row)
		}
	}
}

// measureLoop returns the fast loop of LENGTH or CHAR_LENGTH, or nil if the argument is not textual.
func (s callSite) measureLoop(u units) fastLoop {
	if !s.typ(0).Textual() {
		return nil
	}
	if u == octets {
		return mapWords(func(reference int64) (int64, bool) { return int64(uint32(reference)), true })
	}
	return func(c *callEvaluator, rows []int32) {
		eachText(c, rows, func(text string) (int64, bool) { return int64(u.count(text)), true })
	}
}

// slicing returns the builder of a function whose result is a part of its first argument, such as LEFT. Its fast loop
// copies no text: the result refers to the argument's bytes.
func slicing(bounds func(text string, u units, first, second int) (start, end int)) builder {
	return func(s callSite) *Expr {
		if u := s.collationOf(s.args[0]).units(); s.typ(0).Textual() && s.isNonNullConstant(1) && s.isNonNullConstant(len(s.args)-1) {
			given := s.constants()
			first, second := given.clampedInt(1), given.clampedIntOr(2, maxClampedInt)
			if s.class(1).Integral() && s.class(len(s.args)-1).Integral() {
				s = s.withLoop(slicingLoop(func(text string) (start, end int) { return bounds(text, u, first, second) }))
			}
		}
		return ofText(func(v *rowArgs, u units) sqltype.Value {
			text := v.text(0)
			start, end := bounds(text, u, v.clampedInt(1), v.clampedIntOr(2, maxClampedInt))
			return sqltype.TextValue(text[start:end])
		}, 0)(s)
	}
}

func slicingLoop(bounds func(text string) (start, end int)) fastLoop {
	return func(c *callEvaluator, rows []int32) {
		texts := c.vectors[0]
		if len(c.fallback) > 0 { // Some rows have fallen back already. Storing their results would copy all the borrowed bytes, so the rest fall back too.
			c.fallback = append(c.fallback, rows...)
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

func textComparisonLoop(wanted orderings, a, b sqltype.Type, order sqltype.Comparer) fastLoop {
	rules := a.Collation()
	direct := a.Kind != sqltype.KindJSON && !rules.Guessed() && !b.Collation().Guessed() && rules.Err() == nil
	return func(c *callEvaluator, rows []int32) {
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
				c.fallBack(row)
			}
		}
	}
}
