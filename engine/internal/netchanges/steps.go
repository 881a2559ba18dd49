package netchanges

import (
	"context"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// step is what one change did to one key: the change's place, and two bits. A change of key is two
// steps, a delete and then an insert. Steps are in log order as numbers.
type step int64

const (
	// finds and leaves tell that the key had a row before the change, and after it.
	finds, leaves step = 1, 2
	stepBits           = 2
)

func (s step) place() place { return place(s >> stepBits) }

// stepReader gives batches of steps, with the columns of their keys after them.
type stepReader struct {
	*changes
	key  *primaryKey
	sets []keySet
	// keys has the key of each stream that has been checked.
	keys map[*decoder.Stream]*rowkey.Key

	// sides has, by row, which of finds and leaves are true of a key that is wanted. Rows lists those with either.
	sides, met []step
	rows       []int32
	// before and after have the keys' columns, by row.
	before, after []*vector.Vector
	encoded       [2]vector.Vector

	steps   []step
	stepped []int32 // the row of each step
	columns []vector.Vector
}

func (l *logs) newStepReader(key *primaryKey, sets []keySet) *stepReader {
	return &stepReader{changes: l.newChanges(), key: key, sets: sets, keys: map[*decoder.Stream]*rowkey.Key{}, columns: make([]vector.Vector, 1+len(key.types(l)))}
}

func (r *stepReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	var first int
	out := vector.Batch{}
	out.Load = func(column int, _ []int32) (*vector.Vector, error) { return r.stepColumn(column, first, out.Size), nil }
	return r.read(ctx, part, func() error {
		for _, stage := range []func() error{r.checkRows, r.narrow, r.loadKeys} {
			if err := stage(); err != nil {
				return err
			}
		}
		r.listSteps()
		for first = 0; first < len(r.stepped); first += out.Size {
			out.Reset(min(len(r.stepped)-first, vector.BatchRows))
			if err := yield(&out); err != nil {
				return err
			}
		}
		return nil
	})
}

var sidesOf = map[row.Kind]step{row.Insert: leaves, row.Update: finds | leaves, row.Delete: finds}

// checkRows refuses the changes that cannot be followed, whether or not their keys are wanted, and sets sides.
func (r *stepReader) checkRows() (err error) {
	r.sides = slices.Grow(r.sides[:0], r.batch.Size)[:r.batch.Size]
	var last *decoder.Stream
	var sides step
	for _, at := range r.batch.Rows {
		if stream := r.reader.Stream(at); stream != last {
			if last, sides = stream, sidesOf[stream.Kind]; r.keys[stream] == nil {
				if r.keys[stream], err = r.key.check(stream); err != nil {
					return err
				}
			}
		}
		if r.sides[at] = sides; !r.reader.Lacks(at) {
			continue
		}
		change, err := r.reader.Change(at)
		if err != nil {
			return err
		}
		if column := unlogged(change); column != "" {
			return fmt.Errorf("%s.%s, in %s: the log lacks the column %s, so a row's net change cannot be told: it takes binlog_row_image=FULL",
				last.Table.Schema, last.Table.Name, last.File.Name, column)
		}
	}
	return nil
}

// unlogged names a column whose value before or after a change is unknown, if there is one.
func unlogged(change *row.Change) string {
	unknown := func(_ []byte, state row.State) bool { return state != row.Present && state != row.Null }
	columns := change.Before.Table().Columns
	for i := range columns {
		if !columns[i].Generated && (change.Before.Exists() && unknown(change.Before.Cell(i)) || change.After.Exists() && unknown(change.Left(i))) {
			return columns[i].Name
		}
	}
	return ""
}

// narrow drops the sides whose keys are outside one of the sets, and lists the rows that are left.
func (r *stepReader) narrow() error {
	r.rows = append(r.rows[:0], r.batch.Rows...)
	r.met = slices.Grow(r.met[:0], r.batch.Size)[:r.batch.Size]
	for _, set := range r.sets {
		if len(r.rows) == 0 {
			break
		}
		clear(r.met)
		for i := range set {
			for offset, side := range []step{finds, leaves} {
				v, err := r.load(set[i].old+field(offset), r.rows)
				if err != nil {
					return err
				}
				for _, at := range r.rows {
					if r.sides[at]&side != 0 && set[i].mayHold(v.Value(at)) {
						r.met[at] |= side
					}
				}
			}
		}
		r.sides, r.met = r.met, r.sides
		r.rows = slices.DeleteFunc(r.rows, func(at int32) bool { return r.sides[at] == 0 })
	}
	return nil
}

func (r *stepReader) loadKeys() error {
	r.before, r.after = r.before[:0], r.after[:0]
	if len(r.rows) == 0 {
		return nil
	}
	if r.key.typed == nil {
		return r.encodeKeys()
	}
	for _, old := range r.key.typed {
		before, err := r.load(old, r.rows)
		if err != nil {
			return err
		}
		after, err := r.load(old+1, r.rows)
		if err != nil {
			return err
		}
		r.before, r.after = append(r.before, before), append(r.after, after)
	}
	return nil
}

func (r *stepReader) encodeKeys() error {
	r.before, r.after = append(r.before, &r.encoded[0]), append(r.after, &r.encoded[1])
	for i := range r.encoded {
		r.encoded[i].Reset(r.batch.Size, true)
	}
	for _, at := range r.rows {
		change, err := r.reader.Change(at)
		if err != nil {
			return err
		}
		key := r.keys[r.reader.Stream(at)]
		for i, side := range []step{finds, leaves} {
			if r.sides[at]&side == 0 {
				continue
			}
			longer, err := key.Append(r.encoded[i].Data, change, side == leaves)
			if err != nil {
				return r.reader.Fault(at, err)
			}
			r.encoded[i].SetAppended(at, longer)
		}
	}
	return nil
}

func (r *stepReader) listSteps() {
	r.steps, r.stepped = r.steps[:0], r.stepped[:0]
	for i, at := range r.batch.Rows {
		start, sides := step(r.first+place(i))<<stepBits, r.sides[at]
		if sides == finds|leaves && r.changesKey(at) {
			r.steps, r.stepped, sides = append(r.steps, start|finds), append(r.stepped, at), leaves
		}
		if sides != 0 {
			r.steps, r.stepped = append(r.steps, start|sides), append(r.stepped, at)
		}
	}
}

func (r *stepReader) changesKey(at int32) bool {
	for i, before := range r.before {
		if before.Value(at) != r.after[i].Value(at) {
			return true
		}
	}
	return false
}

// stepColumn gives a column of so many steps, from the one at first.
func (r *stepReader) stepColumn(column, first, count int) *vector.Vector {
	steps, rows := r.steps[first:][:count], r.stepped[first:][:count]
	v := &r.columns[column]
	if column == 0 {
		v.Reset(count, false)
		for i, s := range steps {
			v.Words[i] = int64(s)
		}
		return v
	}
	before, after := r.before[column-1], r.after[column-1]
	v.Reset(count, before.Textual)
	inWords := !v.Textual && (before.Tagged|after.Tagged)&sqltype.Special == 0
	for i, s := range steps {
		from := after
		if s&finds != 0 {
			from = before
		}
		if inWords && !from.IsNull(rows[i]) {
			v.Words[i] = from.Words[rows[i]]
		} else {
			v.Set(int32(i), from.Value(rows[i]))
		}
	}
	return v
}
