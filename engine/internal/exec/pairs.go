package exec

import (
	"github.com/binlogsql/binlogsql/internal/vector"
)

// pairs is a batch whose first columns repeat rows of another batch, as the result of a join does.
type pairs struct {
	batch vector.Batch
	from  *vector.Batch
	// fromRows has, for each row, its row in from.
	fromRows []int32
	ranks    []int64
}

// newPairs takes the number of repeated columns, and a function that loads the other columns, which it numbers from 0.
func newPairs(repeated int, loadOther func(column int, rows []int32) *vector.Vector) *pairs {
	p := new(pairs)
	gathered := make([]vector.Vector, repeated)
	p.batch.Load = func(column int, rows []int32) (*vector.Vector, error) {
		if column >= repeated {
			return loadOther(column-repeated, rows), nil
		}
		source, err := p.from.Column(column)
		if err != nil {
			return nil, err
		}
		gathered[column].Gather(source, p.fromRows, rows)
		return &gathered[column], nil
	}
	return p
}

// start returns the batch for the present fromRows, with all rows selected.
func (p *pairs) start() *vector.Batch {
	p.batch.Reset(len(p.fromRows))
	if p.batch.Ranks = nil; p.from.Ranks != nil {
		p.ranks = resized(p.ranks, len(p.fromRows))
		for i, row := range p.fromRows {
			p.ranks[i] = p.from.Ranks[row]
		}
		p.batch.Ranks = p.ranks
	}
	return &p.batch
}
