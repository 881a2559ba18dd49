package output

import (
	"bytes"

	"github.com/binlogsql/binlogsql/engine"
)

// tsvLines is the output of mysql --batch, except that names are escaped as
// values are: an expression may span lines.
func tsvLines(columns []engine.Column) lines {
	format := delimited(columns, "\t", appendTSV)
	for i, column := range columns {
		if format.fields[i].Null = "NULL"; column.Kind == engine.JSON {
			format.fields[i].Escape = appendJSONAsTSV
		}
	}
	return format
}

// rawLines is the output of mysql --batch --raw.
func rawLines(columns []engine.Column) lines {
	format := delimited(columns, "\t", func(dst, text []byte) []byte { return append(dst, text...) })
	for i := range columns {
		format.fields[i].Null = "NULL"
	}
	return format
}

var tsvEscapes = [256]byte{'\\': '\\', '\n': 'n', '\t': 't', 0: '0'}

func appendTSV(dst, text []byte) []byte {
	copied := 0
	for i := 0; i < len(text); {
		word := wordAt(text, i)
		marks := bytesBelow(word, '\n'+1) | bytesEqual(word, '\\')
		if marks == 0 {
			i += 8
			continue
		}
		i += firstMarked(marks) + 1
		if letter := tsvEscapes[text[i-1]]; letter != 0 {
			dst, copied = append(append(dst, text[copied:i-1]...), '\\', letter), i
		}
	}
	return append(dst, text[copied:]...)
}

// appendJSONAsTSV looks only for backslashes, since JSON has escaped the others itself.
func appendJSONAsTSV(dst, text []byte) []byte {
	for {
		end := bytes.IndexByte(text, '\\') + 1
		if end == 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:end]...), '\\'), text[end:]
	}
}
