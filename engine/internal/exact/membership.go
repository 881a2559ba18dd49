package exact

import (
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// between compares all three in one type, as MySQL does; it reads JSON as a number or as text.
func between(s site) sql.Expression {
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
			s.args[i] = s.as(arg, s.collationOf(arg).textType())
			s.args[i] = s.orZeroDate(s.as(s.args[i], sqltype.DatetimeType(6)), i, false)
		case i > 0 && types.IsYear(s.typ(i)):
			s.args[i] = s.as(arg, types.Uint64) // Only beside a YEAR that is the subject does 24 mean 2024.
		case number && text && s.class(0) != sqltype.Datetime && s.class(0) != sqltype.Time && (i == 0 && !class.Numeric() || class == sqltype.Document):
			s.args[i] = s.as(arg, types.Float64)
		case class == sqltype.Document:
			s.args[i] = s.as(arg, s.collationOf(arg).textType())
		}
	}
	return expression.NewAnd(s.compare(">=", s.args[0], s.args[1]), s.compare("<=", s.args[0], s.args[2]))
}

// inOneCollation makes every argument a string of the collation in which all of them meet.
func (s site) inOneCollation() site {
	common := s.collation(s.args...)
	for i, arg := range s.args {
		if s.class(i) != sqltype.Chars || !s.collationOf(arg).Is(common.Collation) {
			s.args[i] = s.as(arg, common.textType())
		}
	}
	return s
}

// in looks constants of one type up in a set, and compares the rest one by one.
func in(s site) sql.Expression {
	if row, ok := s.args[0].(expression.Tuple); ok {
		return s.rowIn(row)
	}
	if !slices.ContainsFunc(s.everyPlace(), func(i int) bool { return !stringy(s.class(i)) && s.class(i) != sqltype.Null }) {
		s = s.inOneCollation()
	}
	var subject sql.Expression
	var constants, others []sql.Expression
	for _, item := range s.args[1:] {
		a, b := s.comparable(s.args[0], item)
		_, constant := b.(*expression.Literal)
		if constant && len(s.args) > 2 && sqltype.ClassOf(a.Type(s.ctx)) != sqltype.Other && (subject == nil || sameType(subject.Type(s.ctx), a.Type(s.ctx))) {
			subject, constants = a, append(constants, b)
		} else {
			others = append(others, s.compare("=", a, b))
		}
	}
	if subject != nil {
		others = append(others, s.with("in", slices.Insert(constants, 0, subject)...).lookup())
	}
	return anyOf(others)
}

// anyOf is a balanced OR, so that a long list is not a deep tree.
func anyOf(conditions []sql.Expression) sql.Expression {
	if half := len(conditions) / 2; half > 0 {
		return expression.NewOr(anyOf(conditions[:half]), anyOf(conditions[half:]))
	}
	return conditions[0]
}

func (s site) lookup() sql.Expression {
	key, members := sqltype.Key(s.typ(0)), map[string]bool{}
	var missing any = false
	var list []any
	for i := 1; i < len(s.args); i++ {
		v, _ := s.constant(i)
		if v == nil {
			missing = nil
			continue
		}
		member, err := key(nil, v)
		if err != nil {
			return s.refuse("%w", err)
		}
		members[string(member)], list = true, append(list, v)
	}
	node := s.node(types.Boolean, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := args[0].Eval(ctx, row)
		if v == nil || err != nil {
			return nil, err
		}
		member, err := key(make([]byte, 0, 48), v)
		if members[string(member)] {
			return true, err
		}
		return missing, err
	})
	if missing != nil {
		node.list = list
	}
	return s.fold(node)
}

// rowIn looks up the rows of constants that convert the subject alike, and compares the rest one by one.
func (s site) rowIn(row expression.Tuple) sql.Expression {
	var subjects, constants, others []sql.Expression
	for _, item := range s.args[1:] {
		listed, ok := item.(expression.Tuple)
		ok = ok && len(listed) == len(row)
		left, right := make([]sql.Expression, len(row)), make([]sql.Expression, len(row))
		for i := 0; ok && i < len(row); i++ {
			left[i], right[i] = s.comparable(operand(row[i]), operand(listed[i]))
			literal, constant := right[i].(*expression.Literal)
			t := left[i].Type(s.ctx)
			ok = constant && literal.Val != nil && sqltype.ClassOf(t) > sqltype.Null && (subjects == nil || sameType(t, subjects[i].Type(s.ctx)))
		}
		if ok && len(s.args) > 2 {
			subjects, constants = left, append(constants, right...)
		} else {
			others = append(others, s.compare("=", row, item))
		}
	}
	if subjects != nil {
		others = append(others, s.with("row_in", slices.Concat(subjects, constants)...).rowLookup(len(row)))
	}
	return anyOf(others)
}

// rowLookup's arguments are the subject's fields, then those of each listed row.
func (s site) rowLookup(width int) sql.Expression {
	keys := make([]func([]byte, any) ([]byte, error), width)
	for i := range keys {
		keys[i] = sqltype.Key(s.typ(i))
	}
	// A row with NULLs might equal one that has its other fields, so each pattern of NULLs has a set.
	var sets sync.Map
	members := func(nulls []byte) map[string]bool {
		if set, ok := sets.Load(string(nulls)); ok {
			return set.(map[string]bool)
		}
		set := map[string]bool{}
		for start := width; start < len(s.args); start += width {
			var member []byte
			for i, key := range keys {
				if v, _ := s.constant(start + i); nulls[i] == 0 {
					member, _ = key(member, v)
				}
			}
			set[string(member)] = true
		}
		sets.Store(string(nulls), set)
		return set
	}
	return s.fold(s.node(types.Boolean, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		var found any = true
		member, nulls := make([]byte, 0, 64), make([]byte, width)
		for i, key := range keys {
			v, err := args[i].Eval(ctx, row)
			if v == nil {
				found, nulls[i] = nil, 1
			} else {
				member, err = key(member, v)
			}
			if err != nil {
				return nil, err
			}
		}
		if members(nulls)[string(member)] {
			return found, nil
		}
		return false, nil
	}))
}
