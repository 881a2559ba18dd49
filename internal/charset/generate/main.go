// Generate writes package charset's tables, in the current folder, from what real
// MySQL and MariaDB servers say.
package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset/standard"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func main() {
	var lines [][]string
	var differences, encodings strings.Builder
	for _, version := range []mysqltest.Version{mysqltest.MySQL96, mysqltest.MariaDB} {
		err := mysqltest.WithServer(version, func(server *mysqltest.Server) error {
			rows, err := server.Collations()
			lines = append(lines, rows...)
			if err != nil || version == mysqltest.MariaDB {
				return err
			}
			return writeDifferences(&differences, &encodings, server.DB)
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	err := errors.Join(
		os.WriteFile("collations.txt", formatCollations(lines), 0o644),
		os.WriteFile("encodings.txt", []byte(encodings.String()), 0o644),
		os.WriteFile("differences.txt", []byte(differences.String()), 0o644))
	if err != nil {
		log.Fatal(err)
	}
}

// formatCollations orders by id. An id has two lines where the servers name it differently.
func formatCollations(rows [][]string) (text []byte) {
	id := func(row []string) int {
		n, _ := strconv.Atoi(row[0])
		return n
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(id(a), id(b)) })
	for _, row := range slices.CompactFunc(rows, func(a, b []string) bool { return a[0] == b[0] && a[1] == b[1] }) {
		text = fmt.Appendln(text, strings.Join(row, " "))
	}
	return text
}

// run is consecutive codes that map to consecutive characters, or all to none.
type run struct {
	first, last uint32
	start       rune
}

func (r *run) continuedBy(m mapping) bool {
	if r.start == standard.NoRune || m.character == standard.NoRune {
		return r.start == m.character && r.last>>8 == m.code>>8
	}
	return m.code == r.last+1 && m.character == r.start+rune(m.code-r.first)
}

func writeDifferences(out, encodings *strings.Builder, db *sql.DB) error {
	names, err := tableCharsets(db)
	if err != nil {
		return err
	}
	for _, name := range names {
		mappings, err := survey(db, name, 1)
		if err != nil {
			return err
		}
		for _, r := range differingRuns(mappings, standard.NewDecoder(name)) {
			character := "-"
			if r.start != standard.NoRune {
				character = fmt.Sprintf("%X", r.start)
			}
			fmt.Fprintf(out, "%s %X %X %s\n", name, r.first, r.last, character)
		}
		codes, err := surveyCodes(db, name)
		if err != nil {
			return err
		}
		writeEncodings(encodings, name, mappings, codes)
	}
	return nil
}

func writeEncodings(out *strings.Builder, name string, mappings []mapping, codes map[rune]uint32) {
	lowest := map[rune]uint32{}
	for _, m := range slices.Backward(mappings) {
		lowest[m.character] = m.code
	}
	for r := range rune(1 << 16) {
		expected, decodes := lowest[r]
		switch code, encodes := codes[r]; {
		case encodes && (!decodes || code != expected):
			fmt.Fprintf(out, "%s %X %X\n", name, r, code)
		case decodes && !encodes:
			fmt.Fprintf(out, "%s %X -\n", name, r)
		}
	}
}

func differingRuns(mappings []mapping, decoder *standard.Decoder) (runs []run) {
	open := false
	for _, m := range mappings {
		open = open && runs[len(runs)-1].continuedBy(m)
		switch {
		case decoder.Rune(m.code) == m.character:
		case open:
			runs[len(runs)-1].last = m.code
		default:
			runs, open = append(runs, run{m.code, m.code, m.character}), true
		}
	}
	return runs
}
