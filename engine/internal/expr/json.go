package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func addJSONFunctions(add adder) {
	add("json_extract ->", 2, many, jsonExtract)
	add("->>", 2, 2, func(s callSite) *Expr {
		return jsonUnquote(s.subcall("json_unquote", jsonExtract(s.subcall("json_extract", s.args...))))
	})
	add("json_unquote", 1, 1, jsonUnquote)
	add("json_value", 2, 2, JSONValueOptions{}.bind)
	add("json_quote", 1, 1, jsonQuote)
	add("json_type", 1, 1, jsonType)
	add("json_length", 1, 2, jsonLength)
	add("json_depth", 1, 1, jsonDepth)
	add("json_keys", 1, 2, jsonKeys)
	add("json_valid", 1, 1, jsonValid)
	add("json_contains", 2, 3, ofTwoDocuments(jsontext.Document.Contains))
	add("json_overlaps", 2, 2, ofTwoDocuments(jsontext.Document.Overlaps))
	add("json_contains_path", 3, many, jsonContainsPath)
	add("json_search", 3, many, jsonSearch)
	add("json_merge_patch", 2, many, jsonMergePatch)
	add("json_merge_preserve json_merge", 2, many, jsonMergePreserve)
	add("json_pretty", 1, 1, jsonPretty)
	add("json_set", 3, many, jsonChange(jsontext.Set))
	add("json_insert", 3, many, jsonChange(jsontext.Insert))
	add("json_replace", 3, many, jsonChange(jsontext.Replace))
	add("json_array_append", 3, many, jsonChange(jsontext.AppendElement))
	add("json_array_insert", 3, many, jsonChange(jsontext.InsertElement))
	add("json_remove", 2, many, jsonChange(jsontext.Remove))
	add("json_array", 0, many, jsonArray)
	add("json_object", 0, many, jsonObject)
}

// Member recognises column->'$.a[0]', the same with ->>, and the functions that those stand for. The path must be a
// constant with only member names and array indexes. A scan can compute such an expression without building the whole
// document.
func (e *Expr) Member() (column *Column, path []jsontext.Step, unquoted bool, ok bool) {
	if unquoted = e.Name == "json_unquote"; unquoted {
		e = e.Args[0]
	}
	if e.Name != "json_extract" || len(e.Args) != 2 || e.Args[0].Op != OpColumn || e.Args[0].Type.Kind != sqltype.KindJSON || e.Args[1].Op != OpConstant {
		return nil, nil, false, false
	}
	parsed, err := jsontext.ParsePath(e.Args[1].Value.Shown())
	if path, ok = parsed.Steps(); err != nil || !ok {
		return nil, nil, false, false
	}
	return e.Args[0].Column, path, unquoted, true
}

// Document converts an argument of the named function to JSON. Text is parsed.
func (env *Env) Document(function string, e *Expr) (*Expr, error) {
	return env.bindOne(function, e, func(s callSite) *Expr { return s.documents(0).args[0] })
}

// takesDocument refuses an argument that is neither JSON nor text, and tells whether it is text.
func (s callSite) takesDocument(i int) (isText bool) {
	switch s.class(i) {
	case sqltype.Chars, sqltype.Enum:
		return true
	case sqltype.Document, sqltype.Null:
	default:
		s.refuse("Invalid data type for JSON data in argument %d to function %s; a JSON string or JSON type is required", i+1, s.name)
	}
	return false
}

// documents converts the arguments at some indexes to JSON, by parsing those that are text. It changes s.args in place.
func (s callSite) documents(places ...int) callSite {
	for _, i := range places {
		if s.takesDocument(i) {
			s.args[i] = s.conversion("parsed", s.args[i]).perRowOrError(sqltype.JSON, parseJSON)
		}
	}
	return s
}

func parseJSON(v *rowArgs) (sqltype.Value, error) {
	document, err := jsontext.AppendParsed(v.env.Context, v.buffer(), v.text(0))
	return v.built(document), err
}

// document returns an argument of type JSON. It is empty if the argument is NULL.
func (v *rowArgs) document(i int) jsontext.Document { return jsontext.Document(v.args[i].Text) }

