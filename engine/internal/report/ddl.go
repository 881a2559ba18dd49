package report

import (
	"fmt"
	"strings"
)

const (
	isDDL = "SUBSTRING_INDEX(type, ' ', 1) IN ('CREATE', 'ALTER', 'DROP', 'RENAME', 'TRUNCATE')"
	// The list is bounded, in statements and in characters of each, so that a browser can open the page.
	mostDDL    = 5000
	longestDDL = 2000
	// A mark's tip quotes less.
	mostInTip    = 5
	longestInTip = 120
)

// ddlList is the DDL in the order of the logs.
type ddlList struct {
	figure
	Rows []ddlStatement
	// Count includes those past mostDDL.
	Count int64
}

func (l ddlList) Listed() int64 { return int64(len(l.Rows)) }

type ddlStatement struct {
	At, File, Text string
	Position       int64
	// Cut is how many characters Text lacks.
	Cut  int64
	unix int64
}

func (r *reader) ddl() (list ddlList) {
	var s ddlStatement
	r.each(&list.figure, fmt.Sprintf(`SELECT timestamp, UNIX_TIMESTAMP(timestamp) AS unix, file, position, LEFT(query, %d) AS query, CHAR_LENGTH(query) AS length
FROM statements
WHERE %s
LIMIT %d`, longestDDL, isDDL, mostDDL), func() {
		s.Cut = max(0, s.Cut-longestDDL)
		s.Text = strings.Join(strings.Fields(s.Text), " ")
		list.Rows = append(list.Rows, s)
	}, &s.At, &s.unix, &s.File, &s.Position, &s.Text, &s.Cut)
	if list.Count = list.Listed(); list.Count == mostDDL {
		r.each(&list.figure, "SELECT COUNT(*) FROM statements\nWHERE "+isDDL, nil, &list.Count)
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
		if slot := (s.unix - a.origin) / a.Step; s.unix >= a.origin && len(quoted[slot]) < mostInTip {
			if text := []rune(s.Text); len(text) > longestInTip {
				s.Text = string(text[:longestInTip]) + "…"
			}
			quoted[slot] = append(quoted[slot], s)
		}
	}
	var count int64
	w.Unmarked = list.Count
	r.slotted(&w.figure, a, fmt.Sprintf(`SELECT %s, COUNT(*) AS statements
FROM statements
WHERE %s
  AND UNIX_TIMESTAMP(timestamp) BETWEEN %d AND %d
GROUP BY slot
ORDER BY slot`, a.slot(), isDDL, a.origin, a.start(a.Slots).Unix()-1), func(slot int) {
		own := quoted[int64(slot)]
		w.Marks = append(w.Marks, mark{a.x(float64(slot) + 0.5), own, count - int64(len(own))})
		w.Unmarked -= count
	}, &count)
}
