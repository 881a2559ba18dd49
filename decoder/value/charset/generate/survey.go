package main

import (
	"database/sql"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/mysqltest"
	"github.com/binlogsql/binlogsql/decoder/value/charset/standard"
)

// collations lists id, name, character set, most bytes in a character, and "default" or "-".
func collations(db *sql.DB, version mysqltest.Version) ([][]string, error) {
	name, table := "collation_name", "collations"
	if version == mysqltest.MariaDB {
		name, table = "full_collation_name", "collation_character_set_applicability"
	}
	return mysqltest.TextRows(db, `SELECT id, `+name+`, character_set_name, maxlen, IF(is_default = 'Yes', 'default', '-')
		FROM information_schema.`+table+` JOIN information_schema.character_sets USING (character_set_name)`)
}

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