// documentValue converts a document to a value. The empty document, which means that nothing was found, is NULL.
func documentValue(d jsontext.Document) sqltype.Value {
	if d == "" {
		return sqltype.NullValue
	}
	return sqltype.TextValue(string(d))
}

func jsonText() sqltype.Type { return collated{sqltype.JSONCollation, coercible}.textType() }

// pathArguments holds the parsed JSON paths of one call. Each worker has its own.
type pathArguments struct {
	// places has the argument index of each path. varying lists the paths that are not constants, as indexes in paths.
	places, varying []int
	paths           []jsontext.Path
	texts           []lastText
	found           []jsontext.Document
}

// pathsAt declares that the arguments first, first+stride and so on are JSON paths. It parses those that are constants,
// and returns a function that makes each worker's pathArguments.
func (s callSite) pathsAt(first, stride int) (newPaths func() *pathArguments) {
	var all pathArguments
	for i := first; i < len(s.args); i += stride {
		var path jsontext.Path
		var err error
		if !s.isNonNullConstant(i) {
			all.varying = append(all.varying, len(all.paths))
		} else if path, err = jsontext.ParsePath(s.constants().text(i)); err != nil {
			s.refuse("%w", err)
		}
		all.places, all.paths = append(all.places, i), append(all.paths, path)
	}
	return func() *pathArguments {
		return &pathArguments{places: all.places, varying: all.varying, paths: slices.Clone(all.paths), texts: make([]lastText, len(all.paths))}
	}
}

// read parses the paths of the current row that differ from the previous row's.
func (p *pathArguments) read(v *rowArgs) (err error) {
	for _, i := range p.varying {
		if text := v.text(p.places[i]); p.texts[i].changes(text) {
			if p.paths[i], err = jsontext.ParsePath(strings.Clone(text)); err != nil {
				p.texts[i].known = false
				return err
			}
		}
	}
	return nil
}

func (p *pathArguments) many() bool { return len(p.paths) > 1 || p.paths[0].Many() }

// extract computes JSON_EXTRACT. If the paths can find several values, it builds an array in v's buffer, and stops
// adding to the array once that is longer than MaxResult.
func (p *pathArguments) extract(v *rowArgs, d jsontext.Document) (_ jsontext.Document, err error) {
	if !p.many() {
		return p.paths[0].One(d), nil
	}
	array := append(v.buffer(), '[')
	for i := 0; i < len(p.paths) && err == nil; i++ {
		p.found, err = p.paths[i].Find(v.env.Context, p.found[:0], d)
		for _, value := range p.found {
			if len(array) <= MaxResult {
				array = append(append(array, value...), ", "...)
			}
		}
		if v.check.Stopped(len(d)) {
			err = v.check.Err()
		}
	}
	if len(array) == 1 || err != nil {
		return "", err
	}
	return jsontext.Document(v.built(append(array[:len(array)-2], ']')).Text), nil
}

func manyPathError(function string) error {
	return fmt.Errorf("The path of %s may not contain * or ** or an array range", function)
}

// ofDocument binds a function whose first argument is a document, and whose arguments from firstPath on are paths.
func (s callSite) ofDocument(t sqltype.Type, firstPath int, result func(v *rowArgs, p *pathArguments) (sqltype.Value, error)) *Expr {
	newPaths := s.documents(0).pathsAt(firstPath, 1)
	return s.perRowWithState(t, func() rowFunc {
		p := newPaths()
		return func(v *rowArgs) (sqltype.Value, error) {
			if err := p.read(v); err != nil {
				return sqltype.NullValue, err
			}
			return result(v, p)
		}
	})
}

// atPath binds a function of the part of a document that the optional paths from firstPath on select. The result is
// NULL if they select nothing.
func (s callSite) atPath(t sqltype.Type, firstPath int, result func(*rowArgs, jsontext.Document) (sqltype.Value, error)) *Expr {
	takesMany, isKeys := s.name == "json_extract" || s.name == "json_length", s.name == "json_keys"
	return s.ofDocument(t, firstPath, func(v *rowArgs, p *pathArguments) (_ sqltype.Value, err error) {
		d := v.document(0)
		switch {
		case len(p.paths) == 0:
		case !takesMany && p.many():
			return sqltype.NullValue, manyPathError(s.name)
		case isKeys && p.paths[0].Wraps(d):
			return sqltype.NullValue, nil
		default:
			if d, err = p.extract(v, d); d == "" {
				return sqltype.NullValue, err
			}
			if len(d) > MaxResult && p.many() {
				return tooLong, nil
			}
		}
		return result(v, d)
	})
}

