package subquery

import (
	"bytes"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// set is the rows of an IN subquery.
type set struct {
	key     tuple.Key
	members map[string]struct{}
	// A row with a NULL may or may not equal another, which no hash can tell. So
	// the members with one are kept, and for operands with one, the others are.
	// With one column, any one of those stands for all.
	withNull, whole []sql.Row
	scratch         []byte
}

func (s *set) add(ctx *sql.Context, row sql.Row) (size int64, err error) {
	if s.scratch, err = s.key.Append(s.scratch[:0], row); err != nil {
		return 0, err
	}
	if _, ok := s.members[string(s.scratch)]; ok {
		return 0, nil
	}
	s.members[string(s.scratch)] = struct{}{}
	size = budget.MapEntry + int64(len(s.scratch))
	switch {
	case slices.Contains(row, nil):
		s.withNull = append(s.withNull, row)
	case len(row) > 1 || s.whole == nil:
		s.whole = append(s.whole, row)
	default:
		return size, nil
	}
	return size + budget.RowSize(ctx, row), nil
}

// probe is room for one call of contains, which goroutines make at once.
type probe struct {
	values      []any
	key, theirs []byte
}

var probes = sync.Pool{New: func() any { return new(probe) }}

func (s *set) contains(ctx *sql.Context, operands []sql.Expression, row sql.Row) (_ any, err error) {
	p := probes.Get().(*probe)
	defer probes.Put(p)
	if p.values, err = tuple.Evaluate(ctx, p.values[:0], operands, row); err != nil {
		return nil, err
	}
	doubtful := [2][]sql.Row{s.withNull}
	if slices.Contains(p.values, nil) {
		doubtful[1] = s.whole
	} else if p.key, err = s.key.Append(p.key[:0], p.values); err != nil {
		return nil, err
	} else if _, ok := s.members[string(p.key)]; ok {
		return true, nil
	}
	var watch tuple.Watch
	for _, members := range doubtful {
		for _, member := range members {
			if err := watch.Check(ctx); err != nil {
				return nil, err
			}
			if differs, err := s.differs(p, member); !differs || err != nil {
				return nil, err
			}
		}
	}
	return false, nil
}

// differs tells whether the probe and a member differ where neither is NULL.
func (s *set) differs(p *probe, member sql.Row) (_ bool, err error) {
	for i, v := range p.values {
		if v == nil || member[i] == nil {
			continue
		}
		if p.key, err = s.key[i](p.key[:0], v); err != nil {
			return false, err
		}
		if p.theirs, err = s.key[i](p.theirs[:0], member[i]); err != nil || !bytes.Equal(p.key, p.theirs) {
			return true, err
		}
	}
	return false, nil
}
