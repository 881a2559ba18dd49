package main

import (
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation/weights"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// caseTables is how many tables come before a collation's levels.
const caseTables = 2

// surveyor reads collations from one server.
type surveyor struct {
	db      *sql.DB
	version mysqltest.Version
	// byDigest spares asking again about a page that another collation has too.
	byDigest map[string][]*page
	// contractions has each one found so far, in any collation, with all the weights that it has had.
	contractions map[string][]string
}

var distinctPages = map[page]*page{}

// newSurveyor stores the text of each page, so that the server can tell which ones are new.
func newSurveyor(server *mysqltest.Server) (*surveyor, error) {
	var rows []string
	for n := range pageCount {
		rows = append(rows, fmt.Sprintf("(%d, x'%x')", n, strings.Join(characters(n, charset.Named("utf8mb4")), "")))
	}
	_, err := server.DB.Exec(`CREATE DATABASE survey; USE survey; CREATE TABLE pages (n INT PRIMARY KEY, s TEXT CHARACTER SET utf8mb4);
		INSERT pages VALUES ` + strings.Join(rows, ", "))
	return &surveyor{server.DB, server.Version, map[string][]*page{}, map[string][]string{}}, err
}

// characters lists those of a page that a character set has.
func characters(page int, set *charset.Charset) (list []string) {
	for i := range weights.PageSize {
		if r := rune(page*weights.PageSize + i); utf8.ValidRune(r) {
			if _, has := set.Encode(nil, string(r)); has {
				list = append(list, string(r))
			}
		}
	}
	return list
}

// subject is a collation being surveyed.
type subject struct {
	*surveyor
	name   string
	set    *charset.Charset
	tables []*table
	// fresh lists the pages that no earlier collation had.
	fresh []int
}

func (s *surveyor) survey(name string) ([]*table, error) {
	setName, _, _ := strings.Cut(name, "_")
	c := &subject{surveyor: s, name: name, set: charset.Named(setName)}
	for range caseTables + c.levels() {
		c.tables = append(c.tables, &table{repertoire: setName, contractions: map[string]string{}})
	}
	if name == "binary" {
		return c.tables, nil
	}
	digests, err := c.digests()
	if err != nil {
		return nil, err
	}
	for n, digest := range digests {
		if s.byDigest[digest] == nil {
			if s.byDigest[digest], err = c.readPage(n); err != nil {
				return nil, err
			}
			c.fresh = append(c.fresh, n)
		}
		for i, t := range c.tables {
			t.pages[n] = s.byDigest[digest][i]
		}
	}
	return c.tables, c.findContractions()
}

func (c *subject) has(parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(c.name, part) })
}

func (c *subject) levels() int {
	switch {
	case c.name == "binary" || c.set.IsUnicode() && c.has("_bin"):
		return 0
	case c.has("_ks", "latin2_czech_cs"):
		return 4
	case c.has("_as_cs"):
		return 3
	case c.has("_as_ci", "_w2", "cp1250_czech_cs"):
		return 2
	}
	return 1
}

// digests identifies what each page holds.
func (c *subject) digests() (digests [pageCount]string, err error) {
	for n := range digests {
		digests[n] = fmt.Sprint(c.name, n)
	}
	if c.set.Name != "utf8mb4" {
		return digests, nil
	}
	weigh := "WEIGHT_STRING(%[1]s)"
	if c.levels() == 0 {
		weigh = "''"
	}
	// Without BINARY, MD5 gives its argument another collation.
	rows, err := mysqltest.TextRows(c.db, fmt.Sprintf("SELECT n, MD5("+weigh+"), MD5(BINARY UPPER(%[1]s)), MD5(BINARY LOWER(%[1]s)) FROM pages", "s COLLATE "+c.name))
	for _, row := range rows {
		n, _ := strconv.Atoi(row[0])
		digests[n] = fmt.Sprint(row, c.levels())
	}
	return digests, err
}

