package exec

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

const (
	forEquality = sqltype.ForEquality
	forOrder    = sqltype.ForOrder
)

// key says which columns of a batch make up a key.
type key struct {
	places  []int
	columns []vector.KeyColumn
}

func ascending(exprs []*expr.Expr) []expr.SortKey {
	keys := make([]expr.SortKey, len(exprs))
	for i, e := range exprs {
		keys[i].Expr = e
	}
	return keys
}

// key adds the expressions of a key to the inputs.
func (in *inputs) key(members []expr.SortKey, use sqltype.KeyUse) (k key) {
	for _, member := range members {
		k.places = append(k.places, in.place(member.Expr))
		k.columns = append(k.columns, vector.KeyColumn{Type: member.Expr.Type, Use: use, Descending: member.Descending})
	}
	return k
}

// keyer computes one key for the rows of a batch. Each worker has its own.
type keyer struct {
	places  []int
	encoder *vector.KeyEncoder
	// columns are the key's columns in the latest batch.
	columns []*vector.Vector
}

func (k key) newKeyer() *keyer {
	return &keyer{places: k.places, encoder: vector.NewKeyEncoder(k.columns)}
}

func (k *keyer) load(b *vector.Batch) (err error) {
	k.columns, err = columnsAt(k.columns, b, k.places)
	return err
}

// keys returns a key vector for some of the batch's selected rows.
func (k *keyer) keys(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	if err := k.load(b); err != nil {
		return nil, err
	}
	return k.encoder.Encode(k.columns, b.Size, rows)
}

// repeats finds neighbouring rows with the same key. A column such as table_name stays the same for many
// rows, and then only the first of those needs its key encoded and looked up.
type repeats struct {
	starts []int32
	ids    []int32
}

// startsOf lists the rows that differ from the row before. If a sample shows few repeats, it lists all the rows.
func (r *repeats) startsOf(columns []*vector.Vector, rows []int32) []int32 {
	sample, same := min(len(rows), 16), 0
	for i := 1; i < sample; i++ {
		same += oneIf(vector.Identical(columns, rows[i-1], rows[i]))
	}
	if same < sample*3/4 {
		r.starts = r.starts[:0]
		return rows
	}
	r.starts = append(r.starts[:0], rows[0])
	for i := 1; i < len(rows); i++ {
		if !vector.Identical(columns, rows[i-1], rows[i]) {
			r.starts = append(r.starts, rows[i])
		}
	}
	return r.starts
}

// spread takes an id for each row that startsOf listed, and returns an id for every row.
func (r *repeats) spread(ids, rows []int32) []int32 {
	if len(r.starts) == 0 {
		return ids
	}
	r.ids = resized(r.ids, len(rows))
	run := 0
	for i, row := range rows {
		if run+1 < len(r.starts) && row == r.starts[run+1] {
			run++
		}
		r.ids[i] = ids[run]
	}
	return r.ids
}