func jsonExtract(s callSite) *Expr {
	return s.atPath(sqltype.JSON, 1, func(_ *rowArgs, found jsontext.Document) (sqltype.Value, error) { return documentValue(found), nil })
}

// takesText tells whether the first argument is text, or the literal NULL.
func (s callSite) takesText() bool {
	return s.class(0) == sqltype.Chars || s.class(0) == sqltype.Null || s.class(0).Labelled()
}

func jsonUnquote(s callSite) *Expr {
	isJSON := s.class(0) == sqltype.Document
	if !isJSON && !s.takesText() {
		return s.refuse("Incorrect type for argument 1 in function json_unquote: it takes text or JSON")
	}
	return s.perRowOrError(jsonText(), func(v *rowArgs) (sqltype.Value, error) {
		text := v.text(0)
		if !isJSON && (len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"') {
			return sqltype.TextValue(text), nil
		}
		if !isJSON && !jsontext.Valid(text) {
			return sqltype.NullValue, fmt.Errorf("Invalid JSON text %.40q in json_unquote", text)
		}
		return sqltype.TextValue(jsontext.Document(text).UnquoteIn(&v.output)), nil
	})
}

func jsonQuote(s callSite) *Expr {
	if !s.takesText() {
		return s.refuse("Incorrect type for argument 1 in function json_quote: it takes text")
	}
	return s.perRow(jsonText(), func(v *rowArgs) sqltype.Value { return v.built(jsontext.AppendQuoted(v.buffer(), v.text(0))) })
}

func jsonType(s callSite) *Expr {
	return s.documents(0).perRow(jsonText(), func(v *rowArgs) sqltype.Value { return sqltype.TextValue(jsonTypeName(v.document(0))) })
}

func jsonTypeName(d jsontext.Document) string {
	switch {
	case d.Kind() != jsontext.Number:
		return [...]string{"NULL", "", "STRING", "OBJECT", "ARRAY", "BOOLEAN"}[d.Kind()]
	case strings.ContainsAny(string(d), "eE") || strings.Contains(string(d), ".") && d.IsDouble():
		return "DOUBLE"
	case strings.Contains(string(d), ".") || len(d) > 19 && !d.Decimal().Coeff.IsUint64():
		return "DECIMAL"
	case jsontext.Compare(d, "4294967295") > 0:
		return "UNSIGNED INTEGER"
	}
	return "INTEGER"
}

func jsonLength(s callSite) *Expr {
	return s.atPath(sqltype.Int64, 1, func(_ *rowArgs, d jsontext.Document) (sqltype.Value, error) {
		if !d.IsContainer() {
			return countValue(1), nil
		}
		return countValue(d.Len()), nil
	})
}

func jsonDepth(s callSite) *Expr {
	return s.documents(0).perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value { return countValue(v.document(0).Depth()) })
}

func jsonKeys(s callSite) *Expr {
	return s.atPath(sqltype.JSON, 1, func(v *rowArgs, d jsontext.Document) (sqltype.Value, error) {
		if d.Kind() != jsontext.Object {
			return sqltype.NullValue, nil
		}
		keys, before := append(v.buffer(), '['), ""
		for key := range d.Items() {
			keys, before = append(append(keys, before...), key...), ", "
		}
		return v.built(append(keys, ']')), nil
	})
}

func jsonValid(s callSite) *Expr {
	class := s.class(0)
	if class != sqltype.Document && class != sqltype.Chars && class != sqltype.Bytes && class != sqltype.Null {
		return Bool(false) // A value of another type is not valid even when it is NULL.
	}
	return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value {
		return sqltype.BoolValue(class == sqltype.Document || class == sqltype.Chars && jsontext.Valid(v.text(0)))
	})
}
