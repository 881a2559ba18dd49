// Package advice adds to a failed statement's error what its author most likely
// meant: the nearest column, table, database or function, the column behind a reserved
// word, or the JSON path behind a bare key.
package advice

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// For returns advice on the error that query ended in, or "" if it has none.
// It reads the catalog, so ctx must still be the statement's.
func For(ctx *sql.Context, catalog sql.DatabaseProvider, query string, err error) string {
	if ctx.Err() != nil {
		return ""
	}
	s := statement{ctx: ctx, catalog: catalog, text: query}
	message := err.Error()
	switch {
	case sql.ErrSyntaxError.Is(err):
		return cmp.Or(s.reservedWords(), quantified(query), showEvents(query))
	case sql.ErrFunctionNotFound.Is(err):
		return missingFunction(message)
	case sql.ErrTableFunctionNotFound.Is(err):
		return "the one table function is net_changes('database.table')"
	case sql.ErrColumnNotFound.Is(err), sql.ErrTableColumnNotFound.Is(err):
		return s.missingColumn(lastQuoted(message))
	case sql.ErrTableNotFound.Is(err):
		return s.missingTable(subject(message))
	case sql.ErrDatabaseNotFound.Is(err):
		return s.missingDatabase(subject(message))
	case strings.Contains(message, "Invalid JSON path"):
		return barePath(query)
	}
	return ""
}

// lastQuoted is the column in `table "t" does not have column "c"`.
func lastQuoted(message string) string {
	parts := strings.Split(message, `"`)
	return parts[max(len(parts)-2, 0)]
}

// subject is the name in "table not found: name, maybe you mean other?".
func subject(message string) string {
	_, name, _ := strings.Cut(message, ": ")
	name, _, _ = strings.Cut(name, ", maybe")
	return name
}

// barePath finds a key that stands where a JSON path belongs.
func barePath(query string) string {
	match := regexp.MustCompile(`(?i)(?:->>?|JSON_(?:EXTRACT|VALUE)\s*\([^,()]+,)\s*['"]\$?\.?([\pL_][^'"]*)['"]`)
	for _, found := range match.FindAllStringSubmatch(query, -1) {
		if !strings.HasSuffix(found[0][:len(found[0])-1], "$."+found[1]) {
			return "a JSON path starts with $. so write '$." + found[1] + "'"
		}
	}
	return ""
}

// quantified finds a comparison with ANY or ALL that the parser lacks.
func quantified(query string) string {
	if !regexp.MustCompile(`(?i)[<>=]\s*(ANY|SOME|ALL)\s*\(`).MatchString(query) {
		return ""
	}
	return "of ANY and ALL, only = ANY (SELECT ...) and <> ALL (SELECT ...) are supported: compare with the subquery's MIN or MAX, or use EXISTS"
}

func showEvents(query string) string {
	if !regexp.MustCompile(`(?i)^\s*SHOW\s+(BINLOG|RELAYLOG)\s+EVENTS`).MatchString(query) {
		return ""
	}
	return "the events are a table here: write SELECT * FROM events"
}
