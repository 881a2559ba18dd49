package aggregate

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
)

// spread is a variance or standard deviation, by Welford's recurrence.
type spread struct {
	rows          int64
	mean, squares float64
	lostFreedom   int64 // 1 for a sample, 0 for a population
	root          bool
}

func startSpread(lostFreedom int64, root bool) starter {
	return func(_ *sql.Context, f *Function) error {
		f.newState = func() State { return &spread{lostFreedom: lostFreedom, root: root} }
		return nil
	}
}

func (s *spread) add(ctx *sql.Context, _ *Workspace, args []any, n int64) error {
	v, err := float(ctx, args[0])
	s.include(v, n)
	return err
}

// include takes n rows of value v.
func (s *spread) include(v float64, n int64) {
	if s.rows += n; s.rows == n {
		s.mean = v
		return
	}
	distance := float64((v - s.mean) * float64(n))
	s.mean += distance / float64(s.rows)
	s.squares += float64(distance * (v - s.mean))
}

func (s *spread) Merge(_ *sql.Context, _ *Workspace, later State) error {
	if other := later.(*spread); other.rows > 0 {
		s.include(other.mean, other.rows)
		s.squares += other.squares
	}
	return nil
}

func (s *spread) Result(*sql.Context) (any, error) {
	if s.rows <= s.lostFreedom {
		return nil, nil
	}
	variance := s.squares / float64(s.rows-s.lostFreedom)
	if s.root {
		return finite(math.Sqrt(variance))
	}
	return finite(variance)
}
