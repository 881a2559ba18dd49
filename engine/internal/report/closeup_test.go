package report_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

var link = regexp.MustCompile(`href="#([^"]*)"`)

func TestThePeakLeadsToTheShopsMistake(t *testing.T) {
	page := draw(t, logs(shop), 0)
	for _, match := range link.FindAllStringSubmatch(page, -1) {
		if strings.Count(page, `id="`+match[1]+`"`) != 1 {
			t.Errorf("%s leads nowhere", match[0])
		}
	}
	if !strings.Contains(section(page, "writes"), `href="#peak"`) {
		t.Error("the chart does not lead to its peak")
	}
	links := link.FindAllStringSubmatch(section(page, "peak"), -1)
	if len(links) < 2 {
		t.Fatalf("the peak leads to %q", links)
	}
	mistake := enginetest.Answers(t, shop+"/answers.tsv")["recovery_point"][0]
	// friday.sql has that order's amount.
	expectPhrases(t, section(page, links[0][1]), mistake[0]+":"+mistake[1], mistake[3]+" updates in shop.orders UPDATE orders SET amount = amount / 100",
		`id 276 placed_on "2026-03-04" customer_id 28 status "paid" amount 31.87 → 0.32`, "And 614 more rows.")
	expectPhrases(t, section(page, links[1][1]), "The log lacks the text of the statement.")
}

// See testdata/logged/record.sql.
func TestACloseUpPairsEachStatementWithItsRows(t *testing.T) {
	page := draw(t, logs(logged), 0)
	expectPhrases(t, page,
		`DELETE FROM notes WHERE id IN (1, 2) id 1 note "private" id 2 note "private"`, `id 3 note "private" And 2 more rows.`, "And 1 more change",
		"that of the first row. 3 inserts in", "… and 58051 more characters",
		"A row of over 1 MB.", `col_5 "<secret>"`, "to revert UPDATE notes SET note = 'private, and logged as a statement:")
	if strings.Contains(page, "C0FFEE") || strings.Contains(page, "The log lacks") || len(page) > 100_000 {
		t.Errorf("the page of %d bytes has a credential, or misses a statement", len(page))
	}
}

func TestAPageWithoutValuesHasNone(t *testing.T) {
	var page strings.Builder
	if _, err := enginetest.Logs(t, logged).Report(t.Context(), &page, engine.ReportOptions{NoValues: true}); err != nil {
		t.Fatal(err)
	}
	if _, rest, found := strings.Cut(page.String(), "private"); found {
		t.Errorf("a value is followed by %.200s", rest)
	}
	expectPhrases(t, page.String(), "values are left out", "1 insert in mysql.servers", "CREATE TABLE notes (id INT PRIMARY KEY, note LONGTEXT)", "--no-values")
}

func TestATransactionIsNotLongForHavingSetItsTime(t *testing.T) {
	expectPhrases(t, section(draw(t, logs(awkward), 0), "longest"), "None with a believable start took as long as a second. Left out: 14 transactions")
	longest := section(draw(t, logs(logged), 0), "longest")
	expectPhrases(t, longest, "Left out: 3 transactions")
	if text := wording(longest); !regexp.MustCompile(`Duration \S+ \S+ \S+ \d+ \S+notes 5 1 3 [23] s `).MatchString(text) || strings.Contains(text, " h ") {
		t.Errorf("the transaction that slept is not the longest: %s", text)
	}
}

// The statements of this log began months before they committed.
func TestTheChartHasTheClockOfTheWindow(t *testing.T) {
	peak := regexp.MustCompile(`of the (\S+) changes committed from (\S+ \S+) up to (\S+ \S+)\. `).FindStringSubmatch(wording(draw(t, logs(awkward), 0)))
	if peak == nil {
		t.Fatal("no peak")
	}
	expectPhrases(t, draw(t, engine.Options{Sources: []string{awkward}, From: peak[2], To: peak[3]}, 0), "Changes "+peak[1])
}
