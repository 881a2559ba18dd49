package wire

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/stmt"
)

func (c *connection) HandleStmtPrepare(text string) (parameters, columns int, context any, err error) {
	defer c.socket.watch(c.hangUp)()
	parameters, described, err := c.session.Describe(c.ctx, text)
	if err != nil {
		return 0, 0, nil, clientError(err)
	}
	if parameters > math.MaxUint16 || len(described) > math.MaxUint16 {
		return 0, 0, nil, mysql.NewDefaultError(mysql.ER_PS_MANY_PARAM)
	}
	description := new(stmt.PreparedStmt)
	size := len(text) + 16*parameters
	for _, field := range fieldsOf(described) {
		packet := field.Dump()
		description.RawColumnFields = append(description.RawColumnFields, packet)
		size += cap(packet)
	}
	mark := (&mysql.Field{Name: []byte("?"), Type: mysql.MYSQL_TYPE_VAR_STRING, Charset: textCollation}).Dump()
	description.RawParamFields = slices.Repeat([][]byte{mark}, parameters)
	release, err := c.session.Hold(size)
	if err != nil {
		return 0, 0, nil, clientError(err)
	}
	c.prepared[description] = release
	return parameters, len(described), description, nil
}

func (c *connection) HandleStmtClose(context any) error {
	description := context.(*stmt.PreparedStmt)
	if release, ok := c.prepared[description]; ok {
		release()
		delete(c.prepared, description)
	}
	return nil
}

func (c *connection) HandleStmtExecute(_ any, text string, sent []any) (*mysql.Result, error) {
	args := make([]any, len(sent))
	for i, arg := range sent {
		args[i] = arg
		if typed, ok := arg.(mysql.TypedBytes); ok {
			var err error
			if args[i], err = decodeArgument(typed); err != nil {
				return nil, mysql.NewDefaultError(mysql.ER_WRONG_ARGUMENTS, "mysqld_stmt_execute")
			}
		}
	}
	return c.answer(text, args, binaryRows)
}

// decodeArgument reads a parameter that is not a plain number.
func decodeArgument(arg mysql.TypedBytes) (any, error) {
	var text []byte
	var err error
	switch arg.Type {
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return json.Number(arg.Bytes), nil
	case mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB, mysql.MYSQL_TYPE_BLOB,
		mysql.MYSQL_TYPE_BIT, mysql.MYSQL_TYPE_GEOMETRY, mysql.MYSQL_TYPE_VECTOR:
		return bytes.Clone(arg.Bytes), nil
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_NEWDATE:
		text, err = mysql.FormatBinaryDate(min(len(arg.Bytes), 4), arg.Bytes)
	case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		text, err = mysql.FormatBinaryDateTime(len(arg.Bytes), arg.Bytes)
	case mysql.MYSQL_TYPE_TIME:
		text, err = mysql.FormatBinaryTime(len(arg.Bytes), arg.Bytes)
	default:
		// Some drivers send bytes as a string.
		if text = arg.Bytes; !utf8.Valid(text) {
			return bytes.Clone(text), nil
		}
	}
	return string(text), err
}
