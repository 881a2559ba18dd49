// Package report draws one self-contained HTML page about the logs.
//
// A figure gets its numbers only through reader.each, which files the SQL under
// that figure, so the page cannot show other SQL than what ran. The page has no
// script. Logged text reaches it only as HTML text, through html/template.
package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // The page and its style.
	"encoding/base64"
	"html/template"
	"io"
)

// Opening is how every report starts.
const Opening = "<!DOCTYPE html>\n<html lang=\"en\" data-generator=\"binlogsql\">"

// DefaultTables is Options.Tables where that is not positive.
const DefaultTables = 20

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
)

// Logs is what a report reads.
type Logs struct {
	// Query must see the same logs at each call.
	Query func(ctx context.Context, sql string) (Rows, error)
	// Warnings lists those of all queries so far.
	Warnings func() []string
	// From and To are the bounds that the logs were opened with, if any.
	From, To string
	// Arguments are the other flags and the sources, with which the page's commands open the same logs.
	Arguments []string
	// Piped tells that a source can be read only once.
	Piped bool
}

// Rows is what a report uses of engine.Rows.
type Rows interface {
	Next() bool
	Scan(targets ...any) error
	Close() error
}

// Options adjust a report.
type Options struct {
	// Tables is how many tables are listed, and how many partitioned ones are drawn: the busiest.
	Tables int
	// NoValues leaves out rows, keys and the text of statements other than DDL.
	NoValues bool
}

type page struct {
	Style           template.CSS
	StyleHash       string
	Warnings        []string
	From, To        string
	Piped, NoValues bool
	Commands        commands

	Overview overview
	Axis     axis
	Writes   writes
	DDL      ddlList
	Tables   topTables
	// TableHeat has no lines unless there are several tables.
	TableHeat    heatMap
	Partitioned  partitionedTables
	HotRows      hotRows
	Peak         peak
	Largest      ranking
	Longest      longest
	Transactions transactions
}

// Write runs all the queries, then writes the page.
func Write(ctx context.Context, logs Logs, out io.Writer, options Options) error {
	r := &reader{ctx: ctx, logs: logs}
	limit := cmp.Or(max(options.Tables, 0), DefaultTables)
	p := page{From: logs.From, To: logs.To, Piped: logs.Piped, NoValues: options.NoValues, Commands: newCommands(logs, options)}
	p.Overview, p.DDL = r.overview(), r.ddl()
	if p.Overview.Changes() > 0 {
		p.Axis = newAxis(p.Overview.First.V, p.Overview.Last.V)
		p.Writes = r.writes(p.Axis, p.DDL)
		p.Peak = r.peak(&p.Transactions, p.Writes)
		if p.Tables = r.topTables(limit); len(p.Tables.Rows) > 1 {
			p.TableHeat = r.tableHeat(p.Axis, p.Tables.Rows)
		}
		p.Partitioned = r.partitionedTables(p.Axis, limit)
		p.HotRows = r.hotRows(p.Overview.Updates)
	}
	p.Largest, p.Longest = r.largest(&p.Transactions), r.longest(&p.Transactions)
	r.describe(&p.Transactions)
	for _, t := range p.Transactions.All {
		t.CloseUp = r.closeUp(t, options)
	}
	if r.err != nil {
		return r.err
	}
	p.Warnings = logs.Warnings()

	// A browser hashes the style after it has turned CRLF into LF.
	css := withLF(style)
	hash := sha256.Sum256([]byte(css))
	p.Style, p.StyleHash = template.CSS(css), base64.StdEncoding.EncodeToString(hash[:])
	t, err := template.New("page").Funcs(functions()).Parse(Opening + "\n" + markup)
	if err != nil {
		return err
	}
	return t.Execute(out, &p)
}