func (c *subject) readPage(n int) ([]*page, error) {
	texts := characters(n, c.set)
	// MySQL changes case in place, so the spaces make room for a longer character.
	answers, err := c.ask(texts, append([]string{"LEFT(UPPER(CONCAT(s, '  ')), 1)", "LEFT(LOWER(CONCAT(s, '  ')), 1)"}, c.weightExpressions()...))
	pages := make([]*page, len(c.tables))
	for i := range pages {
		pages[i] = (*page)(slices.Repeat([]string{absent}, weights.PageSize))
	}
	for i, answer := range answers {
		r, _ := utf8.DecodeRuneInString(texts[i])
		if answer[0] == "NULL" { // The stand-in of a code that no text can hold.
			continue
		}
		entries := append([]string{c.otherCase(texts[i], answer[0]), c.otherCase(texts[i], answer[1])}, c.split(answer[caseTables:])...)
		for k, p := range pages {
			p[r%weights.PageSize] = entries[k]
		}
	}
	for i, p := range pages {
		if distinctPages[*p] == nil {
			distinctPages[*p] = p
		}
		pages[i] = distinctPages[*p]
	}
	return pages, err
}

// ask evaluates expressions of s for each text.
func (c *subject) ask(texts, expressions []string) (answers [][]string, _ error) {
	for batch := range slices.Chunk(texts, 500) {
		quoted := make([]string, len(batch))
		for i, text := range batch {
			encoded, _ := c.set.Encode(nil, text)
			quoted[i] = `"` + hex.EncodeToString(encoded) + `"`
		}
		rows, err := mysqltest.TextRows(c.db, fmt.Sprintf(`SELECT CAST(%s AS BINARY) FROM (SELECT CONVERT(UNHEX(h) USING %s) COLLATE %s AS s
			FROM JSON_TABLE('[%s]', '$[*]' COLUMNS (h VARCHAR(16000) CHARACTER SET ascii PATH '$')) j) texts`,
			strings.Join(expressions, " AS BINARY), CAST("), c.set.Name, c.name, strings.Join(quoted, ",")))
		if err != nil {
			return nil, err
		}
		answers = append(answers, rows...)
	}
	return answers, nil
}

func (c *subject) otherCase(text, answer string) string {
	other, _ := c.set.DecodeExact(nil, []byte(answer))
	if own, _ := c.set.Encode(nil, text); answer == string(own) || utf8.RuneCount(other) != 1 {
		return ""
	}
	r, _ := utf8.DecodeRune(other)
	return string(binary.BigEndian.AppendUint32(nil, uint32(r)))
}

func (c *subject) weightExpressions() (list []string) {
	switch {
	case c.has("big5_chinese", "tis620_thai"):
		// These compare codes. WEIGHT_STRING gives Big5 only by strokes, and Thai already arranged.
		return []string{"IF(ASCII(s) BETWEEN 1 AND 127, WEIGHT_STRING(s), CAST(s AS BINARY))"}
	case c.name == "euckr_korean_ci" && c.version != mysqltest.MariaDB:
		// MySQL's comparisons fold a second byte that looks like a small letter.
		return []string{"CONCAT(IF(LENGTH(s) > 1, LEFT(BINARY s, 1), ''), IF(ASCII(RIGHT(BINARY s, 1)) < 128, BINARY UPPER(CONVERT(RIGHT(BINARY s, 1) USING ascii)), RIGHT(BINARY s, 1)))"}
	case c.name == "gb18030_chinese_ci":
		// Comparisons put ı and ſ after ASCII, though their weights are those of I and S.
		return []string{"CONCAT(IF(LENGTH(s) > 1 AND LENGTH(WEIGHT_STRING(s)) = 1, x'80', x''), WEIGHT_STRING(s))"}
	case c.has("_uca1400_", "_w2"):
		for level := range c.levels() {
			list = append(list, fmt.Sprintf("WEIGHT_STRING(s LEVEL %d)", level+1))
		}
		return list
	}
	return []string{"WEIGHT_STRING(s)"}
}

// split gives each level's weights as pairs of bytes.
func (c *subject) split(answer []string) []string {
	levels, whole := make([]string, c.levels()), answer[0]
	switch {
	case c.has("_0900_") && len(levels) > 1:
		level := 0
		for ; whole != ""; whole = whole[2:] {
			if whole[:2] == "\x00\x00" {
				level++
			} else {
				levels[level] += whole[:2]
			}
		}
	case c.name == "latin2_czech_cs":
		copy(levels, strings.Split(strings.TrimSuffix(whole, "\x00"), "\x01"))
	case c.name == "cp1250_czech_cs":
		levels[0], levels[1] = whole[:len(whole)/2], whole[len(whole)/2:]
	default:
		copy(levels, answer)
	}
	if c.set.IsUnicode() || c.has("_unicode_") {
		return levels
	}
	for i, bytes := range levels {
		var pairs []byte
		for _, b := range []byte(bytes) {
			pairs = append(pairs, 0, b)
		}
		levels[i] = string(pairs)
	}
	return levels
}
