package output

import (
	"strconv"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine"
)

// jsonLines is an object per row, with values spelled as in row images.
func jsonLines(columns []engine.Column) lines {
	keys := make([][]byte, len(columns))
	for i, name := range distinctNames(columns) {
		keys[i] = append(appendJSONString([]byte{','}, []byte(name)), ':')
	}
	keys[0][0] = '{'
	return lines{encode: func(dst []byte, row engine.Row) []byte {
		for i, key := range keys {
			dst = append(dst, key...)
			start := len(dst)
			var null bool
			dst, null = row.AppendText(dst, i)
			switch kind := columns[i].Kind; {
			case null:
				dst = append(dst, "null"...)
			case kind == engine.Binary:
				dst = rewrite(dst, start, appendJSONHex)
			case kind == engine.Number:
				dst = dropLeadingZeros(dst, start)
			case kind != engine.JSON:
				dst = rewrite(dst, start, appendJSONString)
			}
		}
		return append(dst, "}\n"...)
	}}
}

// distinctNames numbers the repeats of a name, since most readers of JSON keep
// only one value for a key.
func distinctNames(columns []engine.Column) []string {
	names := make([]string, len(columns))
	reserved, used := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		reserved[column.Name] = true
	}
	for i, column := range columns {
		names[i] = column.Name
		for n := 2; used[names[i]] || names[i] != column.Name && reserved[names[i]]; n++ {
			names[i] = column.Name + "_" + strconv.Itoa(n)
		}
		used[names[i]] = true
	}
	return names
}

// dropLeadingZeros makes a JSON number of the year 0000.
func dropLeadingZeros(dst []byte, start int) []byte {
	for len(dst) > start+1 && dst[start] == '0' && dst[start+1] >= '0' && dst[start+1] <= '9' {
		dst = append(dst[:start], dst[start+1:]...)
	}
	return dst
}

func appendJSONString(dst, text []byte) []byte {
	if !utf8.Valid(text) { // JSON has no way to hold it as text.
		return appendJSONHex(dst, text)
	}
	return value.AppendQuoted(dst, text)
}

func appendJSONHex(dst, bytes []byte) []byte {
	return append(appendHex(append(dst, '"'), bytes), '"')
}
