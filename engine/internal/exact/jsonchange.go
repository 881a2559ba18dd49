package exact

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

type jsonChanger func(jsontext.Document, jsontext.Path, jsontext.Document) (jsontext.Document, error)

// jsonChange makes a function of a document and of pairs of a path and a value.
func jsonChange(change jsonChanger) func(site) sql.Expression {
	return func(s site) sql.Expression {
		if len(s.args)%2 == 0 {
			return s.refuse("%s takes a document, and then pairs of a path and a value", s.name)
		}
		for i := 2; i < len(s.args); i += 2 {
			// JSON_ARRAY makes NULL a value.
			s.args[i] = jsonConstructor(s.with("json_array", s.args[i]))
		}
		return s.changeEach(2, func(v values, d jsontext.Document, path jsontext.Path, at int) (jsontext.Document, error) {
			return change(d, path, jsontext.Document(v.text(at + 1)).Elements()[0])
		})
	}
}

func jsonRemove(s site) sql.Expression {
	return s.changeEach(1, func(_ values, d jsontext.Document, path jsontext.Path, _ int) (jsontext.Document, error) {
		return d.Remove(path)
	})
}

// changeEach changes the first argument by each path in turn. The paths are stride arguments apart.
func (s site) changeEach(stride int, change func(v values, d jsontext.Document, path jsontext.Path, at int) (jsontext.Document, error)) sql.Expression {
	last := make([]lastCompiled[parsedPath], len(s.args))
	return s.documents(0).checked(types.JSON, func(v values) (any, error) {
		document, err := jsontext.Document(v.text(0)).Sorted()
		for at := 1; at < v.count() && err == nil; at += stride {
			var path jsontext.Path
			if path, err = parsePath(&last[at], v.text(at)); err != nil {
				break
			}
			if path.Many() {
				return nil, manyPathError(s.name)
			}
			document, err = change(v, document, path, at)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
		return document, nil
	})
}

func jsonDepth(s site) sql.Expression {
	return s.documents(0).pure(types.Int64, func(v values) any { return int64(jsontext.Document(v.text(0)).Depth()) })
}
