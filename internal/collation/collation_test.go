package collation_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random texts")
	pairs = flag.Int("pairs", 200, "how many pairs of texts to try in each collation")
)

func TestEveryCollationAgreesWithTheServer(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version, "--innodb-file-per-table=0")
			listed, err := server.Collations()
			if err != nil || len(listed) < 280 {
				t.Fatalf("%d collations: %v", len(listed), err)
			}
			for _, row := range listed {
				id, _ := strconv.Atoi(row[0])
				c := collation.Of(uint16(id))
				refused := version == mysqltest.MariaDB && (strings.Contains(c.Name, "myanmar") || c.Name == "tis620_thai_nopad_ci")
				if err := c.Err(); refused != (err != nil) {
					t.Errorf("%s: %v", c.Name, err)
				} else if !refused && c.Name != "binary" && (version != mysqltest.MariaDB || c.Name != "euckr_korean_ci") { // That one is MySQL's.
					checkPairs(t, server, c, row[1])
					// MariaDB's hundreds of UCA 14 collations share one hash function, so each seed tries a fifth of them.
					if !strings.Contains(c.Name, "_uca1400_") || uint64(id)%5 == *seed%5 {
						checkHash(t, server, c, row[1])
					}
				}
			}
		})
	}
}

var questions = []string{"STRCMP(a, b)", "a LIKE b ESCAPE '='", "LOCATE(b, a) = 1", "HEX(UPPER(a))", "HEX(LOWER(a))"}

func checkPairs(t *testing.T, server *mysqltest.Server, c *collation.Collation, name string) {
	encode := func(text string) []byte {
		encoded, _ := c.Charset.Encode(nil, text)
		return encoded
	}
	source := mysqltest.NewTextSource(rand.New(rand.NewPCG(*seed, uint64(c.ID))), c.Charset)
	var texts [][]string
	var listed []string
	for range *pairs {
		pair := source.Similar(2)
		texts, listed = append(texts, pair), append(listed, fmt.Sprintf(`["%x", "%x"]`, encode(pair[0]), encode(pair[1])))
	}
	rows := server.Rows(t, fmt.Sprintf(`SELECT %s FROM (
		SELECT CONVERT(UNHEX(a) USING %[2]s) COLLATE %[3]s AS a, CONVERT(UNHEX(b) USING %[2]s) COLLATE %[3]s AS b
		FROM JSON_TABLE('[%[4]s]', '$[*]' COLUMNS (a VARCHAR(200) PATH '$[0]', b VARCHAR(200) PATH '$[1]')) j) pairs`,
		strings.Join(questions, ", "), c.Charset.Name, name, strings.Join(listed, ", ")))
	if len(rows) != len(texts) {
		t.Fatalf("%s: %d answers", name, len(rows))
	}
	failed, check := make([]bool, len(questions)), interrupt.On(t.Context())
	for i, want := range rows {
		a, b := texts[i][0], texts[i][1]
		got := []string{strconv.Itoa(c.Compare(a, b)), "", "", fmt.Sprintf("%X", encode(string(c.AppendUpper(nil, a)))), fmt.Sprintf("%X", encode(string(c.AppendLower(nil, a))))}
		asked := []bool{true, false, false, !grows(c, c.AppendUpper, a), !grows(c, c.AppendLower, a)}
		if like, err := c.NewLike('='); err == nil {
			like.SetPattern(&check, b)
			got[1], asked[1] = digit(like.Search(&check, a)), true
		}
		// Functions follow MySQL, and MariaDB's LOCATE differs where it cuts a character.
		if locator, err := c.NewLocator(); err == nil && server.Version != mysqltest.MariaDB {
			locator.SetPattern(&check, b)
			got[2], asked[2] = digit(locator.Search(&check, a) == 0), true
		}
		for q := range questions {
			if asked[q] && got[q] != want[q] && !failed[q] {
				failed[q] = true
				t.Errorf("%s: %s of %+q and %+q is %s, and on the server %s", name, questions[q], a, b, got[q], want[q])
			}
		}
		checkKeys(t, c, a, b)
	}
}

func digit(truth bool) string { return map[bool]string{false: "0", true: "1"}[truth] }

// grows tells whether a character takes more bytes in its other case. MySQL changes
// UTF-8 in place, so it then overwrites what follows.
func grows(c *collation.Collation, recase func([]byte, string) []byte, text string) bool {
	return c.Charset.IsUTF8() && strings.ContainsFunc(text, func(r rune) bool { return len(recase(nil, string(r))) > utf8.RuneLen(r) })
}

func checkKeys(t *testing.T, c *collation.Collation, a, b string) {
	t.Helper()
	first, second := c.AppendKey([]byte("x"), a), c.AppendKey([]byte("x"), b)
	order := c.Compare(a, b)
	if bytes.Compare(first, second) != order || c.Compare(b, a) != -order || order != 0 && (bytes.HasPrefix(first, second) || bytes.HasPrefix(second, first)) {
		t.Fatalf("%s: %+q and %+q compare as %d, with keys %X and %X", c.Name, a, b, order, first, second)
	}
}

func TestWhatCannotBeFollowedIsRefused(t *testing.T) {
	_, like := collation.Named("utf8mb4_uca1400_as_cs").NewLike('\\')
	_, locate := collation.Named("latin2_czech_cs").NewLocator()
	for name, err := range map[string]error{"utf8mb4_uca1400_as_cs": like, "latin2_czech_cs": locate, "number 4000": collation.Of(4000).Err()} {
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "COLLATE") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzKeysCompareAsTextDoes(f *testing.F) {
	texts := []string{"", " ", "\x00", "a", "a\x00", "a \t", "a  b", "a\xff", "ch", "ก่า้"}
	for pair := range slices.Chunk(slices.Concat(texts, texts[1:], texts[:1]), 2) {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range strings.Fields(`binary utf8mb4_bin utf8mb4_0900_bin utf8mb4_general_ci utf8mb4_general_nopad_ci
			utf8mb4_cs_0900_as_cs utf8mb4_uca1400_as_cs latin2_czech_cs cp1250_czech_cs tis620_thai_ci`) {
			checkKeys(t, collation.Named(name), a, b)
		}
	})
}
