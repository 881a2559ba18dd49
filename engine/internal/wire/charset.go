package wire

import (
	"fmt"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// decode converts a statement or a name from the client's character set.
func (c *connection) decode(sent string) (string, error) {
	set := c.session.Charsets().Client
	text, ok := set.DecodeSQL(sent)
	if !ok {
		return "", mysql.NewError(mysql.ER_INVALID_CHARACTER_STRING,
			"the statement is not valid "+set.Name+": write bytes as x'00FF', or pass them as an argument")
	}
	return text, nil
}

// results converts text to a session's character_set_results, which is nil for NULL.
type results struct{ set *charset.Charset }

func (c *connection) results() results { return results{c.session.Charsets().Results} }

func (r results) isBinary() bool { return r.set != nil && r.set.Default == charset.Binary }

// name converts a name or a message.
func (r results) name(text string) []byte {
	if r.set == nil {
		return []byte(text)
	}
	encoded, _ := r.set.Encode([]byte{}, text)
	return encoded
}

func isText(t sqltype.Type) bool { return t.Class() == sqltype.Chars || t.Class().Labelled() }

// label returns the character set that the client is told for a column of text.
func (r results) label(t sqltype.Type) *charset.Charset {
	if r.set == nil {
		return t.Collation().Charset
	}
	return r.set
}

// collationFor returns the number by which a client is told of a character set.
func collationFor(set *charset.Charset) uint16 {
	if set.Name == "utf8mb4" {
		return textCollation
	}
	return set.Default
}

// printer writes each value of a column as text, after its length.
func (r results) printer(column *expr.Column, rows *session.Rows) sqltype.Printer {
	t, own := column.Type, column.Type.Collation()
	if t.Kind == sqltype.KindJSON {
		own = sqltype.JSONCollation
	}
	to := r.set
	if to == nil || r.isBinary() {
		to = own.Charset
	}
	if !isText(t) && t.Kind != sqltype.KindJSON || to.IsUTF8() && to.MaxBytes != 3 && !r.isBinary() {
		return countedPrinter(t, rows.Zone())
	}
	warn := sync.OnceFunc(func() {
		rows.Warn(mysql.ER_INVALID_CHARACTER_STRING,
			fmt.Sprintf("%s has characters that %s lacks, which are sent as ?: connect with the character set utf8mb4", column.Name, to.Name))
	})
	return counted(func(dst []byte, v sqltype.Value) []byte {
		if irregular, ok := v.Irregular(); ok && (r.isBinary() || !to.IsUTF8() && to == irregular.Set) {
			return append(dst, irregular.Bytes...)
		}
		dst, whole := to.Encode(dst, t.Format(v, rows.Zone()))
		if !whole {
			warn()
		}
		return dst
	})
}
