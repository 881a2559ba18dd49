package wire

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/stmt"

	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/charset"
)

// prepared is a statement of COM_STMT_PREPARE.
type prepared struct {
	number uint32
	// text is decoded, since the character set may change before it runs.
	text string
	// release ends its hold on the memory budget.
	release func()
}

func (c *connection) HandleStmtPrepare(text string) (parameters, columns int, context any, err error) {
	c.prepares++
	if text, err = c.decode(text); err != nil {
		return 0, 0, nil, err
	}
	defer c.socket.watch(c.hangUp)()
	parameters, described, err := c.session.Describe(c.ctx, text)
	if err != nil {
		return 0, 0, nil, c.clientError(err)
	}
	if parameters > math.MaxUint16 || len(described) > math.MaxUint16 {
		return 0, 0, nil, mysql.NewDefaultError(mysql.ER_PS_MANY_PARAM)
	}
	description := new(stmt.PreparedStmt)
	size := len(text) + 16*parameters
	for _, field := range c.results().fields(described) {
		packet := field.Dump()
		description.RawColumnFields = append(description.RawColumnFields, packet)
		size += cap(packet)
	}
	mark := (&mysql.Field{Name: []byte("?"), Type: mysql.MYSQL_TYPE_VAR_STRING, Charset: textCollation}).Dump()
	description.RawParamFields = slices.Repeat([][]byte{mark}, parameters)
	release, err := c.session.Hold(size)
	if err != nil {
		return 0, 0, nil, c.clientError(err)
	}
	c.prepared[description], c.incoming.parameters[c.prepares] = prepared{c.prepares, text, release}, parameters
	return parameters, len(described), description, nil
}

func (c *connection) HandleStmtClose(context any) error {
	description := context.(*stmt.PreparedStmt)
	if p, ok := c.prepared[description]; ok {
		p.release()
		delete(c.incoming.parameters, p.number)
		delete(c.prepared, description)
	}
	return nil
}

func (c *connection) HandleStmtExecute(context any, _ string, sent []any) (*mysql.Result, error) {
	args := make([]any, len(sent))
	for i, arg := range sent {
		args[i] = arg
		if typed, ok := arg.(mysql.TypedBytes); ok {
			var err error
			if args[i], err = decodeArgument(typed, c.session.Charsets().Client); err != nil {
				return nil, mysql.NewDefaultError(mysql.ER_WRONG_ARGUMENTS, "mysqld_stmt_execute")
			}
		}
	}
	return c.answer(c.prepared[context.(*stmt.PreparedStmt)].text, args, binaryRows)
}

// decodeArgument reads a parameter that is not a plain number.
func decodeArgument(arg mysql.TypedBytes, set *charset.Charset) (any, error) {
	switch arg.Type {
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return json.Number(arg.Bytes), nil
	case mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB, mysql.MYSQL_TYPE_BLOB,
		mysql.MYSQL_TYPE_BIT, mysql.MYSQL_TYPE_GEOMETRY, mysql.MYSQL_TYPE_VECTOR:
		return bytes.Clone(arg.Bytes), nil
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_NEWDATE:
		text, err := mysql.FormatBinaryDate(min(len(arg.Bytes), 4), arg.Bytes)
		return session.Temporal{Type: "DATE", Text: string(text)}, err
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		text, err := mysql.FormatBinaryDateTime(len(arg.Bytes), arg.Bytes)
		return session.Temporal{Type: "TIMESTAMP", Text: withMicroseconds(text)}, err
	case mysql.MYSQL_TYPE_TIME:
		text, err := mysql.FormatBinaryTime(len(arg.Bytes), arg.Bytes)
		return session.Temporal{Type: "TIME", Text: withMicroseconds(text)}, err
	}
	if text, ok := set.DecodeSQL(string(arg.Bytes)); ok && utf8.ValidString(text) {
		return text, nil
	}
	return bytes.Clone(arg.Bytes), nil // Some drivers send bytes as a string.
}

// withMicroseconds gives a time the six decimals that each such argument has in MySQL.
func withMicroseconds(time []byte) string {
	if bytes.Contains(time, []byte(".")) {
		return string(time)
	}
	return string(time) + ".000000"
}
