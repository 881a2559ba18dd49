package shell

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/token"
)

// completionTime bounds the look-ups behind one Tab, which Ctrl-C cannot stop.
const completionTime = 2 * time.Second

const keywords = `AND AS ASC AVG( BETWEEN BY CASE CAST( COALESCE( COLUMNS CONCAT( COUNT( CREATE DATABASES DATE(
DATE_FORMAT( DESC DESCRIBE DISTINCT ELSE END EXISTS EXPLAIN FROM FULL GROUP GROUP_CONCAT( HAVING IN INTERVAL IS JOIN
JSON_CONTAINS( JSON_EXTRACT( LEFT LIKE LIMIT MAX( MIN( NOT NULL OFFSET ON OR ORDER OVER PARTITION ROLLUP ROUND(
ROW_NUMBER( SELECT SET SHOW SOURCE SUM( TABLE TABLES TEMPORARY THEN TIMESTAMPDIFF( UNION USE USING VIEW WARNINGS WHEN WHERE WITH`

// Patterns for a name, quoted or not, and for the words that a table follows.
const (
	namePattern    = "(?:[\\pL\\pN_$]+|`[^`]+`)"
	tableIntroWord = `(?i)(?:\b(?:FROM|JOIN|DESCRIBE)|^\s*DESC)\s+`
)

// complete offers the words that could stand at the cursor, which counts
// characters. Names are looked up each time, so new views and tables are there.
func complete(ctx context.Context, session *engine.Session, earlier, line string, cursor int) (head string, words []string, tail string) {
	before, tail := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	if strings.TrimSpace(before) == "" { // The indentation of pasted text.
		return before, []string{"  "}, tail
	}
	if command := regexp.MustCompile(`(?i)(?:^\s*(?:source|tee)|\\[.T])\s+(.*)$`).FindStringSubmatch(before); command != nil {
		return strings.TrimSuffix(before, command[1]), fileNames(command[1]), tail
	}
	parts := regexp.MustCompile(`(?:(` + namePattern + ")\\.)?(`?[\\pL\\pN_$]*)$").FindStringSubmatch(before)
	qualifier, prefix := parts[1], parts[2]
	leading := earlier + strings.TrimSuffix(before, parts[0])

	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	names := func(query, suffix string) (found []string) {
		rows, _, _ := script.LookUp(ctx, session, query) // What does not exist has no names.
		for _, row := range rows {
			if canBeTyped(row[0]) {
				found = append(found, quoted(row[0])+suffix)
			}
		}
		return matching(found, prefix)
	}

	switch {
	case regexp.MustCompile(`(?i)^\s*(SHOW\s+)?$`).MatchString(leading): // A look-up would replace what SHOW WARNINGS lists.
		words = matchingKeywords(prefix)
	case regexp.MustCompile(`(?:(?i:\bUSE)|\\u)\s+$`).MatchString(leading):
		words = names("SHOW DATABASES", "")
	case !regexp.MustCompile(tableIntroWord + `$`).MatchString(leading):
		for _, table := range tablesIn(earlier + line) {
			words = append(words, names("SHOW COLUMNS FROM "+table, "")...)
		}
		if qualifier == "" && prefix != "" {
			words = append(words, matchingKeywords(prefix)...)
		}
	case qualifier != "":
		words = names("SHOW TABLES FROM "+qualifier, "")
	default:
		words = append(names("SHOW TABLES", ""), names("SHOW DATABASES", ".")...)
	}
	slices.Sort(words)
	return strings.TrimSuffix(before, prefix), sameStart(slices.Compact(words), prefix), tail
}

func canBeTyped(name string) bool {
	return string(console.AppendVisible(nil, []byte(name))) == name && !strings.ContainsAny(name, "\n\t")
}

func fileNames(start string) (paths []string) {
	folder, prefix := filepath.Split(start)
	entries, _ := os.ReadDir(script.InHome(folder + ".")) // What cannot be read has no names.
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if strings.HasPrefix(name, prefix) && canBeTyped(name) {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// tablesIn guesses at changes while the statement has no FROM yet.
func tablesIn(statement string) (tables []string) {
	pattern := regexp.MustCompile(tableIntroWord + `(` + namePattern + `(?:\.` + namePattern + `)?)`)
	for _, match := range pattern.FindAllStringSubmatch(statement, -1) {
		tables = append(tables, match[1])
	}
	if tables == nil {
		return []string{"changes"}
	}
	return tables
}

// matchingKeywords follows the case that the user types in.
func matchingKeywords(prefix string) []string {
	if prefix == strings.ToLower(prefix) {
		return matching(strings.Fields(strings.ToLower(keywords)), prefix)
	}
	return matching(strings.Fields(keywords), prefix)
}

func matching(words []string, prefix string) []string {
	fold := func(word string) string { return strings.ToLower(strings.TrimPrefix(word, "`")) }
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(fold(word), fold(prefix)) })
}

// sameStart keeps the editor from erasing what was typed: it puts the words' common
// start in its place, and words that differ in case or quoting have none. Those
// that start just as typed are then preferred.
func sameStart(words []string, prefix string) []string {
	if len(words) == 0 {
		return nil
	}
	start := prefix
	if !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, prefix) }) {
		first := []rune(words[0])
		start = string(first[:min(len([]rune(prefix)), len(first))])
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, start) })
}

func quoted(name string) string {
	plain := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	if strings.TrimFunc(name, plain) == "" {
		return name
	}
	return token.QuoteName(name)
}
