package output

import (
	"bytes"

	"github.com/binlogsql/binlogsql/engine"
)

// tsvLines is the output of mysql --batch, except that names are escaped as
// values are: an expression may span lines.
func tsvLines(columns []engine.Column) lines {
	var header []byte
	for _, column := range columns {
		header = append(appendTSV(header, []byte(column.Name)), '\t')
	}
	header[len(header)-1] = '\n'
	return lines{header: header, encode: func(dst []byte, row engine.Row) []byte {
		for i := range columns {
			start := len(dst)
			var null bool
			if dst, null = row.AppendText(dst, i); null {
				dst = append(dst, "NULL"...)
			} else if needsTSVEscapes(columns[i].Kind, dst[start:]) {
				dst = rewrite(dst, start, appendTSV)
			}
			dst = append(dst, '\t')
		}
		dst[len(dst)-1] = '\n'
		return dst
	}}
}

func needsTSVEscapes(kind engine.Kind, text []byte) bool {
	has := func(b byte) bool { return bytes.IndexByte(text, b) >= 0 }
	switch kind {
	case engine.Number, engine.Time:
		return false
	case engine.JSON: // It has escaped the others itself.
		return has('\\')
	}
	return has('\\') || has('\n') || has('\t') || has(0)
}

func appendTSV(dst, text []byte) []byte {
	for _, b := range text {
		switch b {
		case '\\':
			dst = append(dst, `\\`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\t':
			dst = append(dst, `\t`...)
		case 0:
			dst = append(dst, `\0`...)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}
