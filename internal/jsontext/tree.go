package jsontext

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// maxDepth is MySQL's limit on nesting.
const maxDepth = 100

// Of reads an engine value of the JSON type.
func Of(v any) (Document, error) {
	switch v := v.(type) {
	case Document:
		return v, nil
	case string:
		return Parse(v)
	case types.JSONBytes:
		text, err := v.GetBytes(context.Background())
		return Document(bytes.TrimSpace(text)), err
	}
	text, err := appendTree(nil, v, 0)
	return Document(text), err
}

// Parse checks JSON from a user and writes it as MySQL would: keys in its
// order and, of a repeated key, the last. Unlike MySQL it keeps every digit of
// a number that a DOUBLE would round.
func Parse(text string) (Document, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); errors.Is(err, io.EOF) {
		// Wrapped, it would be taken for the end of the rows.
		return "", errors.New("Invalid JSON text: the document is empty")
	} else if err != nil {
		return "", fmt.Errorf("Invalid JSON text %.40q: %w", text, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return "", fmt.Errorf("Invalid JSON text %.40q: more follows the first value", text)
	}
	normal, err := appendTree(nil, tree, 0)
	return Document(normal), err
}

// Quote is the JSON string of text.
func Quote(text string) Document { return Document(value.AppendQuoted(nil, []byte(text))) }

// OfDouble is the JSON number of f, which never looks like an integer.
func OfDouble(f float64) Document {
	text := value.AppendDouble(nil, f)
	if !bytes.ContainsAny(text, ".e") {
		text = append(text, ".0"...)
	}
	return Document(text)
}

// ArrayOf is the array of the elements.
func ArrayOf(elements []Document) Document {
	text := []byte{'['}
	for i, element := range elements {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = append(text, element...)
	}
	return Document(append(text, ']'))
}

func appendTree(dst []byte, tree any, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("The JSON document exceeds the maximum depth of %d", maxDepth)
	}
	switch tree := tree.(type) {
	case Document:
		return append(dst, tree...), nil
	case sql.JSONWrapper:
		inner, err := tree.ToInterface(context.Background())
		if err != nil {
			return nil, err
		}
		return appendTree(dst, inner, depth)
	case string:
		return append(dst, Quote(tree)...), nil
	case float64:
		return append(dst, OfDouble(tree)...), nil
	case *apd.Decimal:
		return tree.Append(dst, 'f'), nil
	case json.Number:
		f, err := tree.Float64()
		if err != nil {
			return nil, fmt.Errorf("Invalid JSON text: the number %.40s is too big", tree)
		}
		exact := Document(tree)
		if strings.ContainsAny(string(tree), "eE") || strings.Contains(string(tree), ".") && Compare(OfDouble(f), exact) == 0 {
			exact = OfDouble(f)
		}
		return append(dst, exact...), nil
	case []any:
		dst = append(dst, '[')
		for i := 0; i < len(tree) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst, err = appendTree(dst, tree[i], depth+1)
		}
		return append(dst, ']'), err
	case map[string]any:
		dst = append(dst, '{')
		for i, key := range slices.SortedFunc(maps.Keys(tree), compareKeys) {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			if dst, err = appendTree(append(append(dst, Quote(key)...), ": "...), tree[key], depth+1); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	}
	text, err := json.Marshal(tree)
	return append(dst, text...), err
}

// ToInterface implements sql.JSONWrapper, for the engine's own functions. A
// number is a float64 only if that prints the same.
func (d Document) ToInterface(ctx context.Context) (any, error) {
	switch d.Kind() {
	case String:
		return d.Unquote(), nil
	case Boolean:
		return d == "true", nil
	case Number:
		if n, err := strconv.ParseInt(string(d), 10, 64); err == nil {
			return n, nil
		}
		if n, err := strconv.ParseUint(string(d), 10, 64); err == nil {
			return n, nil
		}
		if f, _ := strconv.ParseFloat(string(d), 64); d.IsDouble() || strings.ContainsAny(string(d), "eE") && !math.IsInf(f, 0) {
			return f, nil
		}
		return d.Decimal(), nil
	case Array:
		elements := []any{}
		for _, element := range d.Items() {
			tree, _ := element.ToInterface(ctx)
			elements = append(elements, tree)
		}
		return elements, nil
	case Object:
		members := map[string]any{}
		for key, member := range d.Items() {
			members[key.Unquote()], _ = member.ToInterface(ctx)
		}
		return members, nil
	}
	return nil, nil
}

// IsDouble tells whether a number is written as MySQL writes a DOUBLE.
func (d Document) IsDouble() bool {
	f, err := strconv.ParseFloat(string(d), 64)
	return err == nil && OfDouble(f) == d
}
