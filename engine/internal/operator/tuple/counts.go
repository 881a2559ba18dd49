package tuple

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Counts is a multiset of rows, of which it keeps only the keys.
type Counts struct {
	account budget.Account
	key     Key
	places  map[string]int
	counts  []int64
	bytes   []byte
}

// NewCounts returns an empty multiset. It ignores what a row has before the
// schema's columns, as rows have in the stock engine's subqueries.
func NewCounts(schema sql.Schema) *Counts {
	c := &Counts{places: map[string]int{}}
	for _, column := range schema {
		c.key = append(c.key, sqltype.Key(column.Type))
	}
	return c
}

func (c *Counts) find(row sql.Row) (place int, ok bool, err error) {
	c.bytes, err = c.key.Append(c.bytes[:0], row[len(row)-len(c.key):])
	place, ok = c.places[string(c.bytes)]
	return place, ok, err
}

// Add puts a row in, and tells whether it is the first of its kind.
func (c *Counts) Add(ctx context.Context, row sql.Row) (first bool, _ error) {
	place, ok, err := c.find(row)
	if err != nil {
		return false, err
	}
	if ok {
		c.counts[place]++
		return false, nil
	}
	c.places[string(c.bytes)] = len(c.counts)
	c.counts = append(c.counts, 1)
	return true, c.account.Add(ctx, budget.MapEntry+int64(len(c.bytes)))
}

// Remove takes one such row out, if there is one.
func (c *Counts) Remove(row sql.Row) (removed bool, _ error) {
	place, ok, err := c.find(row)
	if !ok || err != nil || c.counts[place] == 0 {
		return false, err
	}
	c.counts[place]--
	return true, nil
}

// Release gives the memory back.
func (c *Counts) Release(ctx context.Context) { c.account.Release(ctx) }
