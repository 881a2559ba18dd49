package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/charset"
)

const showCharsets = "SELECT @@character_set_client a, @@character_set_connection b, @@character_set_results c, @@collation_connection d"

func withCollation(name string) client.Option {
	return func(conn *client.Conn) error { return conn.SetCollation(name) }
}

// describeText compares what a client is told about how to read each column of text.
func (s sessions) describeText() {
	s.t.Helper()
	s.compare("character sets and lengths", func(conn *client.Conn) (all string) {
		result, err := conn.Execute("SELECT western, japanese, raw, size, tags, doc, day, id FROM items")
		if err != nil {
			return err.Error()
		}
		for _, field := range result.Fields {
			all += fmt.Sprint(charset.Of(field.Charset).Name, " ", field.ColumnLength, ", ")
		}
		return all
	})
}

func (p pair) testCharsets(t *testing.T) {
	for name, word := range map[string]string{
		"utf8mb4": "é😀", "utf8mb3": "éя", "binary": "é", "ascii": "e", "latin1": "é€", "latin2": "éő", "cp1250": "é", "cp1251": "я", "koi8r": "я",
		"greek": "λ", "hebrew": "א", "tis620": "ก", "cp850": "é", "sjis": "ソ表", "cp932": "ソ髙", "ujis": "ソé", "eucjpms": "髙", "euckr": "한",
		"gbk": "乗中", "gb2312": "中", "gb18030": "乗😀", "big5": "功中",
	} {
		t.Run(name, func(t *testing.T) {
			set := charset.Named(name)
			s, word := p.connect(t, withCollation(charset.CollationName(set.Default))), set.EncodeSQL(word)
			s.run(showCharsets)
			s.describeText()
			s.run("SELECT * FROM items")
			s.run("SELECT * FROM items WHERE id = ?", 1)
			s.run("SELECT * FROM greeting")
			s.run(strings.ReplaceAll("SELECT 'W' AS a, HEX('W') b, CHAR_LENGTH('W') c, HEX(CONVERT('W' USING utf8mb4)) d, COLLATION('W') e", "W", word))
			s.run(strings.ReplaceAll(`SELECT HEX(_binary'W\0\'') a, HEX(_latin1'W') b`, "W", word))
			s.run("SELECT HEX(?) a, HEX(CONVERT(? USING utf8mb4)) b", word, word)
			s.run("SELECT DATE_FORMAT(day, '%M') a, CAST(price AS CHAR) b, CONCAT(id, 'x') c FROM items")
			if set.MaxBytes < 4 { // Names in MySQL are utf8mb3.
				s.run("SELECT 1 AS `" + word + "`")
				s.compare("an error", func(conn *client.Conn) string {
					_, err := conn.Execute("SELECT `no" + word + "`")
					return fmt.Sprint(rawCodeOf(err), strings.Contains(err.Error(), "no"+word))
				})
			}
		})
	}

	s := p.connect(t, withCollation("latin1_german1_ci"))
	for _, setting := range []string{
		"@before = @@character_set_client", "NAMES cp1251", "NAMES 'latin1' COLLATE 'latin1_bin'", "CHARACTER SET latin1", "CHARSET koi8r",
		"character_set_results = NULL", "character_set_results = binary", "character_set_results = utf8", "character_set_client = @before",
		"@@session.character_set_connection = ascii", "collation_connection = cp1250_general_ci", "character_set_connection = cp932",
		"character_set_client = 8, collation_connection = 45", "NAMES nosuch", "character_set_client = NULL", "NAMES ucs2",
		"collation_connection = latin1", "character_set_results = latin2, nosuch = 1",
	} {
		s.run("SET " + setting)
		s.run(showCharsets)
		s.describeText()
		s.run("SHOW VARIABLES LIKE 'character_set_cl%'")
		s.run("SELECT western, world, japanese, size, doc, HEX('\xe9') AS bytes FROM items")
	}
	s.run("SET NAMES latin1")
	s.run("SELECT id FROM items WHERE pr\xe9nom = 'ZO\xcb \x80' AND western LIKE '%\xe9' AND size = 'g\xe9ant' AND raw = '\\0\xe9\xff' AND doc->'$.\"\xe9\"[0]' = 1")
	s.run("SELECT id FROM items WHERE pr\xe9nom = ? AND raw = ?", "Zo\xeb \x80", "\x00\xe9\xff")
	s.run("SHOW CHARACTER SET LIKE 'gbk'")
	s.run("SHOW COLLATION LIKE 'latin1_bin'")
	s.run("SELECT * FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = 'latin1'")

	s.compare("a statement that was prepared in another character set", func(conn *client.Conn) string {
		statement, err := conn.Prepare("SELECT pr\xe9nom FROM items WHERE western = ?")
		if _, setErr := conn.Execute("SET NAMES utf8mb4"); err != nil || setErr != nil {
			t.Fatal(err, setErr)
		}
		return outcome(statement.Execute("café"))
	})
	s = p.connect(t, func(conn *client.Conn) error { return conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS) })
	s.compare("a change between statements that are sent at once", func(conn *client.Conn) (all string) {
		_, _ = conn.ExecuteMultiple("SET NAMES latin1; SELECT 'a\xe9' a, HEX('\xe9') b; SET NAMES sjis; SELECT HEX('\x83\x5c') a",
			func(result *mysql.Result, err error) { all += outcome(result, err) })
		return all
	})
	s.compare("a reset", func(conn *client.Conn) string {
		resetConnection(t, conn)
		return outcome(conn.Execute(showCharsets))
	})
}

func TestTextThatTheClientsCharacterSetCannotHoldIsNeverLostInSilence(t *testing.T) {
	conn := serve(t, employees, engine.ServeOptions{}).rawClient(t, withCollation("sjis_japanese_ci"))
	if _, err := conn.Execute("SELECT _utf8mb4 x'C3A9' AS accent"); err != nil {
		t.Fatal(err)
	}
	if got := outcome(conn.Execute("SHOW WARNINGS")); !strings.Contains(got, "accent has characters that sjis lacks") {
		t.Errorf("warnings: %s", got)
	}
	// The first byte of a character must not take the quote after it.
	if _, err := conn.Execute("SELECT '\x83', '1'"); rawCodeOf(err) != mysql.ER_INVALID_CHARACTER_STRING {
		t.Errorf("half a character: %v", err)
	}
}
