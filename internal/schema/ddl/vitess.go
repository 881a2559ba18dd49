package ddl

import (
	"errors"
	"fmt"
	"sync"

	"vitess.io/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// Parser reads statements in full. Its zero value is ready, and safe for concurrent use.
type Parser struct {
	// columns maps a mended definition to its Column. Schemas repeat a few of them endlessly.
	columns sync.Map
}

// vitess parses one statement. ParseStrictDDL is the entry that does not log.
func vitess(text string) (statement sqlparser.Statement, err error) {
	defer fault.CatchBadInput(&err, func(cause error) error { return fmt.Errorf("the parser failed: %w", cause) })
	// A parser's only setting is for version comments, which are gone by now.
	return new(sqlparser.Parser).ParseStrictDDL(text)
}

// column parses a mended column definition.
func (p *Parser) column(text string) (Column, error) {
	if known, ok := p.columns.Load(text); ok {
		return known.(Column), nil
	}
	statement, err := vitess("create table t (c " + text + ")")
	create, _ := statement.(*sqlparser.CreateTable)
	if err != nil || create == nil || create.TableSpec == nil || len(create.TableSpec.Columns) != 1 {
		return Column{}, errors.New("its definition is not understood")
	}
	c := fromVitess(create.TableSpec.Columns[0].Type)
	p.columns.Store(text, c)
	return c, nil
}

func fromVitess(t *sqlparser.ColumnType) Column {
	c := Column{
		Type: t.Type, Length: -1, Scale: -1, Unsigned: t.Unsigned || t.Zerofill,
		Charset: Charset{Name: t.Charset.Name}, BinaryCollation: t.Charset.Binary,
	}
	if t.Length != nil {
		c.Length = *t.Length
	}
	if t.Scale != nil {
		c.Scale = *t.Scale
	}
	if o := t.Options; o != nil {
		c.Null = o.Null != nil && *o.Null
		c.NotNull = o.Null != nil && !*o.Null || o.Null == nil && o.Autoincrement
		c.AutoIncrement = o.Autoincrement
	}
	return c
}
