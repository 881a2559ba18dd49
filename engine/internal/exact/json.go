package exact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Extraction recognises document->'$.a[0]' and ->>, and the functions that they
// stand for, where the path is constant and has only members and indexes.
func Extraction(e sql.Expression) (document sql.Expression, path []jsontext.Step, unquote, ok bool) {
	c, ok := e.(*call)
	if ok && c.name == "json_unquote" {
		unquote = true
		c, ok = c.args[0].(*call)
	}
	if !ok || c.path == nil {
		return nil, nil, false, false
	}
	path, ok = c.path.Steps()
	return c.args[0], path, unquote, ok
}

// Extracted is the value of an Extraction that found this JSON text; one that
// finds nothing is NULL. It takes text over.
func Extracted(text []byte, unquote bool) any {
	document := jsontext.Document(unsafe.String(unsafe.SliceData(text), len(text)))
	if unquote {
		return document.Unquote()
	}
	return document
}

// toJSON is a value as JSON_ARRAY takes it: text is a string, and is not parsed.
func toJSON(t sql.Type, v any) (jsontext.Document, error) {
	switch class := sqltype.ClassOf(t); {
	case v == nil:
		return "null", nil
	case class == sqltype.Document:
		return jsontext.Of(v)
	case t == types.Boolean:
		return jsontext.Document(fmt.Sprint(toTruth(nil, t, v))), nil
	case class == sqltype.Double:
		return jsontext.OfDouble(toDouble(nil, t, v)), nil
	case class == sqltype.Bytes || types.IsBit(t):
		code := 15
		if types.IsBit(t) {
			code = 16
		} else if t.Type() == sqltypes.Binary {
			code = 254
		} else if _, computed := t.(rankedText); !computed && t.Type() == sqltypes.Blob && t != types.LongBlob && t != hexLiteralType {
			code = 252
		}
		return jsontext.Quote(fmt.Sprintf("base64:type%d:%s", code, base64.StdEncoding.EncodeToString([]byte(sqltype.String(t, v))))), nil
	case types.IsYear(t):
		t = types.Int64
	case class == sqltype.Datetime || class == sqltype.Time:
		t = withFraction(t, 6)
	}
	if sqltype.ClassOf(t).Numeric() {
		return jsontext.Document(sqltype.String(t, v)), nil
	}
	return jsontext.Quote(sqltype.String(t, v)), nil
}

// documents makes the arguments at the given places JSON, by parsing text.
func (s site) documents(places ...int) site {
	for _, i := range places {
		switch s.class(i) {
		case sqltype.Chars, sqltype.Enum:
			s.args[i] = s.with("", s.args[i]).checked(types.JSON, func(v values) (any, error) { return jsontext.Parse(v.text(0)) })
		case sqltype.Document, sqltype.Null, sqltype.Other:
		default:
			s.refuse("Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required", i+1, s.name)
		}
	}
	return s
}

type parsedPath struct {
	path jsontext.Path
	err  error
}

func parsePath(last *lastCompiled[parsedPath], text string) (jsontext.Path, error) {
	parsed := last.get(text, "", func() (p parsedPath) {
		p.path, p.err = jsontext.ParsePath(text)
		return p
	})
	return parsed.path, parsed.err
}

func manyPathError(function string) error {
	return fmt.Errorf("The path of %s may not contain * or ** or an array range", function)
}

// ofDocument makes a function of a document and of the paths in the arguments from firstPath on.
func (s site) ofDocument(firstPath int, compute func(v values, document jsontext.Document, paths []jsontext.Path) (any, error)) (site, evaluator) {
	s = s.documents(0)
	var constants []jsontext.Path
	for i := firstPath; i < len(s.args); i++ {
		if text, ok := s.constant(i); ok && text != nil {
			path, err := jsontext.ParsePath(sqltype.String(s.typ(i), text))
			if err != nil {
				s.refuse("%w", err)
			}
			constants = append(constants, path)
		}
	}
	last := make([]lastCompiled[parsedPath], len(s.args))
	return s, s.strict(func(v values) (any, error) {
		document, err := jsontext.Of(v.at(0))
		if err != nil {
			return nil, err
		}
		paths := constants
		if firstPath+len(paths) < v.count() {
			paths = nil
			for i := firstPath; i < v.count(); i++ {
				path, err := parsePath(&last[i], v.text(i))
				if err != nil {
					return nil, err
				}
				paths = append(paths, path)
			}
		}
		return compute(v, document, paths)
	})
}

func extract(document jsontext.Document, paths []jsontext.Path) jsontext.Document {
	var room [2]jsontext.Document
	found := room[:0]
	for _, path := range paths {
		found = path.Find(found, document)
	}
	size := 0
	for i, value := range found {
		if size += len(value); size > maxText {
			found = found[:i+1] // Enough for the call to be refused.
			break
		}
	}
	switch {
	case len(found) == 0:
		return ""
	case len(paths) > 1 || paths[0].Many():
		return jsontext.ArrayOf(found)
	}
	return found[0]
}

// atPath makes a function of what the optional paths from firstPath on select: NULL if nothing.
func (s site) atPath(t sql.Type, firstPath int, compute func(values, jsontext.Document) (any, error)) *call {
	s, eval := s.ofDocument(firstPath, func(v values, document jsontext.Document, paths []jsontext.Path) (any, error) {
		if len(paths) > 0 {
			if paths[0].Many() && s.name != "json_extract" && s.name != "json_length" {
				return nil, manyPathError(s.name)
			}
			if s.name == "json_keys" && paths[0].Wraps(document) {
				return nil, nil
			}
			if document = extract(document, paths); document == "" {
				return nil, nil
			}
		}
		return compute(v, document)
	})
	return s.node(t, eval)
}

