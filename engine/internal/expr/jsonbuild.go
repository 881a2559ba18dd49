package expr

import (
	"errors"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func jsonArray(s site) *Expr {
	return s.takingNulls().pure(sqltype.JSON, func(v *values) sqltype.Value {
		array, before := append(v.buffer(), '['), ""
		for i := range v.count() {
			if array, before = append(append(array, before...), v.json(i)...), ", "; len(array) > maxText {
				return tooLong
			}
		}
		return v.built(append(array, ']'))
	})
}

func jsonObject(s site) *Expr {
	if len(s.args)%2 == 1 {
		return s.refuse("json_object takes pairs of a key and a value")
	}
	return s.takingNulls().perWorker(sqltype.JSON, func() compute {
		members := make([]jsontext.Member, len(s.args)/2)
		return func(v *values) (sqltype.Value, error) {
			size := 0
			for i := range members {
				if v.at(2 * i).IsNull() {
					return sqltype.NullValue, errors.New("JSON documents may not contain NULL member names")
				}
				members[i] = jsontext.Member{Key: v.text(2 * i), Value: v.json(2*i + 1)}
				if size += len(members[i].Key) + len(members[i].Value); size > maxText {
					return tooLong, nil
				}
			}
			return v.built(jsontext.AppendObject(v.buffer(), members)), nil
		}
	})
}

// jsonPretty amplifies, since it indents each line by its depth.
func jsonPretty(s site) *Expr {
	return s.documents(0).amplifying().pure(jsonText(), func(v *values) sqltype.Value {
		return v.built(v.document(0).AppendPretty(v.buffer(), maxText))
	})
}
