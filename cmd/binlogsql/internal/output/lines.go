package output

import (
	"encoding/hex"
	"io"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

// lines is a format in which no row depends on another, so that the scan's
// workers can all be encoding at once.
type lines struct {
	header []byte
	// headsNothing has the header written even when there are no rows.
	headsNothing bool
	encode       func(dst []byte, row engine.Row) []byte
}

func (p Printer) printLines(out io.Writer, rows *engine.Rows, format lines) (int64, error) {
	encode := format.encode
	if p.Width > 0 {
		format.header = console.AppendVisible(nil, format.header)
		encode = func(dst []byte, row engine.Row) []byte {
			return rewrite(format.encode(dst, row), len(dst), console.AppendVisible)
		}
	}
	// The header waits for a row: alone, it would make a failed query look like one
	// that found nothing.
	header := format.header
	if p.Printed > 0 {
		header = nil
	}
	count, err := rows.Encode(
		func(dst []byte, row engine.Row) ([]byte, error) { return encode(dst, row), nil },
		func(block []byte) error {
			if len(header) > 0 && len(block) > 0 {
				block, header = append(header, block...), nil
			}
			_, err := out.Write(block)
			return err
		})
	if err == nil && format.headsNothing && !p.Continues {
		_, err = out.Write(header)
	}
	return count, err
}

// rewrite replaces dst[start:] with what convert makes of it, using only dst's
// own spare room.
func rewrite(dst []byte, start int, convert func(dst, text []byte) []byte) []byte {
	both := convert(dst, dst[start:])
	return both[:start+copy(both[start:], both[len(dst):])]
}

// appendHex spells bytes as row images and the mysql shell do: 0x00FF.
func appendHex(dst, bytes []byte) []byte {
	dst = append(dst, "0x"...)
	start := len(dst)
	dst = hex.AppendEncode(dst, bytes)
	for i, digit := range dst[start:] {
		if digit >= 'a' {
			dst[start+i] = digit - 'a' + 'A'
		}
	}
	return dst
}
