package expr

import (
	"maps"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// between binds BETWEEN. As in MySQL, all three operands are compared in one type, and JSON is read as a number or as
// text.
func between(s callSite) *Expr {
	var number, text, date bool
	for i := range s.args {
		number, date = number || s.class(i).Numeric(), date || s.class(i) == sqltype.Datetime
		text = text || isStringLike(s.class(i)) || s.class(i) == sqltype.Document
	}
	if text && !number && !date && s.class(0) != sqltype.Time {
		s = s.inOneCollation()
	}
	for i, arg := range s.args {
		switch class := s.class(i); {
		case date && !number && i == 0 && (class == sqltype.Chars || class == sqltype.Document):
			s.args[i] = s.comparedAsDate(s.asOwnText(arg), false)
		case i > 0 && s.typ(i).Kind == sqltype.KindYear:
			s.args[i] = s.convert(arg, sqltype.Uint64) // 24 means 2024 only when the subject is a YEAR, and not when a bound is.
		case number && text && !isTemporal(s.class(0)) && (i == 0 && !class.Numeric() || class == sqltype.Document):
			s.args[i] = s.convert(arg, sqltype.Float64)
		case class == sqltype.Document:
			s.args[i] = s.asOwnText(arg)
		}
	}
	return And(s.compare(">=", s.args[0], s.args[1]), s.compare("<=", s.args[0], s.args[2]))
}

// inOneCollation converts every argument to a string in their common collation.
func (s callSite) inOneCollation() callSite {
	common := s.collation(s.args...)
	s.args = mapExprs(s.args, func(arg *Expr) *Expr {
		if arg.Type.Class() == sqltype.Chars && s.collationOf(arg).Is(common.Collation) {
			return arg
		}
		return s.convert(arg, common.textType())
	})
	return s
}

// in binds IN. The constants that need the same conversion of the subject go into a hash set, and the other items are
// compared one by one.
func in(s callSite) *Expr {
	if slices.ContainsFunc(s.args, func(arg *Expr) bool { return arg.Fields() != nil }) {
		return s.rowIn()
	}
	if !slices.ContainsFunc(s.allIndexes(), func(i int) bool { return !isStringLike(s.class(i)) && s.class(i) != sqltype.Null }) {
		s = s.inOneCollation()
	}
	var listed, others []*Expr
	for _, item := range s.args[1:] {
		a, b := s.comparable(s.args[0], item)
		switch {
		case b.Op != OpConstant || len(s.args) == 2 || listed != nil && !convertedAlike(listed[0], a):
			others = append(others, s.subcall("=", a, b).compared())
		case listed == nil:
			listed = []*Expr{a, b}
		default:
			listed = append(listed, b)
		}
	}
	if listed != nil {
		others = append(others, s.subcall("in", listed...).lookup())
	}
	return Or(others...)
}

// convertedAlike tells whether two conversions of the same subject give the same values. Equal types are not enough:
// a FLOAT(7,2) becomes a DOUBLE rounded to two decimals beside 1.25, and to three beside 1.125. Unlike Equal, this does
// not look into the subject, which may be large or volatile.
func convertedAlike(a, b *Expr) bool {
	return a.Type.Equal(b.Type) && a.Name == b.Name && a.variant == b.variant && a.Value == b.Value
}

// lookup binds IN for a list of constants that have the same keys as the subject.
func (s callSite) lookup() *Expr {
	subject := s.typ(0)
	members, absent := map[string]bool{}, sqltype.BoolValue(false)
	words, inWords := map[int64]bool{}, !subject.Textual() && subject.Class() != sqltype.Double
	for _, item := range s.args[1:] {
		if item.Value.IsNull() {
			absent = sqltype.NullValue
			continue
		}
		key, err := memberKey(nil, subject, item)
		if err != nil {
			return s.refuse("%w", err)
		}
		members[string(key)] = true
		if item.Value.Tag == sqltype.Plain && (item.Value.Word >= 0 || item.Type.UnsignedWords() == subject.UnsignedWords()) {
			words[item.Value.Word] = true
		}
	}
	tested := s.subcall(s.name, s.args[0])
	if inWords && !absent.IsNull() {
		tested = tested.withLoop(wordLookupLoop(words))
	}
	appendKey := subject.KeyAppender(sqltype.ForEquality)
	return s.withListedConstants(tested.perRowOrError(sqltype.Boolean, func(v *rowArgs) (sqltype.Value, error) {
		key, err := appendKey(v.buffer(), v.at(0))
		if members[v.built(key).Text] {
			return sqltype.BoolValue(true), err
		}
		return absent, err
	}))
}

// memberKey appends the key of a listed constant. The key of text is made by the subject's type, since that is what
// warns about a guessed collation.
func memberKey(dst []byte, subject sqltype.Type, item *Expr) ([]byte, error) {
	if !subject.Textual() {
		subject = item.Type
	}
	return subject.KeyAppender(sqltype.ForEquality)(dst, item.Value)
}

// withListedConstants takes a call that has only the subject as its argument, and that holds the list's keys itself. It
// returns the same call with the constants as further arguments, so that Equal, Implied and EXPLAIN see the list.
func (s callSite) withListedConstants(tested *Expr) *Expr {
	if tested.Op != OpCall {
		return tested
	}
	width, kernel := len(tested.Args), tested.kernel
	e := s.node(sqltype.Boolean, func(args []Evaluator) Evaluator { return kernel(args[:width]) })
	e.listWidth = width
	e.shortcut = func(args []*Expr) *Expr { // The constants are dropped again, so that each worker need not compile a long list.
		return &Expr{Op: OpCall, Type: sqltype.Boolean, Name: s.name, Args: args[:width], kernel: kernel}
	}
	return e.nullableAsArguments()
}

// maxTabled is the widest range of integers for which IN uses an array instead of a hash set.
const maxTabled = 1 << 14

func wordLookupLoop(members map[int64]bool) fastLoop {
	if len(members) == 0 {
		return nil
	}
	listed := slices.Sorted(maps.Keys(members))
	least, span := listed[0], uint64(listed[len(listed)-1]-listed[0])
	if span > maxTabled {
		return mapWords(func(word int64) (int64, bool) { return bit(uint64(word-least) <= span && members[word]), true })
	}
	table := make([]uint8, span+2) // The last entry, which stays 0, is for all words outside the range.
	for _, member := range listed {
		table[member-least] = 1
	}
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			place := uint64(words[row] - least)
			outside := -uint64(bit(place > span))
			result[row] = int64(table[place&^outside|(span+1)&outside])
		}
	}
}

