package expr

import (
	"errors"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func jsonArray(s callSite) *Expr {
	return s.takingNulls().perRow(sqltype.JSON, func(v *rowArgs) sqltype.Value {
		array, before := append(v.buffer(), '['), ""
		for i := range v.count() {
			if array, before = append(append(array, before...), v.json(i)...), ", "; len(array) > MaxResult {
				return tooLong
			}
		}
		return v.built(append(array, ']'))
	})
}

func jsonObject(s callSite) *Expr {
	if len(s.args)%2 == 1 {
		return s.refuse("json_object takes pairs of a key and a value")
	}
	return s.takingNulls().perRowWithState(sqltype.JSON, func() rowFunc {
		members := make([]jsontext.Member, len(s.args)/2)
		return func(v *rowArgs) (sqltype.Value, error) {
			size := 0
			for i := range members {
				if v.at(2 * i).IsNull() {
					return sqltype.NullValue, errors.New("JSON documents may not contain NULL member names")
				}
				members[i] = jsontext.Member{Key: v.text(2 * i), Value: v.json(2*i + 1)}
				if size += len(members[i].Key) + len(members[i].Value); size > MaxResult {
					return tooLong, nil
				}
			}
			return v.built(jsontext.AppendObject(v.buffer(), members)), nil
		}
	})
}

// jsonPretty binds JSON_PRETTY. The result can be far longer than the argument, since each line is indented by its
// depth.
func jsonPretty(s callSite) *Expr {
	return s.documents(0).amplifying().perRow(jsonText(), func(v *rowArgs) sqltype.Value {
		return v.built(v.document(0).AppendPretty(v.buffer(), MaxResult))
	})
}
