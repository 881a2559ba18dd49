package report

import (
	"fmt"
	"strings"
	"time"
)

const (
	isDDL = "SUBSTRING_INDEX(type, ' ', 1) IN ('CREATE', 'ALTER', 'DROP', 'RENAME', 'TRUNCATE')"
	// timedDDL gives the DDL the clock of the rest of the page.
	timedDDL = "FROM statements JOIN transactions t USING (transaction_id)\nWHERE t.status = 'COMMITTED' AND " + isDDL
	// The list is bounded so that a browser can open the page.
	mostDDL = 5000
	// longestExcerpt is in characters.
	longestExcerpt = 2000
	// A mark's tip quotes less.
	mostInTip    = 5
	longestInTip = 120
)

// excerpt is the start of a statement.
type excerpt struct {
	Text   string
	length int64
}

// excerptOf is the SQL for an excerpt's two fields.
func excerptOf(text string) string {
	return fmt.Sprintf("LEFT(%s, %d) AS excerpt, CHAR_LENGTH(%[1]s) AS length", text, longestExcerpt)
}

// Cut is how many characters Text lacks.
func (e excerpt) Cut() int64 { return max(0, e.length-longestExcerpt) }

// ddlList is the DDL in the order of the logs.
type ddlList struct {
	figure
	Rows []ddlStatement
	// Count includes those past mostDDL.
	Count int64
}

func (l ddlList) Listed() int64 { return int64(len(l.Rows)) }

type ddlStatement struct {
	excerpt
	At       time.Time
	File     string
	Position int64
}

func (r *reader) ddl() (list ddlList) {
	var s ddlStatement
	r.each(&list.figure, fmt.Sprintf("SELECT commit_time, statements.file, statements.position, %s\n%s\nLIMIT %d", excerptOf("query"), timedDDL, mostDDL), func() {
		s.Text = strings.Join(strings.Fields(s.Text), " ")
		list.Rows = append(list.Rows, s)
	}, &s.At, &s.File, &s.Position, &s.Text, &s.length)
	if list.Count = list.Listed(); list.Count == mostDDL {
		r.each(&list.figure, "SELECT COUNT(*)\n"+timedDDL, nil, &list.Count)
	}
	return list
}

// mark is the DDL of one slot.
type mark struct {
	X      string
	Quoted []ddlStatement
	Others int64
}

// markDDL sets a chart's marks, and counts the DDL that lies outside it.
func (r *reader) markDDL(w *writes, list ddlList) {
	a, quoted := w.Axis, map[int64][]ddlStatement{}
	for _, s := range list.Rows {
		if slot := (s.At.Unix() - a.origin) / a.Step; s.At.Unix() >= a.origin && len(quoted[slot]) < mostInTip {
			s.Text = cut(s.Text, longestInTip)
			quoted[slot] = append(quoted[slot], s)
		}
	}
	var count int64
	w.Unmarked = list.Count
	r.slotted(&w.figure, a, fmt.Sprintf(`SELECT %s, COUNT(*) AS statements
%s
  AND UNIX_TIMESTAMP(commit_time) >= %d AND UNIX_TIMESTAMP(commit_time) < %d
GROUP BY slot
ORDER BY slot`, a.slot(), timedDDL, a.origin, a.start(a.Slots).Unix()), func(slot int) {
		own := quoted[int64(slot)]
		w.Marks = append(w.Marks, mark{a.x(float64(slot) + 0.5), own, count - int64(len(own))})
		w.Unmarked -= count
	}, &count)
}
