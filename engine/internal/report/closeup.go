package report

import (
	"database/sql"
	"fmt"
)

const (
	// mostWrites is how many of a transaction's statements are shown, and mostSamples how many rows of each.
	mostWrites, mostSamples = 3, 3
	// largestSample, in bytes, keeps a huge row from being decoded for the sake of its first characters.
	largestSample = 1_000_000
	// longestCompared, in bytes, bounds the statements that rows are grouped by. A scan reads the text again for each batch of its rows.
	longestCompared = 50_000
)

// closeUp is what one transaction did.
type closeUp struct {
	figure
	// Writes are the largest. OtherChanges counts the rows of the rest.
	Writes       []write
	OtherChanges int64
	// TooLong tells that the writes were not told apart by statement, since one is over longestCompared.
	TooLong bool
	// Statements are the first that were logged in place of rows, or as DDL.
	Statements      []excerpt
	OtherStatements int64
}

// write is the changes of one type that one statement made to one table. Where the
// log lacks the text of statements, it cannot tell them apart, and they count as one.
type write struct {
	Table   table
	Type    string
	Changes int64
	// Statement is empty if it is not logged, or not to be shown.
	Statement excerpt
	Samples   []sample
	digest    sql.Null[string]
}

// Unshown is how many of its rows are not among the samples.
func (w write) Unshown() int64 { return w.Changes - int64(len(w.Samples)) }

// LacksStatement tells that the server did not log the text.
func (c closeUp) LacksStatement() bool {
	for _, w := range c.Writes {
		if len(w.Samples) > 0 && w.Statement.Text == "" {
			return true
		}
	}
	return false
}

func (r *reader) closeUp(t *transaction, options Options) (c closeUp) {
	if c.OtherChanges = t.Changes(); c.OtherChanges > 0 {
		digest := "NULL"
		if !options.NoValues {
			r.each(&c.figure, fmt.Sprintf("SELECT COUNT(*) > 0 AS has_long_statement\nFROM events\nWHERE %s AND type IN ('Rows_query', 'Annotate_rows') AND size > %d",
				t.condition(), longestCompared), nil, &c.TooLong)
			if !c.TooLong {
				digest = "MD5(query)"
			}
		}
		r.largestWrites(&c, t, digest)
	}
	if !options.NoValues {
		for i := range c.Writes {
			r.sampleWrite(&c, t, &c.Writes[i])
		}
	}
	text := "query"
	if options.NoValues {
		text = "IF(" + isDDL + ", query, CONCAT(type, ' …'))"
	}
	var s excerpt
	var all int64
	r.each(&c.figure, fmt.Sprintf("SELECT %s, COUNT(*) OVER () AS statements\nFROM statements\nWHERE %s\nLIMIT %d", excerptOf(text), t.condition(), mostWrites),
		func() { c.Statements = append(c.Statements, s) }, &s.Text, &s.length, &all)
	c.OtherStatements = all - int64(len(c.Statements))
	return c
}

func (r *reader) largestWrites(c *closeUp, t *transaction, digest string) {
	var w write
	r.each(&c.figure, fmt.Sprintf(`SELECT %s AS statement, schema_name, table_name, type, COUNT(*) AS changes
FROM changes
WHERE %s
GROUP BY statement, schema_name, table_name, type
ORDER BY changes DESC, MIN(position), schema_name, table_name, type, statement
LIMIT %d`, digest, t.condition(), mostWrites), func() {
		c.Writes, c.OtherChanges = append(c.Writes, w), c.OtherChanges-w.Changes
	}, &w.digest, &w.Table.Schema, &w.Table.Name, &w.Type, &w.Changes)
}

// sampleWrite reads a write's statement and its first rows.
func (r *reader) sampleWrite(c *closeUp, t *transaction, w *write) {
	condition := t.condition()
	if w.digest.Valid {
		condition += fmt.Sprintf(" AND MD5(query) = %s", literal(w.digest.V))
	} else if !c.TooLong {
		condition += " AND query IS NULL"
	}
	var statement excerpt
	var before, after, changed []byte
	r.each(&c.figure, fmt.Sprintf(`SELECT %s,
       IF(size <= %[2]d, row_before, NULL) AS row_before, IF(size <= %[2]d, row_after, NULL) AS row_after, changed_columns
FROM changes
WHERE %s
  AND %s AND type = %s
LIMIT %d`, excerptOf("COALESCE(query, '')"), largestSample, condition, w.Table.condition(), literal(w.Type), mostSamples), func() {
		if w.Samples == nil {
			w.Statement = statement
		}
		var s sample
		s, r.err = newSample(before, after, changed)
		w.Samples = append(w.Samples, s)
	}, &statement.Text, &statement.length, &before, &after, &changed)
}
