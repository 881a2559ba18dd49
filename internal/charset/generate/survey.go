package main

import (
	"database/sql"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset/standard"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// tableCharsets lists the character sets that are not forms of Unicode.
func tableCharsets(db *sql.DB) (names []string, err error) {
	rows, err := mysqltest.TextRows(db, `SELECT character_set_name FROM information_schema.character_sets
		WHERE character_set_name NOT REGEXP '^(utf|ucs|binary)' ORDER BY 1`)
	for _, row := range rows {
		names = append(names, row[0])
	}
	return names, err
}

// mapping is what the server makes of a code: some bytes, read as a big-endian number.
type mapping struct {
	code      uint32
	character rune
}

// survey asks about every code that could be one character, in order. Of GB 18030's
// four-byte codes beyond the Basic Multilingual Plane, it takes one in stride.
func survey(db *sql.DB, name string, stride int) ([]mapping, error) {
	codes := "SELECT n AS code FROM byte"
	longest := standard.Longest(name)
	if longest > 1 {
		codes += " UNION ALL SELECT a.n << 8 | b.n FROM byte a, byte b WHERE a.n > 0x7F"
	}
	if longest == 3 {
		codes += " UNION ALL SELECT 0x8F0000 + (a.n << 8 | b.n) FROM byte a, byte b WHERE a.n > 0x7F AND b.n > 0x7F"
	}
	if longest == 4 {
		codes += fmt.Sprintf(` UNION ALL SELECT a.n << 24 | b.n << 16 | c.n << 8 | d.n FROM byte a, byte b, byte c, byte d
			WHERE a.n > 128 AND (a.n < 133 OR a.n %% %d = 0) AND b.n BETWEEN 48 AND 57 AND c.n > 128 AND d.n BETWEEN 48 AND 57`, stride)
	}
	rows, err := mysqltest.TextRows(db, fmt.Sprintf(`
		WITH RECURSIVE byte (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM byte WHERE n < 255)
		SELECT code, CONVERT(CHAR(code USING %[1]s) USING utf8mb4), LENGTH(CHAR(code USING %[1]s)) = LENGTH(CHAR(code))
		FROM (%[2]s) codes ORDER BY code`, name, codes))
	mappings := make([]mapping, len(rows))
	for i, row := range rows {
		code, _ := strconv.ParseUint(row[0], 10, 32)
		r, size := utf8.DecodeRuneInString(row[1])
		// A server shows a code that it cannot convert as a question mark or U+FFFD.
		lost := r == '?' && code != '?' || r == utf8.RuneError && longest < 4
		if row[2] != "1" || size != len(row[1]) || lost {
			r = standard.NoRune
		}
		mappings[i] = mapping{uint32(code), r}
	}
	return mappings, err
}

// surveyCodes gives the code of each character up to U+FFFF that the character set has.
func surveyCodes(db *sql.DB, name string) (map[rune]uint32, error) {
	rows, err := mysqltest.TextRows(db, fmt.Sprintf(`
		WITH RECURSIVE byte (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM byte WHERE n < 255)
		SELECT a.n << 8 | b.n AS r, HEX(CONVERT(CHAR(a.n << 8 | b.n USING utf32) USING %s)) AS code
		FROM byte a, byte b WHERE a.n NOT BETWEEN 0xD8 AND 0xDF HAVING code <> '3F' OR r = 63`, name))
	codes := map[rune]uint32{}
	for _, row := range rows {
		r, _ := strconv.Atoi(row[0])
		code, _ := strconv.ParseUint(row[1], 16, 32)
		codes[rune(r)] = uint32(code)
	}
	return codes, err
}