func jsonExtract(s site) sql.Expression {
	node := s.atPath(types.JSON, 1, func(_ values, found jsontext.Document) (any, error) { return found, nil })
	if text, ok := s.constant(1); ok && len(s.args) == 2 {
		node.path, _ = jsontext.ParsePath(sqltype.String(s.typ(1), text))
	}
	return s.fold(node)
}

func jsonText() sql.Type { return collatedAs(sql.Collation_utf8mb4_bin, coercible).textType() }

// takesText tells whether the first argument is text, or has no type of its own.
func (s site) takesText() bool {
	return slices.Contains([]sqltype.Class{sqltype.Chars, sqltype.Enum, sqltype.Set, sqltype.Null, sqltype.Other}, s.class(0))
}

func jsonUnquote(s site) sql.Expression {
	isJSON := s.class(0) == sqltype.Document
	if !isJSON && !s.takesText() {
		return s.refuse("Incorrect type for argument 1 in function json_unquote: it takes text or JSON")
	}
	return s.checked(jsonText(), func(v values) (any, error) {
		text := v.text(0)
		if !isJSON && (len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"') {
			return text, nil
		}
		if !isJSON && !json.Valid([]byte(text)) {
			return nil, fmt.Errorf("Invalid JSON text %.40q in json_unquote", text)
		}
		return jsontext.Document(text).Unquote(), nil
	})
}

func jsonExtractText(s site) sql.Expression {
	return jsonUnquote(s.with("json_unquote", jsonExtract(s.with("json_extract", s.args...))))
}

func jsonValue(s site) sql.Expression {
	return s.fold(s.atPath(jsonText(), 1, func(_ values, found jsontext.Document) (any, error) {
		if found.Kind() == jsontext.Null {
			return nil, nil
		}
		const longest = 512 // Past it MySQL gives NULL.
		if text := found.Unquote(); characters.count(text) <= longest {
			return text, nil
		}
		return nil, fmt.Errorf("json_value is not supported for a value of over %d characters: use ->>", longest)
	}))
}

func jsonQuote(s site) sql.Expression {
	if !s.takesText() {
		return s.refuse("Incorrect type for argument 1 in function json_quote: it takes text")
	}
	return s.pure(jsonText(), func(v values) any { return string(jsontext.Quote(v.text(0))) })
}

func jsonType(s site) sql.Expression {
	return s.fold(s.atPath(jsonText(), 1, func(_ values, d jsontext.Document) (any, error) {
		switch {
		case d.Kind() != jsontext.Number:
			return [...]string{"NULL", "", "STRING", "OBJECT", "ARRAY", "BOOLEAN"}[d.Kind()], nil
		case d.IsDouble() || strings.ContainsAny(string(d), "eE"):
			return "DOUBLE", nil
		case strings.Contains(string(d), ".") || !d.Decimal().Coeff.IsUint64():
			return "DECIMAL", nil
		case d[0] != '-' && d.Decimal().Coeff.BitLen() > 32:
			return "UNSIGNED INTEGER", nil
		}
		return "INTEGER", nil
	}))
}

func jsonLength(s site) sql.Expression {
	return s.fold(s.atPath(types.Int64, 1, func(_ values, d jsontext.Document) (any, error) {
		if kind := d.Kind(); kind != jsontext.Object && kind != jsontext.Array {
			return int64(1), nil
		}
		return int64(d.Len()), nil
	}))
}

func jsonKeys(s site) sql.Expression {
	return s.fold(s.atPath(types.JSON, 1, func(_ values, d jsontext.Document) (any, error) {
		if d.Kind() != jsontext.Object {
			return nil, nil
		}
		var keys []jsontext.Document
		for key := range d.Items() {
			keys = append(keys, key)
		}
		return jsontext.ArrayOf(keys), nil
	}))
}

// ofTwoDocuments makes JSON_CONTAINS and JSON_OVERLAPS.
func ofTwoDocuments(test func(a, b jsontext.Document) bool) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.fold(s.documents(1).atPath(types.Boolean, 2, func(v values, d jsontext.Document) (any, error) {
			other, err := jsontext.Of(v.at(1))
			return err == nil && test(d, other), err
		}))
	}
}

func jsonContainsPath(s site) sql.Expression {
	s, eval := s.ofDocument(2, func(v values, d jsontext.Document, paths []jsontext.Path) (any, error) {
		all, err := wantsAll(v.text(1))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if found := len(path.Find(nil, d)) > 0; found != all {
				return found, nil
			}
		}
		return all, nil
	})
	return s.fold(s.node(types.Boolean, eval))
}

func jsonValid(s site) sql.Expression {
	class := s.class(0)
	if class != sqltype.Document && class != sqltype.Chars && class != sqltype.Bytes && class != sqltype.Null {
		// A value of another type is not valid even when it is NULL.
		return s.alwaysFalse()
	}
	return s.pure(types.Boolean, func(v values) any {
		return class == sqltype.Document || class == sqltype.Chars && json.Valid([]byte(v.text(0)))
	})
}
