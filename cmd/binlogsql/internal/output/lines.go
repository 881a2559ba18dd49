package output

import (
	"io"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

// lines is a format in which no value depends on another, so that the query's
// workers can all be encoding at once.
type lines struct {
	header []byte
	// headerWithoutRows has the header written even when there are no rows.
	headerWithoutRows bool
	fields            []engine.Field
	end               string
}

// delimited is a header and rows with a separator between their values.
func delimited(columns []engine.Column, separator string, escape func(dst, text []byte) []byte) lines {
	format := lines{fields: make([]engine.Field, len(columns)), end: "\n"}
	for i, column := range columns {
		if i > 0 {
			format.fields[i].Before = separator
		}
		format.header = escape(append(format.header, format.fields[i].Before...), []byte(column.Name))
		if column.Kind != engine.Number && column.Kind != engine.Time {
			format.fields[i].Escape = escape
		}
	}
	format.header = append(format.header, format.end...)
	return format
}

func (p Printer) printLines(out io.Writer, rows *engine.Rows, format lines) (int64, error) {
	var visible []byte
	write := func(block []byte) error {
		if p.Width > 0 {
			visible = console.AppendVisible(visible[:0], block)
			block = visible
		}
		_, err := out.Write(block)
		return err
	}
	// The header waits for a row: alone, it would make a failed query look like one
	// that found nothing.
	header := format.header
	if p.Printed > 0 || p.Style.SkipColumnNames {
		header = nil
	}
	count, err := rows.EncodeFields(format.fields, format.end, func(block []byte) error {
		if len(header) > 0 && len(block) > 0 {
			block, header = append(header, block...), nil
		}
		return write(block)
	})
	if err == nil && format.headerWithoutRows && !p.Continues {
		err = write(header)
	}
	return count, err
}

// appendHex spells bytes as row images and the mysql shell do: 0x00FF.
func appendHex(dst, bytes []byte) []byte {
	const digits = "0123456789ABCDEF"
	dst = append(dst, "0x"...)
	for _, b := range bytes {
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}
