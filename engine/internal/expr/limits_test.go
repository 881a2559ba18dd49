package expr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func nested(template, core string, depth int) string {
	for range depth {
		core = strings.Replace(template, "@", core, 1)
	}
	return core
}

func TestWhatIsUnsupportedOrTooLargeIsAnError(t *testing.T) {
	// With less memory, the long arguments below would fail before their functions do.
	e := enginetest.Open(t, engine.Options{Sources: []string{employees}, MaxMemory: 1 << 30})
	for expression, message := range map[string]string{
		`'ab' REGEXP '(?<=a)b'`:                                   "lookaround",
		`'aa' REGEXP '(a)\\1'`:                                    "backreferences",
		`'é' REGEXP '\\bé'`:                                       "only on ASCII",
		`REGEXP_REPLACE('a', 'a', '$1')`:                          "capture group",
		`row_after->'$.t' > timestamp`:                            "use ->>",
		`timestamp > 'yesterday'`:                                 "Incorrect DATETIME value",
		`row_after->>'$.unit price'`:                              "double quotes",
		`STR_TO_DATE('2024 x', '%Y %@')`:                          "not supported",
		`BINARY 'a' | BINARY 'b'`:                                 "binary strings",
		`CAST(1 AS DECIMAL(66))`:                                  "at most 65 digits",
		`ABS((1, 2))`:                                             "1 column",
		`ABS(INTERVAL 1 DAY)`:                                     "INTERVAL",
		`RAND(1)`:                                                 "seed",
		`LEFT('a')`:                                               "parameter count",
		`REPEAT('x', 1e10)`:                                       "max_allowed_packet",
		`LPAD('x', 1e10, 'y')`:                                    "max_allowed_packet",
		`EXPORT_SET(5, REPEAT('x', 2e6), SPACE(2e6))`:             "max_allowed_packet",
		nested("NULLIF(@, 1)", "size", 60):                        "too large",
		nested("(@ BETWEEN 0 AND 1)", "size", 60):                 "too large",
		"1" + strings.Repeat(" + 1", 100_000):                     "more than 2000",
		`ST_ASTEXT(CAST(0x0000000001020000007FFFFFFF AS BINARY))`: "GIS",
	} {
		if _, err := enginetest.Try(t.Context(), e, "SELECT "+expression+" FROM changes"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.60s: got %.200v, want an error with %q", expression, err, message)
		}
	}
}

func TestLongListsOfRowsAreLookedUp(t *testing.T) {
	list := strings.Repeat("(0, 'x'), ", 20_000) + "(1, 'update')"
	enginetest.Expect(t, enginetest.Logs(t, employees), "SELECT COUNT(*) FROM changes WHERE (partition_id, type) IN ("+list+")", "1")
}

func TestLossyConversionsWarn(t *testing.T) {
	e := enginetest.Logs(t, employees)
	for expression, message := range map[string]string{
		"size / 0": "Division by 0", "type + 1": "Truncated", "DATE(type)": "Incorrect datetime", "CAST(1e30 AS SIGNED)": "Truncated",
	} {
		warnings := enginetest.Query(t, e, "SELECT "+expression+" FROM changes").Warnings
		if !slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, message) }) {
			t.Errorf("%s: got %q", expression, warnings)
		}
	}
}

// The session turns a panic into an internal error.
func FuzzTextNeverPanics(f *testing.F) {
	f.Add("2024-01-02 03:04:05.678+02:00", "%Y-%m-%d %T.%f")
	f.Add(`{"a": [1e5, "é"]}`, "$**.a[last]")
	f.Add("-12.5e3 kg", `^(\w|[[:alpha:]])*$`)
	e := enginetest.Logs(f, employees)
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, function := range []string{
			"CAST(? AS DATETIME(3)) + INTERVAL ? DAY_MICROSECOND", "STR_TO_DATE(?, ?)", "DATE_FORMAT(?, ?)", "TIMEDIFF(?, ?)", "CAST(? AS DECIMAL(9,2)) DIV ?",
			"JSON_EXTRACT(?, ?)", "JSON_SEARCH(?, 'all', ?)", "REGEXP_REPLACE(?, ?, '$0')", "? LIKE ?", "LOCATE(?, ?)", "STRCMP(? COLLATE utf8mb4_unicode_ci, ?)",
		} {
			rows, err := e.Query(t.Context(), "SELECT "+function, a, b)
			if err == nil {
				for rows.Next() {
					rows.AppendText(nil, 0)
				}
				err = rows.Close()
			}
			if err != nil && strings.HasPrefix(err.Error(), "internal") {
				t.Errorf("%s: %v", function, err)
			}
		}
	})
}

func TestADateIsNotComparedWithANumberThatHasATime(t *testing.T) {
	e := enginetest.Logs(t, employees)
	for number, refused := range map[string]bool{"20200101": false, "20200101000000": false, "20200101120000": true, "20200101.5": true} {
		_, err := enginetest.Try(t.Context(), e, "SELECT d = "+number+" FROM (SELECT DATE'2020-01-01' d UNION ALL SELECT NULL) days")
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "comparing a DATE with a number") {
			t.Errorf("%s: refused is %v, and the error is %v", number, refused, err)
		}
	}
}
