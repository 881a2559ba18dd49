package exact

import (
	"cmp"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func jsonMergePreserve(s site) sql.Expression {
	return s.documents(s.everyPlace()...).checked(types.JSON, func(v values) (_ any, err error) {
		merged := jsontext.Document(v.text(0))
		for i := 1; i < v.count() && err == nil; i++ {
			merged, err = merged.Merged(jsontext.Document(v.text(i)))
		}
		return merged, err
	})
}

func jsonPretty(s site) sql.Expression {
	return s.documents(0).pure(jsonText(), func(v values) any { return string(jsontext.Document(v.text(0)).AppendPretty(nil, 0, maxText)) })
}

// jsonSearch searches the whole document, by the pattern's collation.
func jsonSearch(s site) sql.Expression {
	escape := '\\'
	if len(s.args) > 3 {
		v, known := s.constant(3)
		if !known || len(s.args) > 4 {
			return s.refuse("json_search with paths, or with an escape that is not constant, is not supported: search what -> selects")
		}
		if text := sqltype.String(s.typ(3), v); text != "" {
			escape, _ = utf8.DecodeRuneInString(text)
		}
	}
	c := s.collation(s.args[0], s.args[2])
	return s.with(s.name, s.args[0], s.args[1], s.args[2], integerLiteral(int(escape))).documents(0).checked(types.JSON, func(v values) (any, error) {
		all, err := wantsAll(v.text(1))
		if err != nil {
			return nil, err
		}
		like := likeMatcher(c, v.text(2), escape)
		matches := func(d jsontext.Document) bool {
			found, failure := like(d.Unquote())
			err = cmp.Or(err, failure)
			return found
		}
		var paths []jsontext.Document
		size := 0
		jsontext.Document(v.text(0)).Search("$", matches, func(path string) bool {
			paths, size = append(paths, jsontext.Quote(path)), size+len(path)
			return all && size <= maxText
		})
		switch len(paths) {
		case 0:
			return nil, err
		case 1:
			return paths[0], err
		}
		return jsontext.ArrayOf(paths), err
	})
}

func wantsAll(oneOrAll string) (bool, error) {
	all := strings.EqualFold(oneOrAll, "all")
	if !all && !strings.EqualFold(oneOrAll, "one") {
		return false, errors.New("The second argument of json_search and json_contains_path is 'one' or 'all'")
	}
	return all, nil
}

// jsonMergePatch lets a patch that is no object replace even NULL.
func jsonMergePatch(s site) sql.Expression {
	return s.fold(s.documents(s.everyPlace()...).node(types.JSON, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (merged any, err error) {
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			patch := jsontext.Document(sqltype.String(types.JSON, v))
			switch target, known := merged.(jsontext.Document); {
			case v == nil:
				merged = nil
			case i == 0 || patch.Kind() != jsontext.Object:
				merged = patch
			case known:
				if merged, err = target.Patched(patch); err != nil {
					return nil, err
				}
			}
		}
		return merged, nil
	}))
}

// jsonConstructor is JSON_ARRAY and JSON_OBJECT.
func jsonConstructor(s site) sql.Expression {
	object := s.name == "json_object"
	if object && len(s.args)%2 == 1 {
		return s.refuse("json_object takes pairs of a key and a value")
	}
	return s.fold(s.node(types.JSON, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		elements, members, key, size := []any{}, map[string]any{}, "", 0
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			switch {
			case err != nil:
				return nil, err
			case object && i%2 == 0 && v == nil:
				return nil, errors.New("JSON documents may not contain NULL member names")
			case object && i%2 == 0:
				key = sqltype.String(s.typ(i), v)
				continue
			}
			element, err := toJSON(s.typ(i), v)
			if err != nil {
				return nil, err
			}
			if size += len(key) + len(element); size > maxText {
				return tooLong{}, nil
			}
			elements, members[key] = append(elements, element), element
		}
		if object {
			return jsontext.Of(members)
		}
		return jsontext.Of(elements)
	}))
}
