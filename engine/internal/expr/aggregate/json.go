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

// arrays is JSON_ARRAYAGG. Its items have no key.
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
	return a.results(groups, func(at int32, l *list, places []place) error {
		text := append(a.output.Data, '[')
		for _, p := range places {
			text = append(append(text, l.at(p).text...), comma...)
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

// objects is JSON_OBJECTAGG. An item's key is the name after its length, since MySQL keeps shorter names first.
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

// eachLast visits the last item of each name, which is the one that counts.
func eachLast(l *list, places []place, visit func(item)) {
	for i, p := range places {
		if it := l.at(p); i == len(places)-1 || !bytes.Equal(it.key, l.at(places[i+1]).key) {
			visit(it)
		}
	}
}

func keepLast(kept, all *list, places []place) { eachLast(all, places, kept.append) }

func (o *objects) Results(groups []int32) (*vector.Vector, error) {
	return o.results(groups, func(at int32, l *list, places []place) error {
		text := append(o.output.Data, '{')
		tooLong := func() bool { return len(text)-len(o.output.Data)-1 > expr.MaxResult }
		eachLast(l, places, func(it item) {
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
