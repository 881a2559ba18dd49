package output

import (
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/distinct"
)

// jsonLines is an object per row, with values spelled as in row images.
func jsonLines(columns []engine.Column) lines {
	format := lines{end: "}\n"}
	opening := "{"
	for i, name := range distinctNames(columns) {
		field := engine.Field{Before: opening + string(appendJSONString(nil, []byte(name))) + ":", Null: "null"}
		switch column := columns[i]; {
		case column.Kind == engine.Binary:
			field.Escape = appendJSONHex
		case column.Type == "year":
			field.Escape = appendYear
		case column.Kind == engine.Time:
			field.Escape = appendInQuotes
		case column.Kind == engine.Text:
			field.Escape = appendJSONString
		}
		format.fields, opening = append(format.fields, field), ","
	}
	return format
}

// distinctNames numbers the repeats of a name, since most readers of JSON keep
// only one value for a key.
func distinctNames(columns []engine.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return distinct.Names(names, func(name string) string { return name })
}

// appendYear makes a JSON number of the year 0000.
func appendYear(dst, year []byte) []byte {
	for len(year) > 1 && year[0] == '0' {
		year = year[1:]
	}
	return append(dst, year...)
}

func appendInQuotes(dst, text []byte) []byte { return append(append(append(dst, '"'), text...), '"') }

func appendJSONString(dst, text []byte) []byte {
	if !utf8.Valid(text) { // JSON has no way to hold it as text.
		return appendJSONHex(dst, text)
	}
	return value.AppendQuoted(dst, text)
}

func appendJSONHex(dst, bytes []byte) []byte {
	return append(appendHex(append(dst, '"'), bytes), '"')
}