// rowIn binds IN for rows. The rows of constants that need the same conversion of the subject go into a hash set, and
// the other rows are compared one by one.
func (s callSite) rowIn() *Expr {
	row := s.args[0].Fields()
	var subjects, constants, others []*Expr
	for _, item := range s.args[1:] {
		listed := item.Fields()
		ok := row != nil && len(listed) == len(row) && len(s.args) > 2
		left, right := make([]*Expr, len(row)), make([]*Expr, len(row))
		for i := 0; ok && i < len(row); i++ {
			if ok = row[i].Fields() == nil && listed[i].Fields() == nil; ok {
				left[i], right[i] = s.comparable(row[i], listed[i])
				ok = right[i].Op == OpConstant && !right[i].Value.IsNull() && (subjects == nil || convertedAlike(left[i], subjects[i]))
			}
		}
		if ok {
			subjects, constants = left, append(constants, right...)
		} else {
			others = append(others, s.compare("=", s.args[0], item))
		}
	}
	if subjects != nil {
		others = append(others, s.subcall("row_in", slices.Concat(subjects, constants)...).rowLookup(len(row)))
	}
	return Or(others...)
}

// rowLookup binds IN for a list of constant rows without NULLs. The arguments are the subject's fields, and then the
// fields of each listed row.
func (s callSite) rowLookup(width int) *Expr {
	// If the subject has NULL fields, the result is NULL when its other fields match a listed row, and otherwise false.
	// So there is a set for each pattern of NULLs, whose keys leave out those fields.
	var sets sync.Map
	membersFor := func(nulls string) map[string]bool {
		if set, ok := sets.Load(nulls); ok {
			return set.(map[string]bool)
		}
		set := map[string]bool{}
		for listed := range slices.Chunk(s.args[width:], width) {
			var key []byte
			for i, item := range listed {
				if nulls[i] == 0 {
					key, _ = memberKey(key, s.typ(i), item) // If this fails, the subject's key fails too and reports it.
				}
			}
			set[string(key)] = true
		}
		sets.Store(nulls, set)
		return set
	}
	appenders := make([]sqltype.KeyAppender, width)
	for i := range appenders {
		appenders[i] = s.typ(i).KeyAppender(sqltype.ForEquality)
	}
	return s.withListedConstants(s.subcall(s.name, s.args[:width]...).takingNulls().perRowWithState(sqltype.Boolean, func() rowFunc {
		nulls, seen := make([]byte, width), map[string]map[string]bool{}
		return func(v *rowArgs) (_ sqltype.Value, err error) {
			key, found := v.buffer(), sqltype.BoolValue(true)
			for i, field := range v.args {
				nulls[i] = byte(field.Tag & sqltype.Missing)
				if field.IsNull() {
					found = field
				} else if key, err = appenders[i](key, field); err != nil {
					return sqltype.NullValue, err
				}
			}
			if seen[string(nulls)] == nil {
				seen[string(nulls)] = membersFor(string(nulls))
			}
			if seen[string(nulls)][v.built(key).Text] {
				return found, nil
			}
			return sqltype.BoolValue(false), nil
		}
	}))
}
