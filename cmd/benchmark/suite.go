//go:build unix

package main

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed queries
var queryFiles embed.FS

// question is one query of a file under queries. It is written with some of these comments:
//
//	-- bulk: the busiest keys      its workload and its name; this comes first
//	-- also: tenfold               it is run on ten copies of bulk too
//	-- columns: table_name, n      only these are compared: ties leave the others open, or the export lacks them
//	-- DuckDB: SELECT ...          what gives the same answer in DuckDB, where the query itself does not
//	SELECT ...;
type question struct {
	workload    workload
	name        string
	sql, duckDB string
	columns     []string
	tenfold     bool
}

func (q question) String() string { return q.workload.name + ": " + q.name }

// questions reads the files' queries that --query picks.
func (b *bench) questions(files ...string) (picked []question, _ error) {
	for _, file := range files {
		text, err := queryFiles.ReadFile("queries/" + file + ".sql")
		if err != nil {
			return nil, err
		}
		// The first paragraph describes the file.
		for _, paragraph := range strings.Split(string(text), "\n\n")[1:] {
			q, err := parseQuestion(paragraph)
			if err != nil {
				return nil, fmt.Errorf("%s.sql: %w", file, err)
			}
			if b.only.MatchString(q.String()) {
				picked = append(picked, q)
			}
		}
	}
	return picked, nil
}

func parseQuestion(paragraph string) (q question, _ error) {
	for line := range strings.Lines(paragraph) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "-- ")
		key, value, _ := strings.Cut(comment, ": ")
		at := slices.IndexFunc(workloads, func(w workload) bool { return w.name == key })
		switch {
		case !isComment:
			q.sql += line
		case at >= 0:
			q.workload, q.name = workloads[at], value
		case comment == "also: tenfold":
			q.tenfold = true
		case key == "columns":
			q.columns = strings.Split(value, ", ")
		case key == "DuckDB":
			q.duckDB = value
		default:
			return q, fmt.Errorf("the comment %q means nothing", comment)
		}
	}
	if q.sql = strings.TrimRight(q.sql, ";\n"); q.duckDB == "" {
		q.duckDB = q.sql
	}
	if q.name == "" || q.sql == "" {
		return q, fmt.Errorf("%q needs a workload, a name and a query", paragraph)
	}
	return q, nil
}

var innermostParentheses = regexp.MustCompile(`\([^()]*\)`)

// ordered tells whether the order of the rows is part of the answer.
func (q question) ordered() bool {
	outer := q.duckDB
	for innermostParentheses.MatchString(outer) {
		outer = innermostParentheses.ReplaceAllString(outer, "")
	}
	return strings.Contains(outer, "ORDER BY")
}
