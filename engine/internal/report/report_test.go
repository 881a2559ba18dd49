package report_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/engine/internal/report"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const (
	shop    = "../../../examples/shop"
	awkward = "testdata/awkward"
	logged  = "testdata/logged"
	mysql57 = "testdata/mysql57"
)

func draw(t *testing.T, options engine.Options, tables int) string {
	t.Helper()
	var page strings.Builder
	if _, err := enginetest.Open(t, options).Report(t.Context(), &page, engine.ReportOptions{Tables: tables}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func logs(sources ...string) engine.Options { return engine.Options{Sources: sources} }

var (
	sqlBlock  = regexp.MustCompile(`(?s)<pre>(.*?);</pre>`)
	tooltip   = regexp.MustCompile(`(?s)<title>.*?</title>`)
	inlineTag = regexp.MustCompile(`</?(bdi|strong)>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
)

// wording is a page's text, with one space wherever there were spaces or tags.
func wording(page string) string {
	for _, hidden := range []*regexp.Regexp{sqlBlock, tooltip, inlineTag} {
		page = hidden.ReplaceAllString(page, "")
	}
	return " " + strings.Join(strings.Fields(html.UnescapeString(anyTag.ReplaceAllString(page, " "))), " ") + " "
}

// section is the part of a page that has an id.
func section(page, id string) string {
	_, rest, _ := strings.Cut(page, `id="`+id+`">`)
	content, _, _ := strings.Cut(rest, "</section>")
	return content
}

func expectPhrases(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := strings.ReplaceAll(wording(page), ",", "")
	for _, phrase := range phrases {
		if !strings.Contains(text, " "+strings.ReplaceAll(phrase, ",", "")+" ") {
			t.Errorf("the page does not say %q", phrase)
		}
	}
}

func TestFiguresAgreeWithTheRecordingServer(t *testing.T) {
	page := draw(t, logs(shop), 0)
	answers := enginetest.Answers(t, shop+"/answers.tsv")
	for name, phrase := range map[string]func(row []string) string{
		"totals":         func(r []string) string { return "shop." + r[0] + " " + r[1] },
		"hot_partitions": func(r []string) string { return r[2] + " " + r[3] + " " + r[4] + "%" },
		"skewed_tables":  func(r []string) string { return "The busiest of " + r[2] + " partitions" },
		"move_matrix":    func(r []string) string { return strings.ReplaceAll(strings.Join(r[:6], " "), " 0", "") },
		"hot_rows":       func(r []string) string { return fmt.Sprintf("shop.%s [%s] %s", r[0], r[1], r[2]) },
		"recovery_point": func(r []string) string {
			return fmt.Sprintf("first statement %s · thread 77 · %s changes", r[2], r[3])
		},
	} {
		if len(answers[name]) == 0 {
			t.Errorf("no answer %s", name)
		}
		for _, row := range answers[name] {
			expectPhrases(t, page, phrase(row))
		}
	}
	// The script gives these their times and durations.
	expectPhrases(t, page, "2026-03-07 00:02:01 ALTER TABLE orders DROP PARTITION p0302", "These figures may be incomplete")
	if !regexp.MustCompile(`Longest transactions [^:]*:\d+ 2026-03-0\d 00:03:13 9 `).MatchString(wording(page)) {
		t.Error("the longest transaction is not one of the nightly ones")
	}
}

func TestEachDDLStatementIsListedWithItsOwnTime(t *testing.T) {
	for _, options := range []engine.Options{logs(shop), logs(awkward), {Sources: []string{shop}, To: "binlog.000001:1000"}} {
		page := draw(t, options, 0)
		statements := enginetest.Query(t, enginetest.Open(t, options), "SELECT LEFT(commit_time, 19), query, s.file, s.position FROM statements s JOIN transactions USING (transaction_id) WHERE type RLIKE '^(CREATE|ALTER|DROP|TRUNCATE|RENAME)'").Rows
		if len(statements) < 2 {
			t.Fatalf("%+v has no DDL", options)
		}
		expectPhrases(t, page, fmt.Sprint(len(statements), " statements"))
		for _, s := range statements {
			if len(s[1]) <= 2000 {
				expectPhrases(t, page, fmt.Sprintf("%s %s %s:%s", s[0], strings.Join(strings.Fields(s[1]), " "), s[2], s[3]))
			}
		}
	}
}

func TestDDLThatIsNotMarkedOrListedIsCounted(t *testing.T) {
	// Each of the shop's 13 statements comes 400 times: once as it is, once longer, and each time 30 days earlier.
	const many = `FROM (SELECT commit_time - INTERVAL 30 * n DAY AS commit_time, status, type, s.file, s.position, IF(n = 1, RPAD(query, 2007, 'x'), query) AS query
		FROM statements s JOIN transactions USING (transaction_id), (SELECT ROW_NUMBER() OVER () - 1 AS n FROM changes LIMIT 400) copies) statements
		JOIN (SELECT 'COMMITTED' AS status) t`
	e := enginetest.Logs(t, shop)
	var page strings.Builder
	if err := report.Write(t.Context(), report.Logs{
		Query: func(ctx context.Context, sql string) (report.Rows, error) {
			return e.Query(ctx, strings.ReplaceAll(sql, "FROM statements JOIN transactions t USING (transaction_id)", many))
		},
		Warnings: func() []string { return nil },
	}, &page, report.Options{}); err != nil {
		t.Fatal(err)
	}
	expectPhrases(t, page.String(), "Not marked: 5187 statements of", "These are the first 5000 of 5200:", "… and 7 more characters")
}

func TestHeatMapCellsAgreeWithTheRecordingServer(t *testing.T) {
	page := draw(t, logs(shop), 0)
	rows := enginetest.Answers(t, shop+"/answers.tsv")["writes_per_hour"]
	if len(rows) == 0 {
		t.Fatal("no answer")
	}
	for _, row := range rows {
		var inserts, updates, deletes int
		if _, err := fmt.Sscan(strings.Join(row[2:], " "), &inserts, &updates, &deletes); err != nil {
			t.Fatal(err)
		}
		_, line, _ := strings.Cut(page, "<bdi>"+row[1]+`</bdi></span><svg class="line"`)
		line, _, _ = strings.Cut(line, "</svg>")
		if !strings.Contains(line, fmt.Sprintf("<title>%s:00\n%d change", row[0], inserts+updates+deletes)) {
			t.Errorf("no cell for %q", row)
		}
	}
}

func TestThePageShowsExactlyTheSQLThatRan(t *testing.T) {
	for _, source := range []string{shop, awkward, logged} {
		e := enginetest.Logs(t, source)
		var ran, shown []string
		var page strings.Builder
		err := report.Write(t.Context(), report.Logs{
			Query: func(ctx context.Context, sql string) (report.Rows, error) {
				ran = append(ran, sql)
				return e.Query(ctx, sql)
			},
			Warnings: func() []string { return nil },
		}, &page, report.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range sqlBlock.FindAllStringSubmatch(page.String(), -1) {
			shown = append(shown, html.UnescapeString(match[1]))
		}
		slices.Sort(ran)
		if slices.Sort(shown); len(ran) == 0 || !slices.Equal(ran, shown) {
			t.Errorf("%s: ran %q\nshows %q", source, ran, shown)
		}
		for _, figure := range strings.Split(page.String(), "<figure")[1:] {
			if figure, _, _ = strings.Cut(figure, "</figure>"); !sqlBlock.MatchString(figure) {
				t.Errorf("%s: a figure has no SQL: %.200s", source, figure)
			}
		}
	}
}

// See testdata/awkward/record.sql: a row in each partition, 600 more in p777, and 30 moves by 500.
func TestAThousandPartitionsAreDrawnInBands(t *testing.T) {
	expectPhrases(t, draw(t, logs(awkward), 0), "in each band of 25 partitions.", "p0 – p24 25 p25 – p49 25", "p500 – p524 50 p525 – p549 30",
		"p775 – p799 625", "p777 601", "Updates moved 30 rows", "18 lie outside")
}

func TestTheSieveFindsHotRowsAmongManyUpdates(t *testing.T) {
	page := draw(t, logs(awkward), 0)
	hot := enginetest.Answers(t, awkward+"/answers.tsv")["hot_rows"]
	if len(hot) != 2 || !strings.Contains(page, "JOIN sieve") {
		t.Fatalf("%q is not the sieve's work", hot)
	}
	for _, row := range hot {
		expectPhrases(t, page, fmt.Sprintf("big.counters [%s] %s", row[0], row[1]))
	}
	expectPhrases(t, page, "No other row stands out. The search finds those with over 100 updates:", "Not counted: 1 table with no known primary key.")
}

func TestTheHourThatRepeatsIsDrawnOnce(t *testing.T) {
	page := draw(t, engine.Options{Sources: []string{mysql57}, TimeZone: "Europe/Paris"}, 0)
	expectPhrases(t, page, "2026-10-25 02:20:00 CEST to 2026-10-25 02:40:00 CET", "Changes in 1 h 20 min", "(UTC+02:00)")
	// Both transactions read 02:40, and only one is in the peak.
	if peak := section(page, "peak"); strings.Count(peak, `href="#transaction-`) != 1 || !strings.Contains(peak, "--from 2026-10-25T02:40:00&#43;02:00") {
		t.Errorf("the peak is %s", peak)
	}
	for _, tip := range []string{"02:40:00\n2 inserts, 0 updates", "03:40:00\n0 inserts, 1 update"} {
		if !strings.Contains(page, tip) {
			t.Errorf("no column at %q", tip)
		}
	}
}

func TestTablesPastTheLimitAreCounted(t *testing.T) {
	page := draw(t, logs(shop), 2)
	expectPhrases(t, page, "The busiest 2 of 4.", "Not drawn: 1 less busy partitioned table.")
}

func TestWithoutNamesPartitionsAreToldApartByEpoch(t *testing.T) {
	page := draw(t, logs(shop+"/binlog.000002"), 0)
	expectPhrases(t, page, "shop.stock no column names", "No row with a known primary key was updated.")
	if text := wording(page); !strings.Contains(text, "id 3, epoch ") || strings.Contains(text, "central") {
		t.Errorf("partitions are not shown by id: %.3000s", text)
	}
}

func TestLogsWithoutPartitionIDsSaySo(t *testing.T) {
	expectPhrases(t, draw(t, logs(mysql57), 0), "No change has a partition id:", "hr.employees no primary key 3 1 0")
}

func TestAnEmptyWindowSaysSo(t *testing.T) {
	expectPhrases(t, draw(t, engine.Options{Sources: []string{shop}, To: "2000-01-01"}, 0), "No row changes", "--to 2000-01-01", "None was committed.")
}

func TestAllFiguresSeeTheSameLogs(t *testing.T) {
	dir := t.TempDir()
	arrive := func(name string) {
		content, err := os.ReadFile(filepath.Join(shop, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
		if err != nil {
			t.Error(err)
		}
	}
	arrive("binlog.000001")
	plain := engine.Options{Sources: []string{dir}, Threads: 1}
	want, options := draw(t, plain, 0), plain
	options.Progress = func(_, _ int64) { arrive("binlog.000002") }
	if got := draw(t, options, 0); got != want || draw(t, plain, 0) == want {
		t.Error("a log that arrived during the report changed it, or never arrived")
	}
}

func TestStrictFailsOnAWarning(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{shop}, Strict: true})
	if _, err := e.Report(t.Context(), io.Discard, engine.ReportOptions{}); err == nil || !strings.Contains(err.Error(), "not logged") {
		t.Errorf("got %v", err)
	}
}
