package expr

import (
	"maps"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// between compares all three in one type, as MySQL does; it reads JSON as a number or as text.
func between(s site) *Expr {
	var number, text, date bool
	for i := range s.args {
		number, date = number || s.class(i).Numeric(), date || s.class(i) == sqltype.Datetime
		text = text || stringy(s.class(i)) || s.class(i) == sqltype.Document
	}
	if text && !number && !date && s.class(0) != sqltype.Time {
		s = s.inOneCollation()
	}
	for i, arg := range s.args {
		switch class := s.class(i); {
		case date && !number && i == 0 && (class == sqltype.Chars || class == sqltype.Document):
			s.args[i] = s.comparedAsDate(s.asOwnText(arg), false)
		case i > 0 && s.typ(i).Kind == sqltype.KindYear:
			s.args[i] = s.as(arg, sqltype.Uint64) // Only beside a YEAR that is the subject does 24 mean 2024.
		case number && text && !temporal(s.class(0)) && (i == 0 && !class.Numeric() || class == sqltype.Document):
			s.args[i] = s.as(arg, sqltype.Float64)
		case class == sqltype.Document:
			s.args[i] = s.asOwnText(arg)
		}
	}
	return And(s.compare(">=", s.args[0], s.args[1]), s.compare("<=", s.args[0], s.args[2]))
}

// inOneCollation makes every argument a string of the collation in which all of them meet.
func (s site) inOneCollation() site {
	common := s.collation(s.args...)
	s.args = mapped(s.args, func(arg *Expr) *Expr {
		if arg.Type.Class() == sqltype.Chars && s.collationOf(arg).Is(common.Collation) {
			return arg
		}
		return s.as(arg, common.textType())
	})
	return s
}

// in looks constants of one type up in a set, and compares the rest one by one.
func in(s site) *Expr {
	if slices.ContainsFunc(s.args, func(arg *Expr) bool { return arg.Fields() != nil }) {
		return s.rowIn()
	}
	if !slices.ContainsFunc(s.everyPlace(), func(i int) bool { return !stringy(s.class(i)) && s.class(i) != sqltype.Null }) {
		s = s.inOneCollation()
	}
	var listed, others []*Expr
	for _, item := range s.args[1:] {
		a, b := s.comparable(s.args[0], item)
		switch {
		case b.Op != OpConstant || len(s.args) == 2 || listed != nil && !listed[0].Type.Equal(a.Type):
			others = append(others, s.with("=", a, b).compared())
		case listed == nil:
			listed = []*Expr{a, b}
		default:
			listed = append(listed, b)
		}
	}
	if listed != nil {
		others = append(others, s.with("in", listed...).lookup())
	}
	return Or(others...)
}

// lookup is IN for constants whose keys are the subject's.
func (s site) lookup() *Expr {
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
	tested := s.with(s.name, s.args[0])
	if inWords && !absent.IsNull() {
		tested = tested.withLoop(wordLookupLoop(words))
	}
	appendKey := subject.KeyAppender(sqltype.ForEquality)
	return s.listing(tested.checked(sqltype.Boolean, func(v *values) (sqltype.Value, error) {
		key, err := appendKey(v.buffer(), v.at(0))
		if members[v.built(key).Text] {
			return sqltype.BoolValue(true), err
		}
		return absent, err
	}))
}

// memberKey appends the key of a listed constant. Text goes by the subject's type, which may watch a guessed collation.
func memberKey(dst []byte, subject sqltype.Type, item *Expr) ([]byte, error) {
	if !subject.Textual() {
		subject = item.Type
	}
	return subject.KeyAppender(sqltype.ForEquality)(dst, item.Value)
}

// listing adds the listed constants to the arguments of a call that tests only the subject, which has their keys.
func (s site) listing(tested *Expr) *Expr {
	if tested.Op != OpCall {
		return tested
	}
	width, kernel := len(tested.Args), tested.kernel
	e := s.node(sqltype.Boolean, func(args []Evaluator) Evaluator { return kernel(args[:width]) })
	e.listWidth = width
	e.shortcut = func(args []*Expr) *Expr { // A long list is not compiled for each worker.
		return &Expr{Op: OpCall, Type: sqltype.Boolean, Name: s.name, Args: args[:width], kernel: kernel}
	}
	return e.nullableAsArguments()
}

// maxTabled is the widest span of members that are looked up in a table, and not hashed.
const maxTabled = 1 << 14

func wordLookupLoop(members map[int64]bool) loop {
	if len(members) == 0 {
		return nil
	}
	listed := slices.Sorted(maps.Keys(members))
	least, span := listed[0], uint64(listed[len(listed)-1]-listed[0])
	if span > maxTabled {
		return mapWords(func(word int64) (int64, bool) { return bit(uint64(word-least) <= span && members[word]), true })
	}
	table := make([]uint8, span+2) // The last place is for all words outside the span.
	for _, member := range listed {
		table[member-least] = 1
	}
	return func(c *lifted, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			place := uint64(words[row] - least)
			outside := -uint64(bit(place > span))
			result[row] = int64(table[place&^outside|(span+1)&outside])
		}
	}
}

// rowIn looks up the rows of constants that convert the subject alike, and compares the rest one by one.
func (s site) rowIn() *Expr {
	row := s.args[0].Fields()
	var subjects, constants, others []*Expr
	for _, item := range s.args[1:] {
		listed := item.Fields()
		ok := row != nil && len(listed) == len(row) && len(s.args) > 2
		left, right := make([]*Expr, len(row)), make([]*Expr, len(row))
		for i := 0; ok && i < len(row); i++ {
			if ok = row[i].Fields() == nil && listed[i].Fields() == nil; ok {
				left[i], right[i] = s.comparable(row[i], listed[i])
				ok = right[i].Op == OpConstant && !right[i].Value.IsNull() && (subjects == nil || left[i].Type.Equal(subjects[i].Type))
			}
		}
		if ok {
			subjects, constants = left, append(constants, right...)
		} else {
			others = append(others, s.compare("=", s.args[0], item))
		}
	}
	if subjects != nil {
		others = append(others, s.with("row_in", slices.Concat(subjects, constants)...).rowLookup(len(row)))
	}
	return Or(others...)
}

// rowLookup's arguments are the subject's fields, then those of each listed row.
func (s site) rowLookup(width int) *Expr {
	// A row with NULLs might equal one that has its other fields, so each pattern of NULLs has a set.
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
					key, _ = memberKey(key, s.typ(i), item) // The subject's key fails too.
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
	return s.listing(s.with(s.name, s.args[:width]...).takingNulls().perWorker(sqltype.Boolean, func() compute {
		nulls, seen := make([]byte, width), map[string]map[string]bool{}
		return func(v *values) (_ sqltype.Value, err error) {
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
