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

// step is what one change did to one key, packed into an integer:
//
//	change ID << 3 | sweptAway | rowAfter | rowBefore
//
// An update that changes the key is two steps: a delete of the old key, and then an insert of the new key. Sorting
// steps as integers puts them in log order. A step is never 0, since it has at least one flag.
type step int64

const (
	// rowBefore is set if the key had a row before the change, and rowAfter if it has a row after the change.
	rowBefore, rowAfter step = 1, 2
	// sweptAway is set if a cascade deletes that row, unless a later change comes first.
	sweptAway step = 4
)

const stepFlagBits = 3

func (s step) change() changeID { return changeID(s >> stepFlagBits) }

// stepReader runs the first pass. Each row that it yields is a step, followed by the columns of the step's key.
type stepReader struct {
	*changeReader
	key  *primaryKey
	sets []keySet
	// keys has the key encoder of each stream that has passed primaryKey.check.
	keys map[*decoder.Stream]*rowkey.Key

	// flags has rowBefore and rowAfter for each row of the batch, less the flags of images whose keys the query
	// excludes. passed is scratch space of the same shape.
	flags, passed []step
	// rows lists the rows of the batch that still have a flag.
	rows []int32
	// before and after have the columns of each row's key, before and after the change.
	before, after []*vector.Vector
	encoded       [2]vector.Vector

	steps    []step
	stepRows []int32 // the row of the batch that each step comes from
	columns  []vector.Vector
}

func (l *tableLogs) newStepReader(key *primaryKey, sets []keySet) *stepReader {
	return &stepReader{changeReader: l.openReader(), key: key, sets: sets, keys: map[*decoder.Stream]*rowkey.Key{}, columns: make([]vector.Vector, 1+len(key.types(l)))}
}

func (r *stepReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	var first int
	out := vector.Batch{}
	out.Load = func(column int, _ []int32) (*vector.Vector, error) { return r.stepColumn(column, first, out.Size), nil }
	return r.read(ctx, part, func() error {
		for _, stage := range []func() error{r.checkRows, r.filterKeys, r.loadKeys, r.listSteps} {
			if err := stage(); err != nil {
				return err
			}
		}
		for first = 0; first < len(r.stepRows); first += out.Size {
			out.Reset(min(len(r.stepRows)-first, vector.BatchRows))
			if err := yield(&out); err != nil {
				return err
			}
		}
		return nil
	})
}

var flagsOf = map[row.Kind]step{row.Insert: rowAfter, row.Update: rowBefore | rowAfter, row.Delete: rowBefore}

// checkRows sets each row's flags. It fails on a change that cannot be followed, even if the query excludes that
// change's key.
func (r *stepReader) checkRows() (err error) {
	r.flags = slices.Grow(r.flags[:0], r.batch.Size)[:r.batch.Size]
	var last *decoder.Stream
	var flags step
	for _, at := range r.batch.Rows {
		if stream := r.reader.Stream(at); stream != last {
			if last, flags = stream, flagsOf[stream.Kind]; r.keys[stream] == nil {
				if r.keys[stream], err = r.key.check(stream); err != nil {
					return err
				}
			}
		}
		if r.flags[at] = flags; !r.reader.Lacks(at) {
			continue
		}
		change, err := r.reader.Change(at)
		if err != nil {
			return err
		}
		if column := unloggedColumn(change); column != "" {
			return fmt.Errorf("%s.%s, in %s: the log lacks the column %s, so a row's net change cannot be told: it takes binlog_row_image=FULL",
				last.Table.Schema, last.Table.Name, last.File.Name, column)
		}
	}
	return nil
}

// unloggedColumn returns the name of a column whose value before or after a change is unknown, or "" if all are known.
func unloggedColumn(change *row.Change) string {
	unknown := func(_ []byte, state row.State) bool { return state != row.Present && state != row.Null }
	columns := change.Before.Table().Columns
	for i := range columns {
		if !columns[i].Generated && (change.Before.Exists() && unknown(change.Before.Cell(i)) || change.After.Exists() && unknown(change.Left(i))) {
			return columns[i].Name
		}
	}
	return ""
}

// filterKeys clears the flag of each image whose key is outside one of the key sets, and lists the rows that still have
// a flag.
func (r *stepReader) filterKeys() error {
	r.rows = append(r.rows[:0], r.batch.Rows...)
	r.passed = slices.Grow(r.passed[:0], r.batch.Size)[:r.batch.Size]
	for _, set := range r.sets {
		if len(r.rows) == 0 {
			break
		}
		clear(r.passed)
		for i := range set {
			for offset, flag := range []step{rowBefore, rowAfter} {
				v, err := r.loadAsLogged(set[i].old+field(offset), r.rows)
				if err != nil {
					return err
				}
				for _, at := range r.rows {
					if r.flags[at]&flag != 0 && set[i].MayHold(v.Value(at)) {
						r.passed[at] |= flag
					}
				}
			}
		}
		r.flags, r.passed = r.passed, r.flags
		r.rows = slices.DeleteFunc(r.rows, func(at int32) bool { return r.flags[at] == 0 })
	}
	return nil
}

func (r *stepReader) loadKeys() error {
	r.before, r.after = r.before[:0], r.after[:0]
	if len(r.rows) == 0 {
		return nil
	}
	if r.key.fields == nil {
		return r.encodeKeys()
	}
	for _, old := range r.key.fields {
		before, err := r.load(old, r.rows)
		if err != nil {
			return err
		}
		after, err := r.loadAsLogged(old+1, r.rows)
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
		for i, flag := range []step{rowBefore, rowAfter} {
			if r.flags[at]&flag == 0 {
				continue
			}
			longer, err := key.Append(r.encoded[i].Data, change, flag == rowAfter)
			if err != nil {
				return r.reader.Fault(at, err)
			}
			r.encoded[i].SetAppended(at, longer)
		}
	}
	return nil
}

func (r *stepReader) listSteps() error {
	r.steps, r.stepRows = r.steps[:0], r.stepRows[:0]
	for i, at := range r.batch.Rows {
		start, flags := step(r.first+changeID(i))<<stepFlagBits, r.flags[at]
		if flags == rowBefore|rowAfter && r.changesKey(at) {
			r.steps, r.stepRows, flags = append(r.steps, start|rowBefore), append(r.stepRows, at), rowAfter
		}
		if flags&rowAfter != 0 && r.aftermath != nil {
			deleted, _, err := r.follow(at)
			if err != nil {
				return err
			}
			if deleted {
				flags |= sweptAway
			}
		}
		if flags != 0 {
			r.steps, r.stepRows = append(r.steps, start|flags), append(r.stepRows, at)
		}
	}
	return nil
}

func (r *stepReader) changesKey(at int32) bool {
	for i, before := range r.before {
		if before.Value(at) != r.after[i].Value(at) {
			return true
		}
	}
	return false
}

// stepColumn returns one output column for count steps, starting at the index first.
func (r *stepReader) stepColumn(column, first, count int) *vector.Vector {
	steps, rows := r.steps[first:][:count], r.stepRows[first:][:count]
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
		if s&rowBefore != 0 {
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
