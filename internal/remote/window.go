package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Window is what a query will read. Zero values leave an end open.
type Window struct {
	From, To time.Time
	// FromFile and ToFile may be another source's, and are then ignored.
	FromFile, ToFile string
}

// choose returns the first and last of the logs that can hold the window's transactions.
func (m *mirror) choose(ctx context.Context, w Window) (first, last int, err error) {
	last = len(m.logs) - 1
	for _, name := range []string{w.FromFile, w.ToFile} {
		if err := m.checkNotPurged(name); err != nil {
			return 0, 0, err
		}
	}
	first = max(0, m.index(w.FromFile))
	if i := m.index(w.ToFile); i >= 0 {
		last = i
	}
	// Without commit times there are only statements' timestamps, which say when they
	// began or whatever a session set: no log's start bounds those in another.
	if !m.hasCommitTimes {
		return first, max(first, last), nil
	}
	if !w.From.IsZero() {
		i, err := m.firstLogFrom(ctx, w.From)
		if err != nil {
			return 0, 0, err
		}
		if i > 0 && m.FirstCommits[m.logs[i-1].name] != 0 {
			first = max(first, i-1)
		}
	}
	if !w.To.IsZero() {
		i, err := m.firstLogFrom(ctx, w.To)
		if err != nil {
			return 0, 0, err
		}
		last = min(last, i-1)
	}
	return first, max(first, last), nil
}

func (m *mirror) checkNotPurged(name string) error {
	base, number := splitName(name)
	oldestBase, oldest := splitName(m.logs[0].name)
	if number > 0 && base == oldestBase && number < oldest {
		return fmt.Errorf("%s has been purged: the server's oldest log is %s", name, m.logs[0].name)
	}
	return nil
}

func splitName(name string) (base string, number int) {
	dot := strings.LastIndexByte(name, '.')
	number, _ = strconv.Atoi(name[dot+1:])
	return name[:dot+1], number
}

// firstLogFrom finds, by bisection, the first log in and after which no commit is before t.
func (m *mirror) firstLogFrom(ctx context.Context, t time.Time) (int, error) {
	var failed error
	i := sort.Search(len(m.logs), func(i int) bool {
		if failed != nil {
			return true
		}
		var micros int64
		micros, failed = m.firstCommit(ctx, m.logs[i].name)
		return micros == math.MaxInt64 || !time.UnixMicro(micros).Before(t)
	})
	return i, failed
}

// firstCommit reads on from the start of a log to a transaction. It gives 0 if that
// has no commit time or cannot be read, and the largest time if there is none.
func (m *mirror) firstCommit(ctx context.Context, name string) (int64, error) {
	if micros, known := m.FirstCommits[name]; known {
		return micros, nil
	}
	d, err := m.startDump(ctx, name, event.FirstOffset)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	defer d.conn.close()
	for i := m.index(name); i < len(m.logs); {
		if m.logs[i].active && d.offset >= m.logs[i].size {
			break
		}
		switch err := d.nextInFile(); {
		case errors.Is(err, errFileEnded):
			i, d.offset = i+1, event.FirstOffset
			continue
		case errors.Is(err, errCut), errors.Is(err, errOtherGTIDMode):
			return 0, nil
		case err != nil:
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		switch d.offset += d.size; d.kind() {
		case event.MySQLGTID, event.AnonymousGTID, event.TaggedGTID:
			var start event.Start
			if e := d.event(); start.Parse(&e) != nil {
				return 0, nil
			}
			m.FirstCommits[name] = start.CommitTime
			return start.CommitTime, nil
		case event.Query: // MySQL 5.6 logs transactions with no GTID event.
			return 0, nil
		}
	}
	return math.MaxInt64, nil
}
