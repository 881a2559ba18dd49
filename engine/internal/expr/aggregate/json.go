package aggregate

import (
	"bytes"
	"encoding/binary"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

const (
	errorNullName = 3158
	comma         = ", "
)

var jsonNull = []byte("null")

func document(v *vector.Vector, row int32) []byte {
	if v.IsNull(row) {
		return jsonNull
	}
	return v.Bytes(v.Words[row])
}

func bindArray(env *expr.Env, a Arguments) (*Call, error) {
	element, err := env.JSON(a.Values[0])
	call := listCall(sqltype.JSON, 1)
	call.Inputs, call.NewStates = []*expr.Expr{element}, func() States { return &arrays{lists{check: interrupt.On(env.Context)}} }
	return call, err
}

// arrays is the States of JSON_ARRAYAGG. Its items have no key, and so are ordered by rank.
type arrays struct{ lists }

func (a *arrays) Add(rows Rows) error {
	for i, row := range rows.Rows {
		if err := a.add(&a.groups[rows.Groups[i]], item{rank: rows.rank(row), text: document(rows.Inputs[0], row)}); err != nil {
			return err
		}
	}
	return a.checkLengths(&rows)
}

func (a *arrays) Merge(rows Rows) error {
	if err := a.lists.Merge(rows); err != nil {
		return err
	}
	return a.checkLengths(&rows)
}

// checkLengths fails as soon as a result is sure to be too long.
func (a *arrays) checkLengths(rows *Rows) error {
	for _, group := range rows.Groups[:len(rows.Rows)] {
		if l := &a.groups[group]; int(l.text)+int(l.count)*len(comma) > expr.MaxResult {
			return expr.TooLong("json_arrayagg")
		}
	}
	return nil
}

func (a *arrays) Results(groups []int32) (*vector.Vector, error) {
	return a.results(groups, func(at int32, l *list, refs []itemRef) error {
		text := append(a.output.Data, '[')
		for _, ref := range refs {
			text = append(append(text, l.at(ref).text...), comma...)
		}
		a.output.SetAppended(at, append(text[:len(text)-len(comma)], ']'))
		return nil
	})
}

func bindObject(env *expr.Env, a Arguments) (*Call, error) {
	name, err := env.Text(a.Values[0])
	if err != nil {
		return nil, err
	}
	member, err := env.JSON(a.Values[1])
	call := listCall(sqltype.JSON, 2)
	call.Inputs = []*expr.Expr{name, member}
	call.NewStates = func() States {
		return &objects{lists: lists{check: interrupt.On(env.Context), prune: keepLast, slack: 256}}
	}
	return call, err
}

// objects is the States of JSON_OBJECTAGG. An item's key is the member's name, preceded by its length, because MySQL
// sorts shorter names first.
type objects struct {
	lists
	key []byte
}

const nameLength = 4

func (o *objects) Add(rows Rows) error {
	for i, row := range rows.Rows {
		if rows.Inputs[0].IsNull(row) {
			return expr.Errorf(errorNullName, "JSON documents may not contain NULL member names")
		}
		name := rows.Inputs[0].Value(row).Shown()
		o.key = append(binary.BigEndian.AppendUint32(o.key[:0], uint32(len(name))), name...)
		if err := o.add(&o.groups[rows.Groups[i]], item{o.key, rows.rank(row), document(rows.Inputs[1], row)}); err != nil {
			return err
		}
	}
	return nil
}

// eachLast visits the last item of each name. Where a name repeats, the last value wins.
func eachLast(l *list, refs []itemRef, visit func(item)) {
	for i, ref := range refs {
		if it := l.at(ref); i == len(refs)-1 || !bytes.Equal(it.key, l.at(refs[i+1]).key) {
			visit(it)
		}
	}
}

func keepLast(kept, all *list, refs []itemRef) { eachLast(all, refs, kept.append) }

func (o *objects) Results(groups []int32) (*vector.Vector, error) {
	return o.results(groups, func(at int32, l *list, refs []itemRef) error {
		text := append(o.output.Data, '{')
		tooLong := func() bool { return len(text)-len(o.output.Data)-1 > expr.MaxResult }
		eachLast(l, refs, func(it item) {
			if !tooLong() {
				text = append(value.AppendQuoted(text, it.key[nameLength:]), ": "...)
				text = append(append(text, it.text...), comma...)
			}
		})
		if tooLong() {
			return expr.TooLong("json_objectagg")
		}
		o.output.SetAppended(at, append(text[:len(text)-len(comma)], '}'))
		return nil
	})
}
