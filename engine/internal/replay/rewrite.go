package replay

import (
	"cmp"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/token"
)

// rewritten is a logged name as the target has it.
func (j *job) rewritten(name schema.Name) schema.Name {
	return schema.Name{Schema: cmp.Or(j.RewriteDB[name.Schema], name.Schema), Table: name.Table}
}

// rewriteText renames the databases in a statement: a name that qualifies another, or that of a database's own DDL.
func (j *job) rewriteText(st *statement, text string) string {
	var out strings.Builder
	copied, isDatabase := 0, st.object() == "DATABASE"
	var previous token.Token
	for s := token.Scan(text, st.logged.Context().Dialect); !s.Done(); {
		name := s.Next()
		namesDatabase := isDatabase && previous.IsAny("DATABASE", "SCHEMA", "EXISTS") || s.Is(".") && !previous.Is(".")
		if previous = name; !name.IsName() || !namesDatabase {
			continue
		}
		if to, found := j.RewriteDB[st.series.Spelled(schema.Name{Schema: name.Value()}).Schema]; found {
			out.WriteString(text[copied:name.Start] + token.QuoteName(to))
			copied = name.End()
		}
	}
	return out.String() + text[copied:]
}
