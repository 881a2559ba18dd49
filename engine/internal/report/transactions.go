package report

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// listedAtPeak is the length of the peak's list.
	listedAtPeak = 5
	// seconds is a transaction's duration. The commit is that on the first server, since a replica's own would add its lag.
	seconds   = committed + " - UNIX_TIMESTAMP(start_time)"
	committed = "FLOOR(UNIX_TIMESTAMP(COALESCE(original_commit_time, commit_time)))"
)

// transaction is one that the page lists and then shows up close.
type transaction struct {
	ID string
	// Anchor is the id of its close-up on the page.
	Anchor        string
	Start, Commit time.Time
	Thread        sql.Null[int64]
	GTID          sql.Null[string]
	counts
	Size    int64
	Tables  string
	CloseUp closeUp
}

func (t *transaction) condition() string { return fmt.Sprintf("transaction_id = %s", literal(t.ID)) }

// transactions are those of all the rankings, each once.
type transactions struct {
	figure
	All []*transaction
}

func (all *transactions) withID(id string) *transaction {
	i := slices.IndexFunc(all.All, func(t *transaction) bool { return t.ID == id })
	if i < 0 {
		i = len(all.All)
		all.All = append(all.All, &transaction{ID: id, Anchor: fmt.Sprint("transaction-", i+1)})
	}
	return all.All[i]
}

// describe fills in the transactions. The rankings leave that to it, so that they need not count every transaction's rows.
func (r *reader) describe(all *transactions) {
	if len(all.All) == 0 {
		return
	}
	var ids [][]byte
	for _, t := range all.All {
		ids = append(ids, literal(t.ID))
	}
	var row transaction
	var tables []byte
	r.each(&all.figure, fmt.Sprintf(`SELECT transaction_id, start_time, commit_time, thread_id, gtid, inserts, updates, deletes, size, tables
FROM transactions
WHERE transaction_id IN (%s)`, bytes.Join(ids, []byte(", "))), func() {
		var names []string
		r.err = json.Unmarshal(tables, &names)
		t := all.withID(row.ID)
		row.Anchor, row.Tables = t.Anchor, strings.Join(names, ", ")
		*t = row
	}, &row.ID, &row.Start, &row.Commit, &row.Thread, &row.GTID, &row.Inserts, &row.Updates, &row.Deletes, &row.Size, &tables)
}

// ranking lists the greatest committed transactions by one measure.
type ranking struct {
	figure
	Heading string
	format  func(int64) string
	Rows    []ranked
}

type ranked struct {
	*transaction
	Amount int64
}

// Show prints an amount of the measure.
func (k ranking) Show(amount int64) string { return k.format(amount) }

// rank runs a query that gives ids and amounts, the greatest first.
func (r *reader) rank(k *ranking, all *transactions, sql string) {
	var id string
	var amount int64
	r.each(&k.figure, sql, func() { k.Rows = append(k.Rows, ranked{all.withID(id), amount}) }, &id, &amount)
}

func (r *reader) largest(all *transactions) ranking {
	k := ranking{Heading: "Size", format: byteSize}
	r.rank(&k, all, fmt.Sprintf(`SELECT transaction_id, size
FROM transactions
WHERE status = 'COMMITTED'
ORDER BY size DESC
LIMIT %d`, listed))
	return k
}

// peak is the slot with the most changes.
type peak struct {
	ranking
	From, To time.Time
	Changes  int64
}

func (r *reader) peak(all *transactions, w writes) peak {
	p := peak{ranking{Heading: "Changes", format: number}, w.Axis.start(w.PeakSlot), w.Axis.start(w.PeakSlot + 1), w.Peak}
	r.rank(&p.ranking, all, fmt.Sprintf(`SELECT transaction_id, inserts + updates + deletes AS changes
FROM transactions
WHERE %s
  AND status = 'COMMITTED' AND inserts + updates + deletes > 0
ORDER BY changes DESC
LIMIT %d`, w.Axis.within(w.PeakSlot), listedAtPeak))
	return p
}

// longest ranks the transactions whose start can be believed. A session can give its statements any time with
// SET timestamp, and the log does not say that it did. Two signs do: a duration of over a week, and a connection
// that seems to begin one transaction before it has committed the one before.
type longest struct {
	ranking
	// Doubted counts the transactions that are left out for those signs.
	Doubted int64
}

func (r *reader) longest(all *transactions) longest {
	l := longest{ranking: ranking{Heading: "Duration", format: duration}}
	var slow int64
	r.each(&l.figure, fmt.Sprintf(`SELECT COUNT(*) AS a_second_or_more, COALESCE(SUM(seconds > %d), 0) AS over_a_week
FROM (SELECT %s AS seconds
      FROM transactions WHERE status = 'COMMITTED') t
WHERE seconds > 0`, week, seconds), nil, &slow, &l.Doubted)
	if slow == l.Doubted {
		return l
	}
	var id string
	var amount, overlapping int64
	var isDoubted bool
	r.each(&l.figure, fmt.Sprintf(`WITH slow AS (
  SELECT transaction_id, server_id, thread_id, UNIX_TIMESTAMP(start_time) AS began,
         %s AS ended
  FROM transactions
  WHERE status = 'COMMITTED' AND %s BETWEEN 1 AND %d
), compared AS (
  SELECT *, thread_id IS NOT NULL AND began < LAG(ended, 1, 0) OVER (PARTITION BY server_id, thread_id ORDER BY ended, began) AS too_early FROM slow
), judged AS (
  SELECT *, MAX(too_early) OVER (PARTITION BY server_id, thread_id) AS doubted FROM compared
)
SELECT transaction_id, ended - began AS seconds, doubted, SUM(doubted) OVER () AS all_doubted
FROM judged
ORDER BY doubted, seconds DESC, ended
LIMIT %d`, committed, seconds, week, listed), func() {
		if !isDoubted {
			l.Rows = append(l.Rows, ranked{all.withID(id), amount})
		}
	}, &id, &amount, &isDoubted, &overlapping)
	l.Doubted += overlapping
	return l
}
